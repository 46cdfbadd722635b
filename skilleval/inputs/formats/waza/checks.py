"""What a grader is made into, and the paths that it may name."""

from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct

from skilleval.core.files import is_within
from skilleval.inputs.dialects import Untranslatable, go
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text


class Check(Struct, frozen=True):
    """One of the things that a grader checks. All of a grader's checks count alike."""

    text: str
    # With no metric, the judge grades the text.
    metric: dict[str, Any] | None = None
    # If this is set, the check is left out.
    why_not: str = ""


def left_out(text: str, why: str) -> Check:
    return Check(text, why_not=why)


def translated(pattern: str) -> tuple[str, str]:
    """Return a Go pattern as ours, or else why it cannot be used."""
    try:
        return go.to_python(pattern), ""
    except Untranslatable as error:
        return "", str(error).partition("cannot be used: ")[2] or str(error)


class Place(Struct, frozen=True):
    """A file or a folder within the suite's folder."""

    # The way from where waza is started to the suite's folder, if the path was written so.
    under: str
    name: str


def place_of(written: str, home: Path) -> Place | None:
    """Find what a path names in the suite's folder.

    waza takes such a path from the folder in which it is started. That is the suite's folder, or
    one above it, such as the top of the repository.
    """
    parts = PurePosixPath(written.replace("\\", "/")).parts
    above = home.resolve().parts
    for depth in range(len(parts) + 1):
        if depth and parts[:depth] != above[-depth:]:
            continue
        rest = PurePosixPath(*parts[depth:])
        if is_within(home / rest, home) and ".." not in rest.parts and not rest.is_absolute():
            return Place("/".join(parts[:depth]), str(rest))
    return None


def text_at(written: str, suite: Findings) -> str | None:
    """Read a file that a grader names. It may also lie among the fixtures."""
    home = suite.path.parent
    place = place_of(written, home) or place_of(f"fixtures/{written}", home)
    if place is None or not (home / place.name).is_file():
        return None
    findings = suite.about(home / place.name)
    if "fixtures" in PurePosixPath(place.name).parts:
        # A case may be given a fixture, so it must not count as a secret of the suite's.
        findings.opened = []
    return read_text(findings)

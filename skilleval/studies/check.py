"""Validate skills and suites, with no model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Skill, Suite
from skilleval.inputs.findings import Findings
from skilleval.inputs.lint import warn_of_leaks, warn_of_strata
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.inputs.table_file import TABLE_SUFFIXES
from skilleval.inputs.text_file import read_text
from skilleval.scoring.scorer import Scorer

Kind = Literal["skill", "suite"]

_KEY = r"""^(?:\s*[{,])?\s{0,4}["']?(?:%s)["']?\s*:"""
_SUITE_KEY = re.compile(_KEY % "cases|metrics", re.MULTILINE)
_SKILL_KEY = re.compile(_KEY % "sections|instructions|executor", re.MULTILINE)


@dataclass(frozen=True)
class CheckedFile:
    path: str
    kind: Kind
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    cases: int | None


def check(paths: Sequence[Path]) -> list[CheckedFile]:
    read: list[tuple[Findings, Kind, Skill | Suite | None]] = []
    for path in dict.fromkeys(file for given in paths for file in _files(given)):
        findings = Findings(path)
        kind = _kind(path) or ("suite" if "suite" in path.name else "skill")
        loaded: Skill | Suite | None = None
        with suppress(InputError):
            if kind == "skill":
                loaded = load_skill(findings)
            else:
                loaded = load_suite(findings, Scorer(path.parent))
        read.append((findings, kind, loaded))
    skills = [loaded for *_, loaded in read if isinstance(loaded, Skill)]
    for findings, _, loaded in read:
        if isinstance(loaded, Suite):
            warn_of_strata(loaded, findings)
            for skill in skills:
                warn_of_leaks(skill, loaded, findings)
    return [
        CheckedFile(
            str(findings.path),
            kind,
            tuple(map(str, findings.failure().problems)),
            tuple(map(str, findings.warnings)),
            len(loaded.cases) if isinstance(loaded, Suite) else None,
        )
        for findings, kind, loaded in read
    ]


def _files(path: Path) -> Iterator[Path]:
    if not path.exists():
        read_text(Findings(path))  # Raises, with the nearest name.
    if not path.is_dir():
        yield path
        return
    found = [
        file
        for file in sorted(path.rglob("*"))
        if (file.name == "SKILL.md" or file.suffix in (".yaml", ".yml"))
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and _kind(file)
    ]
    if not found:
        raise InputError(Problem("This folder holds no skill or suite.", path=str(path)))
    yield from found


def _kind(path: Path) -> Kind | None:
    """By its look, since a file with a syntax error has a kind too."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return "suite"
    if path.suffix.lower() == ".md":
        return "skill"
    try:
        text = read_text(Findings(path))
    except InputError:
        return None
    keys: list[tuple[re.Pattern[str], Kind]] = [(_SUITE_KEY, "suite"), (_SKILL_KEY, "skill")]
    # The least indented key wins: a skill may have a section named "cases".
    hits = [
        (len(hit[0]) - len(hit[0].lstrip(" ")), k) for key, k in keys for hit in key.finditer(text)
    ]
    if hits:
        return min(hits)[1]
    return "suite" if re.search(r"""\binput["']?\s*:|"cases"\s*:""", text) else None

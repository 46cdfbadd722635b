"""Find the skills and suites that a change to some files could have broken."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.inputs.discover import found_in
from skilleval.inputs.findings import Findings
from skilleval.inputs.foreign import foreign_suite
from skilleval.inputs.suite_finder import SuiteFinder
from skilleval.inputs.text_file import read_text


def affected_by(changed: Collection[Path], tracked: Collection[Path]) -> list[Path]:
    """Return the tracked skills and suites that use a changed file, which may be a deleted one.

    All paths are relative to the working folder. A SKILL.md and its suites come together, since
    some faults show only in the pair.
    """
    known = _with_folders([*tracked, *changed])
    found = [path for path in found_in(Path()) if path in known]
    places = _with_folders(changed)
    real_places = {place.resolve() for place in places}
    direct = {path for path in found if _uses_one_of(path, places, real_places)}
    by_real_path = {path.resolve(): path for path in found}
    affected = set(direct)
    finder = SuiteFinder()
    for skill in found:
        if direct and skill.name == "SKILL.md":
            suites = [by_real_path.get(suite.resolve()) for suite in finder.suites_of(skill)]
            together = {skill, *filter(None, suites)}
            if together & direct:
                affected |= together
    return sorted(affected)


def named_in(path: Path, places: Iterable[Path]) -> list[Path]:
    """Return the files and folders whose path stands in the text of a skill or a suite."""
    text = ""
    with suppress(InputError):
        text = read_text(Findings(path))
    homes = [path.parent]
    if path.parent.name == "evals":
        # Published evals give their files' paths from the skill's folder.
        homes.append(path.parent.parent)
    named = []
    for place in places:
        if place.name in text and place not in path.parents:
            ways = [Path(os.path.relpath(place, home)).as_posix() for home in homes]
            if any(_stands_in(way, text) for way in ways):
                named.append(place)
    return named


def _stands_in(path: str, text: str) -> bool:
    """Tell whether the text gives this whole path, and not only the start of a longer one."""
    return bool(re.search(rf"(?<![\w-]){re.escape(path)}(?![\w-]|[./]\w)", text))


def _with_folders(files: Iterable[Path]) -> set[Path]:
    """Return the files, and every folder that holds one."""
    return {place for file in files for place in (file, *file.parents)}


def _uses_one_of(path: Path, places: set[Path], real_places: set[Path]) -> bool:
    parts = [path.resolve()]
    if path.name == "SKILL.md":
        parts.append(path.parent.resolve())
    elif suite := foreign_suite(path):
        parts += suite.parts
    return not real_places.isdisjoint(parts) or bool(named_in(path, places))

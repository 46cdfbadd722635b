"""Find the cases of a suite in which each case is a folder, and read them one by one."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from skilleval.core.files import is_within, real_path
from skilleval.core.inputs import Suite
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.references import CannotRun
from skilleval.inputs.skipped import SkippedCases

# It tells whether a folder is one case.
IsCase = Callable[[Path], bool]
# Cases may be grouped in folders, and lie at most so many folders within their suite.
DEEPEST_CASE = 4
_MARKS_OF_A_TOP = ("SKILL.md", ".git", ".claude-plugin", ".tessl-plugin", "tile.json")
_NO_CASES_WITHIN = ("results", "mocks", "node_modules")


def cases_in(folder: Path, is_case: IsCase, depth: int = DEEPEST_CASE) -> list[Path]:
    """Return the folders of the cases, in order. All that lies within a case belongs to it.

    A case that links also lead to is listed once, or it would count as several.
    """
    cases: dict[Path, Path] = {}
    # This has how many more levels were searched from each real folder.
    searched: dict[Path, int] = {}
    waiting = deque([(folder, depth)])
    while waiting:
        here, levels = waiting.popleft()
        real = real_path(here)
        if is_case(here):
            cases.setdefault(real, here)
        elif levels > searched.get(real, 0):
            searched[real] = levels
            for entry in _searched_in(here, is_case):
                # Links come last, so that a case keeps the name of its own folder.
                if entry.is_symlink():
                    waiting.append((entry, levels - 1))
                else:
                    waiting.appendleft((entry, levels - 1))
    return sorted(cases.values())


def _searched_in(folder: Path, is_case: IsCase) -> list[Path]:
    shown = [entry for entry in entries_of(folder) if not entry.name.startswith(".")]
    folders = [entry for entry in shown if entry.is_dir()]
    return [each for each in folders if each.name not in _NO_CASES_WITHIN or is_case(each)]


def entries_of(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def folders_above(path: Path) -> list[Path]:
    """Return the folders above a path, up to its repository's top. They are spelt as it is."""
    folders = []
    for _ in Path(os.path.abspath(path)).parents:  # noqa: PTH100 (a link must not be followed)
        if (path / ".git").exists():
            break
        path = Path(os.path.normpath(path / ".."))
        folders.append(path)
    return folders


def suite_around(case: Path, is_case: IsCase) -> Path | None:
    """Return the nearest folder of evals above a case, or else the folder that holds the case.

    Return None if the case is only a file of another case, or is what a run left behind.
    """
    above = folders_above(case)[:DEEPEST_CASE]
    if not above or any(map(is_case, above)):
        return None
    for folder in above:
        if _is_a_top(folder):
            break
        if folder.resolve().name.lower().endswith("evals"):
            return folder if is_searched(case, folder) else None
    return case if _is_a_top(above[0]) else above[0]


def _is_a_top(folder: Path) -> bool:
    """Tell whether it is a skill, a plugin or a repository, which holds more than a suite."""
    return any((folder / name).exists() for name in _MARKS_OF_A_TOP)


def is_searched(case: Path, suite: Path) -> bool:
    """Tell whether a search of the suite comes to this case, which lies within it."""
    *groups, name = Path(os.path.relpath(case, suite)).parts or ["."]
    is_hidden = any(part.startswith(".") for part in [*groups, name])
    return not is_hidden and len(groups) < DEEPEST_CASE and set(groups).isdisjoint(_NO_CASES_WITHIN)


def id_of(case: Path, suite: Path) -> str:
    """Return a case's path within its suite, which no other case has."""
    if case.resolve() == suite.resolve():
        return case.resolve().name
    return Path(os.path.relpath(case, suite)).as_posix()


def require_within(path: Path, folder: Path) -> None:
    """Raise CannotRun unless the file is there. A suite must not send a user's other files away."""
    if not is_within(path, folder):
        raise CannotRun(f"'{path.name}' is missing, or lies outside {folder}")


class CaseRows:
    """Collects a suite's cases, and the reasons for which others cannot be run."""

    def __init__(self, file: SuiteFile, top: Path) -> None:
        """`top` is the whole suite, of which `file` may be only one case or one group."""
        self.rows: list[CaseRow] = []
        self._file = file
        self._top = top
        self._skipped = SkippedCases()

    def read(self, case: Path, read_case: Callable[[Path], CaseRow]) -> None:
        try:
            require_within(case, self._top)
            self.rows.append(read_case(case))
        except CannotRun as reason:
            self.skip(case, str(reason))

    def skip(self, case: Path, reason: str) -> None:
        self._skipped.add(id_of(case, self._top), reason)

    def translation(self, suite: Suite, home: Path, input_key: str) -> Translation:
        self._skipped.warn(self._file.findings)
        return Translation(
            suite,
            list(self.rows),
            source=self._file.findings,
            home=home,
            input_key=input_key,
            requires_metrics=False,
            may_be_empty=True,
            why_skipped=self._skipped.reasons,
            skipped=self._skipped.total,
        )

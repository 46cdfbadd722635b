"""Recognise the suites of other tools among files, and tell which files belong to each."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skilleval.core.files import real_path
from skilleval.inputs.formats import LAYOUTS
from skilleval.inputs.formats.interface import Layout
from skilleval.inputs.text_file import text_if_readable

# A folder with one of these names is there for tests, and so are those within it.
TEST_FOLDERS = ("evals", "eval", "evaluations", "tests", "test", "promptfoo")
# Where a suite shares its folder with other things, these are still its own.
_ALWAYS_ITS_OWN = ("fixtures", "graders", "trigger_tests.yaml")
_ITS_OWN_IF_NAMED = ("tasks", "tests", "mocks")
_NEVER_SEARCHED = (".git", "node_modules", "site-packages", "__pycache__", ".venv")
# The file that shows a folder to be a suite lies at most so many folders within it.
_DEEPEST_MARK = 4


@dataclass(frozen=True)
class ForeignSuite:
    """A file or a folder of cases that follows another tool's layout."""

    path: Path
    layout: Layout

    @cached_property
    def subjects(self) -> list[Path]:
        """Return what it tests: each is a SKILL.md, or the folder of a plugin."""
        found = self.layout.subjects_of(self.path)
        return [each / "SKILL.md" if (each / "SKILL.md").is_file() else each for each in found]

    @cached_property
    def parts(self) -> list[Path]:
        """Return the real paths of the files and folders that make it up."""
        real = self.path.resolve()
        if real.is_dir():
            return [real]
        home = self.path.parent.resolve()
        if self._has_to_itself(home):
            return [home, real]
        names = [*_ALWAYS_ITS_OWN, *filter(self._names_folder, _ITS_OWN_IF_NAMED)]
        beside = [home / name for name in names if (home / name).exists()]
        return [real, *(each for each in beside if not self._holds_a_subject(each))]

    def tests(self, skill: Path) -> bool:
        """Tell whether it is about this SKILL.md, or about a plugin that holds it."""
        return any(skill.resolve().is_relative_to(each.resolve()) for each in self.subjects)

    def names(self, file: Path) -> bool:
        """Tell whether the suite's own text gives the path of this file, which lies beside it."""
        name = re.escape(file.relative_to(self.path.parent).as_posix())
        return bool(re.search(rf"(?<![\w-]){name}(?![\w.-])", self._text))

    def _names_folder(self, name: str) -> bool:
        return bool(re.search(rf"(?:^|[\s\"'\[]|\./|file://){name}/", self._text))

    @cached_property
    def _text(self) -> str:
        return text_if_readable(self.path)

    def _has_to_itself(self, home: Path) -> bool:
        """Tell whether the folder is there for this suite, as evals/NAME is."""
        if (home / "SKILL.md").exists() or (home / ".git").exists() or self._holds_a_subject(home):
            return False
        return any(name.lstrip(".") in TEST_FOLDERS for name in home.parts[-3:])

    def _holds_a_subject(self, folder: Path) -> bool:
        return any(each.resolve().is_relative_to(folder) for each in self.subjects)


class SuiteParts:
    """Tells whether a file is part of one of these suites, and asks only those that lie near it."""

    def __init__(self, suites: Iterable[ForeignSuite]) -> None:
        self._by_folder: dict[Path, list[ForeignSuite]] = {}
        for suite in suites:
            self._by_folder.setdefault(suite.path.parent, []).append(suite)

    def holds(self, path: Path) -> bool:
        """Tell whether a file or a folder lies within one of the suites, or is one."""
        if not self._by_folder:
            return False
        real = real_path(path)
        places = {real, *real.parents}
        # A link may lead into a suite from elsewhere in the tree.
        near = self._above(path) if real == path.absolute() else self._all()
        return any(not places.isdisjoint(suite.parts) for suite in near)

    def names(self, file: Path) -> bool:
        return any(suite.names(file) for suite in self._above(file))

    def _above(self, path: Path) -> list[ForeignSuite]:
        return [suite for folder in path.parents for suite in self._by_folder.get(folder, ())]

    def _all(self) -> list[ForeignSuite]:
        return [suite for suites in self._by_folder.values() for suite in suites]


def suites_among(files: Iterable[Path]) -> list[ForeignSuite]:
    """Return the suites that these files show to be there, in the order of the formats."""
    found: dict[Path, ForeignSuite] = {}
    for file in files:
        if suite := _marked_by(file):
            found.setdefault(suite.path, suite)
    suites = sorted(found.values(), key=lambda suite: (LAYOUTS.index(suite.layout), suite.path))
    parts = SuiteParts(suites)
    return [suite for suite in suites if not _is_a_fixture(suite.path, parts)]


def _marked_by(file: Path) -> ForeignSuite | None:
    for layout in LAYOUTS:
        if path := layout.suite_marked_by(file):
            return ForeignSuite(path, layout)
    return None


def _is_a_fixture(suite: Path, parts: SuiteParts) -> bool:
    """Tell whether it is only a file that a case of another suite is given to work on."""
    return any(folder.name == "fixtures" and parts.holds(folder) for folder in suite.parents)


def foreign_suite(path: Path) -> ForeignSuite | None:
    """Return the suite that this file or folder is, if it follows another tool's layout."""
    if not path.is_dir():
        files: Iterable[Path] = [path] if path.is_file() else []
    elif (path / "SKILL.md").exists() or (path / ".git").exists():
        return None
    else:
        files = files_under(path, _DEEPEST_MARK)
    for file in files:
        suite = _marked_by(file)
        if suite and suite.path.resolve() == real_path(path):
            return ForeignSuite(path, suite.layout)
    return None


def files_of_suite(path: Path) -> set[Path]:
    """Return the real path of every file of another tool's suite, whether it is read or not."""
    suite = foreign_suite(path)
    if suite is None:
        return set()
    files = {part for part in suite.parts if part.is_file()}
    for part in suite.parts:
        files.update(files_under(part))
    return files


def files_under(folder: Path, depth: int | None = None) -> Iterator[Path]:
    """Yield the files in a tree. It follows no link, and enters no second checkout."""
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        is_deepest = depth is not None and len(here.parts) - len(folder.parts) >= depth
        if is_deepest or here.name in ("worktrees", ".worktrees"):
            folders.clear()
        folders[:] = sorted(name for name in folders if name not in _NEVER_SEARCHED)
        yield from (here / name for name in sorted(names))

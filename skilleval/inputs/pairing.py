"""Give each skill on a command line its suite."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError, Problem
from skilleval.inputs.discover import distinct, kind_of, names_of_skill, near_cwd, skill_file
from skilleval.inputs.foreign import foreign_suite
from skilleval.inputs.suite_finder import SuiteFinder, by_subject


class Pair(Struct, frozen=True):
    skill: Path
    suite: Path | None
    # The suite was named on the command line, and not found in a folder.
    is_named: bool = False


class Namesakes:
    """The suites that were found in folders, and the skill that each is for.

    Another tool's suite says that by its own convention. Any other is for the skill of its name.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        self.suites = [file for file in files if kind_of(file) == "suite"]
        foreign = {path: suite for path in self.suites if (suite := foreign_suite(path))}
        self._by_subject = by_subject(foreign.values())
        self._by_name = [file for file in self.suites if file not in foreign]
        self.finder = SuiteFinder()

    @property
    def plugins(self) -> list[Path]:
        """Return the folders whose skills one of these suites tests together."""
        return [near_cwd(subject) for subject in self._by_subject if subject.is_dir()]

    def suite_of(self, skill: Path) -> Path | None:
        """Return a suite file of the skill's name, or else its own evals, or else loose ones."""
        names = names_of_skill(skill)
        files = [file for file in self._by_name if file.name != "evals.json" and file.stem in names]
        if files and not skill.is_dir():
            return _only(files)
        if evals := self.finder.evals_of(skill):
            return evals
        if foreign := self._by_subject.get(skill.resolve()):
            return foreign[0]
        others = [file for file in self.suites if _is_loose_evals_of(file, names)]
        return _only(others) if others else None


def _is_loose_evals_of(file: Path, names: Sequence[str]) -> bool:
    """Tell whether this is NAME/evals.json or NAME/evals/evals.json, in no skill's folder."""
    if file.name != "evals.json":
        return False
    home = file.absolute().parent
    if home.name == "evals":
        home = home.parent
    return home.name in names and not (home / "SKILL.md").exists()


def _only(files: Sequence[Path]) -> Path:
    first, *others = distinct(files)
    if others:
        message = f"{first} has the same name."
        raise InputError(Problem(message, "Name each skill with its suite.", str(others[0])))
    return first


def pair_up(paths: Sequence[Path], folders: Mapping[Path, Sequence[Path]]) -> list[Pair]:
    """Give each skill the next suite that is named, or else its namesake among those found.

    `folders` has the skills and suites in each of the paths that is a folder of them.
    """
    if len(paths) == 2 and not folders and kind_of(skill_file(paths[1])) != "skill":
        return [Pair(skill_file(paths[0]), paths[1], is_named=True)]
    namesakes = Namesakes(file for files in folders.values() for file in files)
    pairs: list[Pair] = []
    waiting: list[Path] = []
    for path in paths:
        if path in folders:
            waiting += [file for file in folders[path] if file not in namesakes.suites]
        elif kind_of(skill_file(path)) != "suite":
            waiting.append(skill_file(path))
        elif waiting:
            pairs += [Pair(skill, path, is_named=True) for skill in waiting]
            waiting = []
        else:
            fix = "Write each suite after its skills."
            raise InputError(Problem("No skill comes before this suite.", fix, str(path)))
    pairs += [Pair(skill, namesakes.suite_of(skill)) for skill in waiting]
    return pairs + [Pair(plugin, namesakes.suite_of(plugin)) for plugin in namesakes.plugins]

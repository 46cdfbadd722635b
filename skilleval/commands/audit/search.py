"""Find the skills of a collection, and read each with its own suite."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skilleval.commands.audit.result import Action, SkillRow
from skilleval.core.errors import InputError, Notice
from skilleval.core.inputs import Skill
from skilleval.core.settings import Settings
from skilleval.core.text import count, encodable, listing
from skilleval.experiment.subject import NothingToScore, Subject, load_subject
from skilleval.inputs.discover import (
    distinct,
    files_in,
    is_pack,
    names_of_skill,
    published_evals_of,
)
from skilleval.inputs.findings import Findings
from skilleval.inputs.pairing import Namesakes, Pair, pair_up
from skilleval.inputs.skill import load_skill

_NO_EVALS = "It has no evals. `skilleval init` can draft some."
_PROBLEMS_QUOTED = 3


@dataclass
class Collection:
    subjects: list[Subject] = field(default_factory=list)
    untested: list[SkillRow] = field(default_factory=list)
    # These are all the skills that could be read, with or without evals.
    skills: list[Skill] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def read_collection(paths: Sequence[Path], settings: Settings) -> Collection:
    """Read every skill. One that cannot be tested gets its row at once, and stops no other."""
    folders = {path: files_in(path) for path in paths if is_pack(path) or not path.exists()}
    suites = Namesakes(file for files in folders.values() for file in files)
    pairs = _pairs(paths, folders, suites)
    if not pairs:
        raise InputError("No skill was found. Name skills, or folders that hold some.")
    reader = _Reader(settings, suites)
    for pair in pairs:
        reader.read(pair)
    return reader.finish()


def _pairs(paths: Sequence[Path], folders: dict[Path, list[Path]], suites: Namesakes) -> list[Pair]:
    """List the skills. Only those that were named with a suite have one yet."""
    others = [path for path in paths if path not in folders]
    named = pair_up(others, {})
    pairs = [pair if pair.is_named else Pair(pair.skill, None) for pair in named]
    for pair in pairs:
        if not pair.skill.exists():
            load_skill(Findings(pair.skill))  # This raises, and says what is missing.
    suite_files = set(suites.suites)
    found = [file for files in folders.values() for file in files if file not in suite_files]
    with_suite = {pair.skill.resolve() for pair in pairs if pair.suite}
    alone = [pair.skill for pair in pairs if not pair.suite] + found
    alone = [file for file in distinct(alone) if file.resolve() not in with_suite]
    alone += suites.plugins
    return [pair for pair in pairs if pair.suite] + [Pair(file, None) for file in alone]


def untested_row(name: str, path: str, action: Action, reason: str) -> SkillRow:
    # The reason may be a name that is not UTF-8, which the report could not hold.
    name, path, reason = map(encodable, (name, path, reason))
    return SkillRow(name=name, path=path, verdict="untested", action=action, reason=reason)


def problems_in_words(error: InputError) -> str:
    text = " ".join(str(problem) for problem in error.problems[:_PROBLEMS_QUOTED])
    left = len(error.problems) - _PROBLEMS_QUOTED
    if left > 0:
        text += f" `skilleval compare` on this skill lists {count(left, 'more problem')}."
    return text


class _Reader:
    def __init__(self, settings: Settings, suites: Namesakes) -> None:
        self._settings = settings
        self._suites = suites
        self._collection = Collection()
        self._used_suites: set[Path] = set()
        # A skill may have several suites, and some may lie outside the folders that were named.
        self._other_suites: list[Path] = []
        # A repository may keep a copy of each skill for every agent.
        self._seen: set[tuple[str, str]] = set()
        self._copies: list[str] = []
        self._without_evals: list[Skill] = []

    def read(self, pair: Pair) -> None:
        try:
            suite = pair.suite or self._suite_of(pair.skill)
            if suite is None:
                self._without_evals.append(load_skill(Findings(pair.skill)))
                return
            self._used_suites.add(suite.resolve())
            self._add(load_subject(pair.skill, suite, self._settings))
        except NothingToScore as error:
            self._add_untested(pair.skill, "add cases", problems_in_words(error))
        except InputError as error:
            self._add_untested(pair.skill, "fix", problems_in_words(error))

    def _suite_of(self, skill: Path) -> Path | None:
        self._other_suites += self._suites.finder.suites_of(skill)[1:]
        return published_evals_of(skill) or self._suites.suite_of(skill)

    def _add(self, subject: Subject) -> None:
        content = (subject.skill.hash, subject.suite.hash)
        if content in self._seen:
            self._copies.append(subject.skill.path)
            return
        self._seen.add(content)
        self._collection.subjects.append(subject)
        if not subject.skill.members:
            self._collection.skills.append(subject.skill)

    def _add_untested(self, file: Path, action: Action, reason: str) -> None:
        name = file.resolve().name if file.is_dir() else names_of_skill(file)[0]
        with suppress(InputError):
            skill = load_skill(Findings(file))
            name = skill.name
            self._collection.skills.append(skill)
        self._collection.untested.append(untested_row(name, str(file), action, reason))

    def finish(self) -> Collection:
        collection = self._collection
        members = (each for subject in collection.subjects for each in subject.skill.members)
        in_plugins = {Path(member.path).resolve() for member in members}
        known = {skill.hash for skill in collection.skills}
        for skill in self._without_evals:
            if skill.hash in known:
                self._copies.append(skill.path)
                continue
            known.add(skill.hash)
            collection.skills.append(skill)
            if Path(skill.path).resolve() in in_plugins:
                continue  # Its plugin's row speaks for it.
            reason = self._suites.finder.hint_for(Path(skill.path)) or _NO_EVALS
            collection.untested.append(untested_row(skill.name, skill.path, "add cases", reason))
        if self._copies:
            text = f"These are copies of other skills, and have no row: {listing(self._copies)}."
            collection.warnings.append(Notice("copied_skills", text))
        suites = distinct([*self._suites.suites, *self._other_suites])
        if unused := [str(file) for file in suites if file.resolve() not in self._used_suites]:
            text = f"No skill was run on these suites: {listing(unused)}."
            collection.warnings.append(Notice("unused_suite", text))
        return collection

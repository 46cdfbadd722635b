"""Read a skill's change since a git ref, and find the suite that decides its gate."""

import re
from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError, Notice
from skilleval.core.inputs import Skill, noun_for
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing, shorten
from skilleval.experiment.change import Change, is_unchanged
from skilleval.experiment.held_suite import on_held_suite
from skilleval.experiment.plugin_change import untested_in_plugin
from skilleval.experiment.previous import (
    Previous,
    former_suite,
    previous_at_ref,
)
from skilleval.experiment.subject import NothingToScore, Subject, load_subject
from skilleval.experiment.yardstick import (
    SuiteChanges,
    suite_changes,
)
from skilleval.inputs.discover import near_cwd
from skilleval.inputs.findings import Findings
from skilleval.inputs.foreign import files_of_suite, foreign_suite
from skilleval.inputs.git import repository_of
from skilleval.inputs.pack import load_pack
from skilleval.inputs.pairing import Namesakes, Pair
from skilleval.inputs.published_shapes import home_of
from skilleval.inputs.skill import load_skill
from skilleval.inputs.skill_files import withholding
from skilleval.inputs.snapshot import Snapshot
from skilleval.inputs.suite_finder import SuiteFinder

_PATH_UPWARD = re.compile(r"(?<![\w./])(?:\.\./)+[\w./-]{0,200}\w")


class ChangeReader(Struct, frozen=True):
    """Reads changes since a git ref."""

    snapshot: Snapshot
    settings: Settings
    # The suites that the gate's folders held at the ref.
    old_suites: Namesakes
    # A maintainer has accepted the suite as the change has it.
    accept_suite: bool = False
    # Among many skills, one with no suite is named, and the others are still gated.
    is_one_of_many: bool = False

    def read(self, pair: Pair) -> Change:
        change = self._read(pair)
        of_plugin = untested_in_plugin(change.skill, change.previous.skill)
        change = replace(change, untested=(*change.untested, *of_plugin))
        if edited := self._edited_beyond(change.previous.skill):
            reason = (
                f"The skill points to {listing(edited)}, which changed. The model is given only "
                "the files in the skill's folder, so that is untested: link to them from there."
            )
            return replace(change, untested=(*change.untested, reason))
        return change

    def _edited_beyond(self, old: Skill | None) -> list[str]:
        """Name the edited files that the skill points to, and that lie in no skill's folder."""
        if old is None or old.kind == "instructions":
            return []
        edited = set()
        for each in old.each:
            words = "\n".join([each.source, *each.files.values()])
            for relative in set(_PATH_UPWARD.findall(words)).difference(each.file_hashes):
                file = (Path(each.path).parent / relative).resolve()
                if self.snapshot.holds(file) and not _lies_in_a_skill(file):
                    edited.add(self.snapshot.current(file))
        return [str(near_cwd(file)) for file in sorted(edited) if self.snapshot.differs(file)]

    def _read(self, pair: Pair) -> Change:
        is_pack = pair.skill.is_dir()
        # Among many, an unchanged skill's suite is not read: it may need files or be empty.
        current = None if self.is_one_of_many else self._current(pair)
        load = load_pack if is_pack else load_skill
        skill = load(Findings(pair.skill))
        previous = previous_at_ref(self.snapshot, skill)
        if is_unchanged(skill, previous.skill):
            return self._unchanged(pair, skill, previous, current)
        current = current or self._current(pair)
        held, why_not_held = self._held(pair, skill, previous.skill, current)
        skill, previous = self._without_suites(skill, previous, held, current)
        if is_unchanged(skill, previous.skill):
            return self._unchanged(pair, skill, previous, current)
        change = Change(skill, previous)
        current = current and replace(current, skill=skill)
        held = held and replace(held, skill=skill)
        if current and self.accept_suite:
            return self._accepted(change, held, current)
        if held:
            return on_held_suite(change, held, current, self.snapshot, self.settings)
        if current:
            return replace(change, subject=current, untested=(why_not_held,))
        if not self.is_one_of_many:
            load_subject(pair.skill, pair.suite, self.settings)  # Raises, with the cause.
        return replace(change, untested=(_no_suite(pair, skill),))

    def _current(self, pair: Pair) -> Subject | None:
        """Load the skill with the work tree's suite, unless that has nothing to run."""
        # Only a folder that --pack names is run on the evals of its skills.
        if pair.suite is None and not (pair.skill.is_dir() and pair.is_named):
            return None
        try:
            return load_subject(pair.skill, pair.suite, self.settings)
        except NothingToScore:
            return None

    def _held(
        self, pair: Pair, skill: Skill, old: Skill | None, current: Subject | None
    ) -> tuple[Subject | None, str]:
        """Load the suite that stood at the ref; or say why there is none to earn a pass on."""
        ref = self.snapshot.ref
        advice = (
            "The change's own suite can fail the gate, but cannot earn a pass until a maintainer "
            "gives --accept-suite."
        )
        # A case whose files only the change brings is one of the change's.
        settings = replace(self.settings, skip_missing=True)
        try:
            if skill.members and pair.suite is None and old:
                return load_subject(Path(old.path), None, settings), ""
            if path := self._old_suite(pair, old, current):
                return load_subject(pair.skill, path, settings), ""
        except InputError as error:
            cause = shorten(self.snapshot.named(str(error)), 200)
            return None, f"The suite at {ref} cannot be run: {cause} {advice}"
        return None, f"The suite is new since {ref}. {advice}"

    def _old_suite(self, pair: Pair, old: Skill | None, current: Subject | None) -> Path | None:
        """Find the suite that the old skill had, whichever one the change pairs it with."""
        old_path = Path(old.path) if old else self.snapshot.old(pair.skill)
        namesake = self.old_suites.suite_of(old_path)
        if pair.suite is None or (namesake and not pair.is_named):
            return namesake
        if self.snapshot.old(pair.suite).is_file() or foreign_suite(self.snapshot.old(pair.suite)):
            return self.snapshot.old(pair.suite)
        name = current.suite.name if current else None
        return former_suite(self.snapshot, pair.suite, name, self.settings) or namesake

    def _without_suites(
        self, skill: Skill, previous: Previous, held: Subject | None, current: Subject | None
    ) -> tuple[Skill, Previous]:
        """Take the files of either suite out of both versions.

        A file that was the old skill's stays, or a change could hide it by calling it a suite's.
        """
        old_files = held.secret if held else frozenset()
        hidden = {self.snapshot.current(path) for path in old_files}
        old = previous.skill and withholding(previous.skill, old_files)
        new_files = current.secret if current else frozenset()
        for path in new_files:
            if old is None or not _has_file(old, self.snapshot.old(path).resolve()):
                hidden.add(path)
        return withholding(skill, hidden), replace(previous, skill=old)

    def _unchanged(
        self, pair: Pair, skill: Skill, previous: Previous, current: Subject | None
    ) -> Change:
        """Warn of an edit to the suite alone, which a later change could lean on."""
        old = Path(previous.skill.path) if previous.skill else pair.skill
        files = set(current.secret if current else ())
        if suite := pair.suite or self.old_suites.suite_of(old):
            now = self.snapshot.current(suite.absolute())
            files.add(now)
            files |= files_of_suite(now)
            files.update(map(self.snapshot.current, files_of_suite(self.snapshot.old(now))))
        edited = {str(near_cwd(file)) for file in files if self.snapshot.differs(file)}
        if not edited and self._has_edited_cases(pair, skill, previous.skill, current):
            edited = {f"files that {near_cwd(pair.suite or pair.skill)} uses,"}
        if not edited:
            return Change(skill, previous)
        warning = (
            f"This change edits {listing(sorted(edited))} and not its skill, so nothing was run. "
            "Read that edit: once it is merged, later changes are held to it."
        )
        return Change(skill, previous, warnings=(Notice("suite_edited", warning),))

    def _has_edited_cases(
        self, pair: Pair, skill: Skill, old: Skill | None, current: Subject | None
    ) -> bool:
        """Tell whether a fixture, a mock or a script of an unedited suite file was edited."""
        home = home_of(pair.suite) if pair.suite else pair.skill
        if pair.suite and foreign_suite(pair.suite):
            # Other tools' suites may share fixtures that lie anywhere in the repository.
            home = repository_of(pair.suite) or home
        if not self.snapshot.has_edits_under(home):
            return False
        held, _ = self._held(pair, skill, old, current)
        if held is None:
            return False
        try:
            lenient = replace(self.settings, skip_missing=True)
            current = current or load_subject(pair.skill, pair.suite, lenient)
        except InputError:
            return True  # It could be run at the ref.
        return bool(suite_changes(held, current, self.snapshot).described)

    def _accepted(self, change: Change, held: Subject | None, current: Subject) -> Change:
        described: tuple[str, ...] = ("brought a new suite",)
        if held:
            described = suite_changes(held, current, self.snapshot).described
        return replace(change, subject=current, suite_changes=SuiteChanges(described))


def _lies_in_a_skill(file: Path) -> bool:
    return any((folder / "SKILL.md").is_file() for folder in file.parents)


def _has_file(skill: Skill, file: Path) -> bool:
    """Tell whether the model is offered this file. One that looks like a suite never is."""
    return any(
        (Path(each.path).parent / name).resolve() == file
        for each in skill.each
        for name in (*each.files, *each.assets)
    )


def _no_suite(pair: Pair, skill: Skill) -> str:
    untested = f"The {noun_for(skill.kind)} changed, and is untested"
    if pair.suite:
        return f"{untested}: {pair.suite} has no case that can be run."
    if skill.kind == "instructions":
        return f"{untested}: it has no suite. Name one after it."
    if hint := SuiteFinder().hint_for(pair.skill):
        return f"{untested}: it has no suite of its own. {hint}"
    return (
        f"{untested}: it has no suite. Give it evals/evals.json "
        "(`skilleval init` with its folder sets that up), or name a suite after it."
    )

"""One skill's change, read and checked against its older version. Nothing is spent here."""

from pathlib import Path

from msgspec import Struct, field

from skilleval.core.errors import Notice
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.experiment.arms import skill_text
from skilleval.experiment.plugin_change import untested_in_plugin
from skilleval.experiment.previous import (
    Previous,
    previous_at_path,
    with_predecessors,
)
from skilleval.experiment.subject import Subject
from skilleval.experiment.yardstick import (
    SuiteChanges,
)
from skilleval.inputs.skill_files import withholding


class Change(Struct, frozen=True):
    skill: Skill
    previous: Previous
    # The new skill, on the suite that decides its gate. None where it is unchanged or has none.
    subject: Subject | None = None
    # Whether that suite is the one at the ref.
    is_held: bool = False
    # The new skill on the suite as the change has it, where the ref's is held.
    current: Subject | None = None
    suite_changes: SuiteChanges = field(default_factory=SuiteChanges)
    # Each is a reason why the gate cannot pass.
    untested: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()

    @property
    def is_unchanged(self) -> bool:
        return not self.untested and is_unchanged(self.skill, self.previous.skill)


def changed_files(skill: Skill, old: Skill | None) -> list[str]:
    """Return them as skill/path. A skill that joins or leaves a pack is tested as a whole."""
    if old is None:
        return []
    changed = []
    for each, before in with_predecessors(skill, old):
        if before is None:
            continue
        differing = each.file_hashes.items() ^ before.file_hashes.items()
        names = {name for name, _ in differing}
        changed += [f"{each.name}/{name}" for name in sorted(names)]
    return changed


def is_unchanged(skill: Skill, old: Skill | None) -> bool:
    """An edit to comments or layout alone leaves the model's prompt as it was."""
    if old is None or changed_files(skill, old):
        return False
    before = [(skill_text(each), each.executor, each.kind) for each in old.each]
    after = [(skill_text(each), each.executor, each.kind) for each in skill.each]
    return before == after and offered_as(old) == offered_as(skill)


def change_since_path(subject: Subject, against: Path, settings: Settings) -> Change:
    """Both versions run on the suite as it is, since a path or a run has no older one."""
    previous = previous_at_path(against, subject, settings)
    if old := previous.skill:
        # By where the new version lies, since the old one may be a copy with a copy of the suite.
        in_its_place = withholding(replace(old, path=subject.skill.path), subject.secret)
        previous = replace(previous, skill=replace(in_its_place, path=old.path))
    untested = untested_in_plugin(subject.skill, previous.skill)
    if is_unchanged(subject.skill, previous.skill):
        return Change(subject.skill, previous, untested=untested)
    return Change(subject.skill, previous, subject, untested=untested)


def offered_as(skill: Skill) -> list[object]:
    """Return all that decides whether a skill is loaded."""
    return [(s.name, s.description, s.examples, s.priority, s.group) for s in skill.each]

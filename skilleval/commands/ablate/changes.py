"""Which of an author's changes hurt? Each is made alone to the old version."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from msgspec import Struct

from skilleval.analysis.report import Report, extended
from skilleval.commands.ablate.design import within
from skilleval.commands.ablate.result import AblateReport
from skilleval.commands.ablate.verdicts import ONLY, SingleChange, change_results
from skilleval.core.errors import InputError
from skilleval.core.inputs import FILE, Section, Skill, Suite, noun_for
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.change import change_since_path
from skilleval.experiment.change_reader import ChangeReader
from skilleval.experiment.design import design
from skilleval.experiment.previous import is_a_ref
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.inputs.pairing import Namesakes, Pair
from skilleval.inputs.snapshot import checked_out
from skilleval.runs.context import RunContext

# A section this much like one that is gone was renamed. Apart, its removal would look harmful.
_RENAMED = 0.6


class ChangesDesign(Struct, frozen=True):
    # Its suite has back any cases that the change removed.
    subject: Subject
    manifest: Manifest
    # This maps each arm to the one change that it has.
    changes: Mapping[str, SingleChange]


def design_changes(
    context: RunContext,
    subject: Subject,
    against: str | Path,
    confirm: bool = False,
    max_trials: int | None = None,
) -> ChangesDesign:
    if subject.skill.members:
        raise InputError("`ablate` takes one skill. Name the one that changed.")
    subject, old = with_old_version(subject, against, context.settings)
    if old is None:
        noun = noun_for(subject.skill.kind)
        raise InputError(f"There is no older version of the {noun} at {against}. Use `compare`.")
    subject = subject.without_copies_of(old)
    changes = {ONLY + change.name: change for change in single_changes(old, subject.skill)}
    if not changes:
        raise InputError(f"Nothing that the model sees has changed since {against}.")
    versions = {"previous": old, **{arm: change.version for arm, change in changes.items()}}
    if len(changes) > 1:
        versions["skill"] = subject.skill
    arms = [
        skill_arm(name, each, subject.suite, context.settings) for name, each in versions.items()
    ]
    pairs = [(arm.name, "previous") for arm in arms[1:]]
    manifest = design(context, subject, "changes", arms, pairs, confirm)
    return ChangesDesign(subject, within(manifest, max_trials), changes)


def ablate_changes(context: RunContext, plan: ChangesDesign) -> Report:
    context.observer.say(f"Testing {count(len(plan.changes), 'change')}, each alone.")
    experiment = Experiment(context, plan.subject, context.settings.out)

    def work() -> Report:
        run = experiment.run(plan.manifest)
        results = change_results(run.report, run.scores, run.manifest, plan.changes)
        return extended(run.report, AblateReport, changes=results)

    return experiment.conduct(work)


def with_old_version(
    subject: Subject, against: str | Path, settings: Settings
) -> tuple[Subject, Skill | None]:
    """Return the subject, with any cases that the change removed, and the old skill."""
    skill = Path(subject.skill.path)
    if not is_a_ref(against, skill):
        return subject, change_since_path(subject, Path(against), settings).previous.skill
    with checked_out(str(against), [skill]) as snapshot:
        reader = ChangeReader(snapshot, settings, Namesakes([]))
        change = reader.read(Pair(skill, Path(subject.suite.path), is_named=True))
    subject = replace(subject, skill=change.skill)
    if change.subject and change.current:
        subject = _with_removed_cases(subject, change.subject.suite, change.current.suite)
    if change.is_held and change.suite_changes.described:
        warning = (
            f"This change also {listing(change.suite_changes.described)}. Every version ran on the "
            "suite as it is now, with removed cases put back; a gate holds to the old suite."
        )
        subject = subject.with_warning("suite_edited", warning)
    return subject, change.previous.skill


def _with_removed_cases(subject: Subject, before: Suite, after: Suite) -> Subject:
    """Put back the cases and the `critical` flags that the change took out."""
    critical = {case.id for case in before.cases if case.critical}
    cases = [
        replace(case, critical=case.critical or case.id in critical) for case in subject.suite.cases
    ]
    ids = {case.id for case in after.cases}
    inputs = {(case.input, case.talk) for case in after.cases}
    for case in before.cases:
        # One that was only renamed would count twice.
        if case.id in ids or (case.input, case.talk) in inputs:
            continue
        with suppress(InputError):
            if any(subject.scorer.applies(spec, case) for spec in after.metrics_of(case)):
                cases.append(case)
    return replace(subject, suite=replace(subject.suite, cases=tuple(cases)))


def single_changes(old: Skill, new: Skill) -> list[SingleChange]:
    """Split the difference between two versions into changes that can each be made alone."""
    changes = [
        SingleChange(name, replace(old, sections=tuple(sections)))
        for name, sections in _section_changes(old.sections, new.sections).items()
    ]
    if (old.name, old.description) != (new.name, new.description):
        described = replace(old, name=new.name, description=new.description)
        changes.append(SingleChange("(description)", described))
    if old.executor != new.executor:
        with_executor = replace(old, executor=new.executor)
        changes.append(SingleChange("(executor)", with_executor, is_to_executor=True))
    for path in sorted({*old.files, *new.files}):
        if old.files.get(path) == new.files.get(path):
            continue
        files = dict(old.files)
        if path in new.files:
            files[path] = new.files[path]
        else:
            del files[path]
        changes.append(SingleChange(FILE + path, replace(old, files=files), file=path))
    return changes


def _section_changes(old: Sequence[Section], new: Sequence[Section]) -> dict[str, list[Section]]:
    """Map each change's name to the old sections with that one change."""
    was = _counterparts(old, new)
    versions = {}
    place = 0
    for section in new:
        former = was.get(section)
        if former is None:
            versions[section.name] = [*old[:place], section, *old[place:]]
            continue
        place = old.index(former) + 1
        if former.text != section.text:
            versions[section.name] = [section if each is former else each for each in old]
    kept = [was[section] for section in new if section in was]
    for section in old:
        if section not in kept:
            versions[f"no {section.name}"] = [each for each in old if each is not section]
    if kept != [each for each in old if each in kept]:
        moved = iter(kept)
        versions["(order)"] = [next(moved) if each in kept else each for each in old]
    return versions


def _counterparts(old: Sequence[Section], new: Sequence[Section]) -> dict[Section, Section]:
    left = {section.name: section for section in old}
    was = {section: left.pop(section.name) for section in new if section.name in left}
    for section in (each for each in new if each not in was):
        likeness = {name: _likeness(each, section) for name, each in left.items()}
        if likeness and likeness[name := max(likeness, key=likeness.__getitem__)] >= _RENAMED:
            was[section] = left.pop(name)
    return was


def _likeness(one: Section, other: Section) -> float:
    words = [each.text.partition("\n")[2].split() for each in (one, other)]
    return SequenceMatcher(None, words[0], words[1], autojunk=False).ratio()

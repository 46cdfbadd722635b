"""Which of an author's changes hurt? Each is made alone to the old version."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from skilleval.analysis.report import Report
from skilleval.analysis.sections import ONLY
from skilleval.core.errors import InputError
from skilleval.core.inputs import FILE, Section, Skill, Suite
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.inputs.pairing import Namesakes, Pair
from skilleval.inputs.snapshot import checked_out
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import skill_arm
from skilleval.studies.change import ChangeReader, change_since_path
from skilleval.studies.previous import is_a_ref
from skilleval.studies.study import conclude, design, report_of
from skilleval.studies.subject import Subject

# A section this much like one that is gone was renamed. Apart, its removal would look harmful.
_RENAMED = 0.6


def ablate_changes(
    lab: Lab, subject: Subject, against: str | Path, confirm: bool = False
) -> Report:
    if subject.skill.members:
        raise InputError("`ablate` takes one skill. Name the one that changed.")
    subject, old = _with_old_version(subject, against, lab.settings)
    if old is None:
        raise InputError(f"There is no older version of the skill at {against}. Use `compare`.")
    if not (versions := single_changes(old, subject.skill)):
        raise InputError(f"Nothing that the model sees has changed since {against}.")
    suite = subject.suite
    named = {"previous": old, **{ONLY + name: each for name, each in versions.items()}}
    named |= {"skill": subject.skill} if len(versions) > 1 else {}
    arms = [skill_arm(name, each, suite, lab.settings) for name, each in named.items()]
    pairs = [(arm.name, "previous") for arm in arms[1:]]
    lab.observer.say(f"Testing {count(len(versions), 'change')}, each alone.")
    run = Run(
        lab, design(lab, subject, "changes", arms, pairs, confirm), subject.scorer, lab.settings.out
    )
    run.execute(suite.cases)
    return conclude(lab, subject, run, report_of(run))


def _with_old_version(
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
        subject = replace(subject, warnings=(*subject.warnings, warning))
    return subject, change.previous.skill


def _with_removed_cases(subject: Subject, before: Suite, after: Suite) -> Subject:
    """Put back the cases and the `critical` flags that the change took out."""
    critical = {case.id for case in before.cases if case.critical}
    cases = [
        replace(case, critical=case.critical or case.id in critical) for case in subject.suite.cases
    ]
    ids = {case.id for case in after.cases}
    inputs = {case.input for case in after.cases}
    for case in before.cases:
        # One that was only renamed would count twice.
        if case.id in ids or case.input in inputs:
            continue
        with suppress(InputError):
            if any(subject.scorer.applies(spec, case) for spec in after.metrics_of(case)):
                cases.append(case)
    return replace(subject, suite=replace(subject.suite, cases=tuple(cases)))


def single_changes(old: Skill, new: Skill) -> dict[str, Skill]:
    """For building arms: a change's name to the old version with that change alone."""
    before, was = list(old.sections), _counterparts(old.sections, new.sections)
    versions, place = {}, 0
    for section in new.sections:
        if (former := was.get(section)) is None:
            versions[section.name] = [*before[:place], section, *before[place:]]
            continue
        place = before.index(former) + 1
        if former.text != section.text:
            versions[section.name] = [section if each is former else each for each in before]
    kept = [was[section] for section in new.sections if section in was]
    for section in (each for each in before if each not in kept):
        versions[f"no {section.name}"] = [each for each in before if each is not section]
    if kept != [each for each in before if each in kept]:
        moved = iter(kept)
        versions["(order)"] = [next(moved) if each in kept else each for each in before]
    found = {name: replace(old, sections=tuple(sections)) for name, sections in versions.items()}
    if (old.name, old.description) != (new.name, new.description):
        found["(description)"] = replace(old, name=new.name, description=new.description)
    if old.executor != new.executor:
        found["(executor)"] = replace(old, executor=new.executor)
    for path in sorted({*old.files, *new.files}):
        if old.files.get(path) != (text := new.files.get(path)):
            files = {name: each for name, each in old.files.items() if name != path}
            whole = {**old.files, path: text} if text is not None else files
            found[FILE + path] = replace(old, files=whole)
    return found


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

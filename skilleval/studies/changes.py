"""Which of an author's changes hurt? Each is made alone to the old version."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from skilleval.analysis.report import Report
from skilleval.analysis.sections import ONLY
from skilleval.core.errors import InputError
from skilleval.core.inputs import FILE, Section, Skill
from skilleval.core.text import count
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import skill_arm
from skilleval.studies.gate import GateOptions, read_change
from skilleval.studies.study import conclude, design, report_of
from skilleval.studies.subject import Subject

# A section this much like one that is gone was renamed. Apart, its removal would look harmful.
_RENAMED = 0.6


def ablate_changes(lab: Lab, subject: Subject, against: str, confirm: bool = False) -> Report:
    if subject.skill.members:
        raise InputError("`ablate` takes one skill. Name the one that changed.")
    change = read_change(subject, GateOptions(against=against), lab.settings)
    if (old := change.previous.skill) is None:
        raise InputError(f"There is no older version of the skill at {against}. Use `compare`.")
    if change.subject is None or not (versions := single_changes(old, subject.skill)):
        raise InputError(f"Nothing that the model sees has changed since {against}.")
    subject, suite = change.subject, change.subject.suite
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

"""Does the model load the skill when it should, and only then?"""

from collections.abc import Sequence
from dataclasses import replace

from skilleval.analysis.report import Report
from skilleval.analysis.triggers import wanted_by
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, MetricSpec
from skilleval.core.text import listing
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import delivering, loadable
from skilleval.studies.study import conclude, design, report_of
from skilleval.studies.subject import Subject


def routed(subject: Subject) -> Subject:
    """The same cases, scored by which skill they load."""
    names = [skill.name for skill in subject.skill.each]

    def marked(case: Case) -> Case:
        wanted, unwanted = _expectation(case, names, subject.suite.written_for)
        options = {"wanted": wanted, "unwanted": unwanted}
        return replace(case, metrics=(MetricSpec("routed", "routing", options=options),))

    cases = tuple(map(marked, (*subject.suite.cases, *subject.queries)))
    return replace(subject, suite=replace(subject.suite, cases=cases, metrics=()))


def _expectation(
    case: Case, names: list[str], written_for: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Of the skills under test, those that the case should load, and those that it should not."""
    named = case.expected_skill
    if named is not None and named in names:
        # In a skill's own evals, `should_trigger: false` speaks of that skill. The case may
        # still be the work of another. In a pack's evals, the id starts with the owner's name.
        owners = written_for or [name for name in names if name == case.id.partition("/")[0]]
        if case.triggers or (owners and named not in owners):
            return [named], [name for name in names if name != named]
        return [], [named]
    if named and case.should_trigger is None:
        return [], names
    return (names, []) if case.triggers else ([], names)


def _with_strangers_named(subject: Subject) -> Subject:
    """A misspelt `expected_skill` would turn a case into its opposite."""
    names = [skill.name for skill in subject.skill.each]
    strangers = {
        f"'{case.expected_skill}'": None
        for case in subject.suite.cases
        if case.expected_skill and case.expected_skill not in names and not wanted_by(case)
    }
    if not strangers:
        return subject
    warning = (
        f"Some cases expect a skill that is not under test: {listing(list(strangers))}. "
        f"In those, loading {listing(names, last='or')} counts as a false trigger."
    )
    return replace(subject, warnings=(*subject.warnings, warning))


def trigger(
    lab: Lab,
    subject: Subject,
    *,
    descriptions: Sequence[str] = (),
    names: Sequence[str] = (),
    top_k: Sequence[int] = (),
    confirm: bool = False,
) -> Report:
    if lab.settings.agent == "command":
        raise InputError(
            "A command does not tell when it loads a skill. Use --agent claude-code or codex."
        )
    subject = _with_strangers_named(routed(subject))
    settings = replace(lab.settings, delivery="offer")
    suite, skills = subject.suite, [loadable(skill) for skill in subject.skill.each]
    if (descriptions or names) and len(skills) > 1:
        raise InputError("--description and --name vary one skill. Name that skill, not a folder.")
    if any(not 0 < most < len(skills) for most in top_k):
        raise InputError(f"--top-k must be from 1 to one less than the {len(skills)} skills given.")
    variants = {
        f"description:{n}": replace(skills[0], description=text)
        for n, text in enumerate(descriptions, 1)
    }
    variants |= {f"name:{name}": replace(skills[0], name=name) for name in names}
    arms = [delivering("skill", skills, suite, settings)]
    arms += [delivering(name, [skill], suite, settings) for name, skill in variants.items()]
    arms += [
        delivering(f"top-{most}", skills, suite, settings, most) for most in sorted(set(top_k))
    ]
    manifest = design(
        lab, subject, "trigger", arms, [(arm.name, "skill") for arm in arms[1:]], confirm
    )
    run = Run(lab, manifest, subject.scorer, lab.settings.out)
    run.execute(suite.cases)
    return conclude(lab, subject, run, report_of(run))

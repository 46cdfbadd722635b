"""Does the model load the skill when it should, and only then?"""

from collections.abc import Sequence
from dataclasses import replace

from skilleval.analysis.report import Report
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, MetricSpec
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import delivering, loadable
from skilleval.studies.study import conclude, design, report_of
from skilleval.studies.subject import Subject


def routed(subject: Subject) -> Subject:
    """The same cases, scored by which skill they load."""
    names = [skill.name for skill in subject.skill.each]

    def marked(case: Case) -> Case:
        named = case.expected_skill
        wanted, unwanted = (names, []) if case.triggers else ([], names)
        if subject.skill.members and named in names:
            # From one skill's evals, a negative case is either another's work, or just not its own.
            owner = case.id.partition("/")[0]
            own = case.triggers or (owner in names and owner != named)
            wanted, unwanted = ([named], [n for n in names if n != named]) if own else ([], [named])
        elif named and named not in names and case.should_trigger is None:
            wanted, unwanted = [], names
        options = {"wanted": wanted, "unwanted": unwanted}
        return replace(case, metrics=(MetricSpec("routed", "routing", options=options),))

    cases = tuple(map(marked, (*subject.suite.cases, *subject.queries)))
    return replace(subject, suite=replace(subject.suite, cases=cases, metrics=()))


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
    subject, settings = routed(subject), replace(lab.settings, delivery="offer")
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

"""A gate's test of triggering, for a change to a name or a description."""

from dataclasses import replace

from skilleval.analysis.comparisons import headline
from skilleval.analysis.limits import Finding
from skilleval.analysis.report import SMALL_SUITE, Comparison
from skilleval.analysis.scores import Scores
from skilleval.analysis.triggers import wanted_by
from skilleval.core.inputs import Skill
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import delivering, loadable
from skilleval.studies.study import run_stage
from skilleval.studies.subject import Subject
from skilleval.studies.trigger import routed


def offered_as(skill: Skill) -> list[object]:
    """All that decides whether it is loaded."""
    return [(s.name, s.description, s.examples, s.priority, s.group) for s in skill.each]


def check_triggering(lab: Lab, subject: Subject, old: Skill, run: Run) -> list[Finding]:
    subject, settings = routed(subject), replace(lab.settings, delivery="offer")
    before = [loadable(skill) for skill in old.each]
    if not old.members:
        before = [replace(before[0], id=subject.skill.name)]
    now = [loadable(skill) for skill in subject.skill.each]
    arms = tuple(
        delivering(n, s, subject.suite, settings) for n, s in (("previous", before), ("skill", now))
    )
    question = replace(run.manifest.question, command="trigger")
    manifest = replace(run.manifest, question=question, suite=subject.suite, arms=arms)
    _, trials = run_stage(lab, subject, run, manifest, "trigger")
    if run.stopped:
        return []
    if not any(trial.use and trial.use.loaded for trial in trials):
        warning = "Triggering was not tested: this model loaded neither version."
        run.manifest = replace(run.manifest, warnings=(*run.manifest.warnings, warning))
        return []
    # Apart, or the many cases that should not fire would hide the few that no longer do.
    sides = {
        "It fires where it should": [case for case in subject.suite.cases if wanted_by(case)],
        "It stays out where it should": [
            case for case in subject.suite.cases if not wanted_by(case)
        ],
    }
    halved = replace(question, alpha=question.alpha / 2)
    return [
        _finding(label, row, question.margin)
        for label, cases in sides.items()
        for row in headline(Scores(cases, trials), halved)
    ]


def _finding(label: str, row: Comparison, margin: float) -> Finding:
    text = f"{label} in {row.arm_score:.0%} of trials, and did in {row.baseline_score:.0%}."
    # A few cases have no verdict, and a description that stopped working must still fail.
    if row.verdict == "worse" or (row.cases < SMALL_SUITE and row.these_cases == "worse"):
        return "fails", f"Triggering is significantly worse. {text}"
    return "blocks" if row.delta < -margin else "held", text

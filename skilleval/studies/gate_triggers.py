"""A gate's test of triggering, for a change to a name or a description."""

from dataclasses import replace

from skilleval.analysis.gate import mixed_versions
from skilleval.analysis.limits import Finding
from skilleval.analysis.report import STRATUM_DROP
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
    report, trials = run_stage(lab, subject, run, manifest, "trigger")
    run.stopped = run.stopped or mixed_versions(trials)
    if run.stopped:
        return []
    if not any(trial.use and trial.use.loaded for trial in trials):
        return [("held", "Triggering could not be tested: this model loaded neither version.")]
    row = report.headline[0]
    text = f"Right in {row.arm_score:.0%} of trials now, and in {row.baseline_score:.0%} before"
    # A small suite has no verdict, and a description that stopped working must still fail it.
    if row.verdict == "worse" or (report.small and row.these_cases == "worse"):
        return [("fails", f"Triggering is significantly worse. {text}.")]
    return [("blocks" if row.delta < -STRATUM_DROP else "held", f"Triggering: {text.lower()}.")]

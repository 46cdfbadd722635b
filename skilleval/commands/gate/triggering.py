"""A gate's test of triggering, for a change to a name or a description."""

from collections.abc import Mapping

from skilleval.analysis.comparisons import headline
from skilleval.analysis.report import SMALL_SUITE, Comparison
from skilleval.analysis.scores import Scores
from skilleval.commands.gate.limits import Finding
from skilleval.commands.trigger.rates import analyse_triggering, wanted_by
from skilleval.commands.trigger.routing import routed
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest, Question
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.experiment.arms import delivering, loadable
from skilleval.experiment.previous import with_predecessors
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject


def design_triggering(subject: Subject, old: Skill, grid: Manifest, settings: Settings) -> Manifest:
    """Design a run like `grid` in which both versions are offered on the same cases."""
    # The old suite knows a skill by its old name, and both versions must count as that skill.
    renamed = {
        before.name: now.name for now, before in with_predecessors(subject.skill, old) if before
    }
    subject = routed(_with_new_names(subject, renamed))
    settings = replace(settings, delivery="offer")
    before = [replace(loadable(each), id=renamed.get(each.name, each.name)) for each in old.each]
    now = [loadable(skill) for skill in subject.skill.each]
    arms = tuple(
        delivering(n, s, subject.suite, settings) for n, s in (("previous", before), ("skill", now))
    )
    question = replace(grid.question, command="trigger")
    return replace(grid, question=question, suite=subject.suite, arms=arms)


def check_triggering(experiment: Experiment, manifest: Manifest) -> list[Finding]:
    """Carry out that run, and compare when each version is loaded."""
    question = manifest.question
    cases = manifest.suite.cases
    trials = experiment.stage("trigger", manifest, analyser=analyse_triggering).trials
    if not any(trial.use and trial.use.loaded for trial in trials):
        reason = (
            "The name or description changed, and this model loaded neither version, so triggering "
            "is untested. --no-trigger leaves that test out."
        )
        return [("blocks", reason)]
    # Apart, or the many cases that should not fire would hide the few that no longer do.
    sides = {
        "The model loads it when it should": [case for case in cases if wanted_by(case)],
        "The model rightly leaves it unloaded": [case for case in cases if not wanted_by(case)],
    }
    halved = replace(question, alpha=question.alpha / 2)
    return [
        _finding(label, row, halved)
        for label, side in sides.items()
        for row in headline(Scores(side, trials), halved)
    ]


def _with_new_names(subject: Subject, renamed: Mapping[str, str]) -> Subject:
    def updated(case: Case) -> Case:
        if case.expected_skill is None or case.expected_skill not in renamed:
            return case
        return replace(case, expected_skill=renamed[case.expected_skill])

    suite = replace(
        subject.suite,
        cases=tuple(map(updated, subject.suite.cases)),
        written_for=tuple(renamed.get(name, name) for name in subject.suite.written_for),
    )
    return replace(subject, suite=suite, queries=tuple(map(updated, subject.queries)))


def _finding(label: str, row: Comparison, question: Question) -> Finding:
    text = f"{label} in {row.arm_score:.0%} of trials, against {row.baseline_score:.0%} before."
    # A few cases have no verdict, and a description that stopped working must still fail.
    if row.fell(question.alpha) or (row.cases < SMALL_SUITE and row.these_cases == "worse"):
        return "fails", f"Triggering got worse, by more than luck explains. {text}"
    return "blocks" if row.delta < -question.margin else "held", text

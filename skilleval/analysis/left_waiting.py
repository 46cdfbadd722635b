"""Weigh the questions that a simulated user left unanswered against the differences between arms.

With a reply, such a trial might have earned what it lost. A model may also end a wrong answer on an
idle question, so only what one arm lost in this way beyond the other is counted.
"""

from collections.abc import Iterator, Sequence

from skilleval.analysis.bias import Bias, score_lost_in
from skilleval.analysis.report import ArmSummary, Report
from skilleval.core.errors import Notice
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY

MEND_THE_USER = (
    "Read such a conversation with `skilleval show`. Then say in the case's `user` how to answer, "
    "or name a stronger --user-model."
)
_CAUSE = "Questions that the simulated user left unanswered"


def score_lost(trials: Sequence[Trial]) -> float:
    """Return how much of an arm's score was lost in trials whose user left on a question."""
    return score_lost_in(trials, lambda trial: trial.left_waiting)


def could_hide_a_drop(report: Report, arm: str, baseline: str) -> bool:
    """Tell whether `arm` might have fallen by over the margin, had the user always replied."""
    return Bias(_favour).could_hide_a_drop(report, arm, baseline)


def could_explain(report: Report, arm: str, baseline: str) -> bool:
    """Tell whether the lower of two arms may owe much of its loss to the user's leaving."""
    return Bias(_favour).could_explain(report.arms, (arm, baseline), report.margin)


def doubt_of(report: Report) -> str | None:
    """Return a sentence on how the user's leaving may have changed a main comparison, if it may."""
    effect = Bias(_favour).first_effect(report.arms, report.pairs, report.margin)
    return effect and f"{_CAUSE} {effect}."


def left_waiting_in_runs(pairs: Sequence[tuple[Trial, Trial]], margin: float) -> Iterator[Notice]:
    """Warn where the user's leaving may have moved the score between an earlier run and a later."""
    before = score_lost([old for old, _ in pairs])
    after = score_lost([new for _, new in pairs])
    if abs(after - before) > margin + TINY:
        yield Notice("left_waiting_matters", f"{_CAUSE} could explain a change or hide one.")


def _favour(arm: ArmSummary, other: ArmSummary) -> float:
    """Return by how much the user's leaving may have favoured one arm over the other."""
    return _loss(other) - _loss(arm)


def _loss(arm: ArmSummary) -> float:
    return arm.conversations.left_waiting_loss if arm.conversations else 0.0

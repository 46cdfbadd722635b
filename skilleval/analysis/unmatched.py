"""Weigh the calls that matched no mocked response against the differences between arms.

The real tool might have answered such a call. The trial could then have earned what it lost. And
if it gave up there, it might have gone on to do something that a check forbids.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from skilleval.analysis.bias import Bias, score_lost_in
from skilleval.analysis.report import ArmSummary, Report
from skilleval.core.errors import Notice
from skilleval.core.manifest import Question
from skilleval.core.text import count
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY

ADD_RESPONSES = (
    "Add a response for each reasonable call, and a last one that gives the real tool's error."
)


def score_lost(trials: Sequence[Trial]) -> float:
    """Return how much of an arm's score was lost in trials with an unmatched call."""
    return score_lost_in(trials, lambda trial: trial.unmatched)


def score_in_doubt(trials: Sequence[Trial]) -> float:
    """Return how much of an arm's score was earned in trials that ended on an unmatched call."""
    doubts = [
        trial.score if trial.ended_unmatched else 0 for trial in trials if trial.score is not None
    ]
    return sum(doubts) / len(doubts) if doubts else 0.0


def could_hide_a_drop(report: Report, arm: str, baseline: str) -> bool:
    """Tell whether `arm` might have fallen by over the margin, had every call had a response."""
    return Bias(_most_overrated).could_hide_a_drop(report, arm, baseline)


def doubt_of(report: Report) -> str | None:
    """Return a sentence on how unmatched calls may have changed a main comparison, if they may."""
    effect = Bias(_most_overrated).first_effect(report.arms, report.pairs, report.margin)
    return effect and f"Calls that matched no mocked response {effect}."


def unmatched_warnings(
    arms: Mapping[str, ArmSummary], trials: Sequence[Trial], question: Question
) -> Iterator[Notice]:
    calls = Counter((call, trial.case) for trial in trials for call in trial.unmatched)
    if not calls:
        return
    counts = ", ".join(f"{name} {arm.tools.unmatched}" for name, arm in arms.items() if arm.tools)
    (commonest, case), _ = calls.most_common(1)[0]
    text = (
        f"{count(calls.total(), 'tool call')} matched no mocked response ({counts}), such as "
        f"{commonest} in case {case}."
    )
    if effect := Bias(_most_overrated).first_effect(arms, question.pairs, question.margin):
        yield Notice("unmatched_calls_matter", f"{text} They {effect}. {ADD_RESPONSES}")
    else:
        yield Notice("unmatched_calls", text)


def unmatched_in_runs(pairs: Sequence[tuple[Trial, Trial]], margin: float) -> Iterator[Notice]:
    """Warn where unmatched calls may have moved the score between an earlier run and a later."""
    before = [old for old, _ in pairs]
    after = [new for _, new in pairs]
    at_stake = max(score_lost(trials) + score_in_doubt(trials) for trials in (before, after))
    if at_stake > margin + TINY:
        old_calls = sum(len(trial.unmatched) for trial in before)
        new_calls = sum(len(trial.unmatched) for trial in after)
        text = (
            "Calls that matched no mocked response could explain a change or hide one: there were "
            f"{old_calls:,} before, and {new_calls:,} after."
        )
        yield Notice("unmatched_calls_matter", text)


def _most_overrated(arm: ArmSummary, other: ArmSummary) -> float:
    """Return the most by which unmatched calls may have favoured one arm over the other."""
    in_doubt = arm.tools.unmatched_doubt if arm.tools else 0.0
    lost = other.tools.unmatched_loss if other.tools else 0.0
    return in_doubt + lost

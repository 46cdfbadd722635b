"""Find single checks that passed and now fail, and confirm them on fresh seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from skilleval.analysis.scores import Repeats, Scores, passes, scored
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.stats.fisher import fisher_fewer
from skilleval.stats.holm import holm

RECHECK_SEEDS = 10


@dataclass(frozen=True)
class Suspect:
    """A check that passed and now fails, as rerun on fresh seeds."""

    case: str
    metric: str
    critical: bool
    # A value from here up counts as a pass.
    bar: float
    # These hold the passes and the scored trials on the fresh seeds.
    before: tuple[int, int] = (0, 0)
    after: tuple[int, int] = (0, 0)
    p_adjusted: float = 1.0
    confirmed: bool = False


def find_suspects(scores: Scores, question: Question, cases: Sequence[Case]) -> list[Suspect]:
    """Return the checks on which the first pair's arm looks worse than its baseline."""
    arm, baseline = question.pairs[0]
    found = []
    for case in cases:
        for metric in scores.checks_of(case.id):
            old = scores.of(baseline, metric).get(case.id, {})
            new = scores.of(arm, metric).get(case.id, {})
            bar = _bar_now_missed(old, new, question.margin)
            if bar is not None:
                found.append(Suspect(case.id, metric, case.critical, bar))
    return found


def _bar_now_missed(old: Repeats, new: Repeats, margin: float) -> float | None:
    """Return a value that the old repeats mostly reach and the new ones do not, if there is one."""
    before = scored(old)
    after = scored(new)
    if not before or not after:
        return None
    rate_before = _pass_rate(old)
    rate_after = _pass_rate(new)
    if rate_after <= 0.5 <= rate_before and rate_after < rate_before:
        return 1.0
    # Partial credit may never reach full marks, and can still be lost.
    if median(before) - max(after) > margin:
        return (median(before) + max(after)) / 2
    return None


def _pass_rate(repeats: Repeats) -> float:
    passed, total = passes(repeats)
    return passed / total


def confirm_suspects(
    suspects: Sequence[Suspect], fresh: Scores, question: Question
) -> list[Suspect]:
    """Test each suspect on the fresh trials alone, as the first were picked for looking bad."""
    arm, baseline = question.pairs[0]
    counted = []
    for suspect in suspects:
        old = fresh.of(baseline, suspect.metric).get(suspect.case, {})
        new = fresh.of(arm, suspect.metric).get(suspect.case, {})
        before = passes(old, suspect.bar)
        after = passes(new, suspect.bar)
        counted.append(replace(suspect, before=before, after=after))
    adjusted = holm([fisher_fewer(*suspect.after, *suspect.before) for suspect in counted])
    # The test is one-sided, so it gets half of alpha, as the harmful side of the other tests does.
    return [
        replace(suspect, p_adjusted=p, confirmed=p <= question.alpha / 2)
        for suspect, p in zip(counted, adjusted, strict=True)
    ]

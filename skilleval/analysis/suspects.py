"""Find single checks that passed and now fail, and confirm them on fresh seeds."""

import math
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from skilleval.analysis.scores import Repeats, Scores, passes, scored
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.stats.corrections import holm
from skilleval.stats.fisher import fisher_fewer

RECHECK_SEEDS = 10
# With this many repeats, a check is a suspect only if its p-value so far is this low.
_MANY_REPEATS = 6
_WORTH_A_RECHECK = 0.1


class Suspect(Struct, frozen=True):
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
            if bar is not None and not _is_plainly_luck(old, new, bar):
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
    # Partial credit may never reach full marks, and can still be lost. Of up to four repeats,
    # this is the best one. Among more, the best would only show the luck.
    upper_quartile = sorted(after)[math.ceil(0.75 * (len(after) - 1))]
    if median(before) - upper_quartile > margin:
        return (median(before) + upper_quartile) / 2
    return None


def _is_plainly_luck(old: Repeats, new: Repeats, bar: float) -> bool:
    """Tell whether there are many repeats already, and they differ no more than luck would."""
    before = passes(old, bar)
    after = passes(new, bar)
    if min(before[1], after[1]) < _MANY_REPEATS:
        return False
    return fisher_fewer(*after, *before) > _WORTH_A_RECHECK


def _pass_rate(repeats: Repeats) -> float:
    passed, total = passes(repeats)
    return passed / total


def confirm_suspects(
    suspects: Sequence[Suspect], fresh: Scores, question: Question
) -> list[Suspect]:
    """Test each suspect on the fresh trials alone, as the first were picked for looking bad."""
    counted = [_counted(suspect, fresh, question) for suspect in suspects]
    adjusted = holm([fisher_fewer(*suspect.after, *suspect.before) for suspect in counted])
    # The test is one-sided, so it gets half of alpha, as the harmful side of the other tests does.
    return [
        replace(suspect, p_adjusted=p, confirmed=p <= question.alpha / 2)
        for suspect, p in zip(counted, adjusted, strict=True)
    ]


def proven_by_rounds(
    suspects: Sequence[Suspect], scores: Scores, question: Question, searched: Sequence[Case]
) -> list[Suspect]:
    """Return the suspects that need no fresh trials.

    They were picked for looking bad, so each pays for every check that was searched. A model that
    always answers alike has no luck to pay for.
    """
    is_exact = question.rounds is not None and question.rounds.is_exact
    checks = sum(
        case.id in scores.of(question.pairs[0][0], metric)
        for case in searched
        for metric in scores.checks_of(case.id)
    )
    proven = []
    for suspect in suspects:
        counted = _counted(suspect, scores, question)
        p = 0.0 if is_exact else checks * fisher_fewer(*counted.after, *counted.before)
        if p <= question.alpha / 2:
            proven.append(replace(counted, p_adjusted=p, confirmed=True))
    return proven


def _counted(suspect: Suspect, scores: Scores, question: Question) -> Suspect:
    arm, baseline = question.pairs[0]
    old = scores.of(baseline, suspect.metric).get(suspect.case, {})
    new = scores.of(arm, suspect.metric).get(suspect.case, {})
    return replace(suspect, before=passes(old, suspect.bar), after=passes(new, suspect.bar))

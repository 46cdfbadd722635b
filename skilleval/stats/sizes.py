"""Work out how many cases a conclusion needs."""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from skilleval.stats.breaks import cases_to_rule_out_breaks
from skilleval.stats.distributions import normal_cdf, normal_quantile, t_quantile
from skilleval.stats.signflip import TINY, Floats

POWER = 0.8
MOST_CASES = 100_000
# One case shows no variance, so that of a coin flip is assumed.
_ASSUMED_VARIANCE = 0.25


def fewest_for_significance(threshold: float) -> int:
    """Return the number of cases below which even a clean sweep has p above `threshold`."""
    return math.ceil(1 - math.log2(threshold) - TINY)


def fewest_to_rule_out(margin: float, alpha: float = 0.05) -> int:
    """Return the number of cases below which even a run of ties cannot rule out the margin.

    If a share `margin` of all cases broke, fewer would miss every one of those too often.
    """
    if margin <= 0:
        return MOST_CASES
    return min(MOST_CASES, math.ceil(math.log(alpha / 2) / math.log1p(-margin) - TINY))


def half_width(variance: float, cases: int, alpha: float) -> float:
    """Return half the width of the adjusted t interval, for differences with this variance."""
    return t_quantile(cases, alpha) * math.sqrt((cases * variance + 1) / cases / (cases + 1))


def chance_to_leave_out_zero(
    effect: float, variance: float, cases: int, alpha: float = 0.05
) -> float:
    """Return the chance that the adjusted t interval lies wholly on the side of a true effect."""
    # The pseudo-cases pull the interval's centre toward 0, and lie further from it than from 0.
    shrink = cases / (cases + 1)
    squares = (cases - 1) * variance + shrink * effect**2
    lead = shrink * effect - half_width(squares / cases, cases, alpha)
    return normal_cdf(lead / max(shrink * math.sqrt(variance / cases), TINY))


def fewest_cases(is_enough: Callable[[int], bool], start: int = 2) -> int | None:
    """Find the smallest number of cases that is enough, if any below MOST_CASES is."""
    counts = range(start, MOST_CASES)
    index = bisect_left(counts, True, key=is_enough)
    return counts[index] if index < len(counts) else None


def cases_to_settle(
    differences: Floats, threshold: float, margin: float, alpha: float = 0.05
) -> int | None:
    """Return how many cases would give a verdict 80% of the time, if the truth is as observed."""
    effect = abs(float(differences.mean()))
    variance = float(differences.var(ddof=1)) if len(differences) > 1 else _ASSUMED_VARIANCE
    share_moved = float(np.mean(np.abs(differences) > TINY))
    fewest_for_breaks = max(
        cases_to_rule_out_breaks(sign * differences, margin, alpha) for sign in (1, -1)
    )

    def is_enough(cases: int) -> bool:
        error = math.sqrt(variance / cases)
        bad_luck = normal_quantile(POWER) * error
        significant = effect > t_quantile(cases - 1, threshold) * error + bad_luck
        enough_moved = cases * share_moved >= fewest_for_significance(threshold)
        is_clear = chance_to_leave_out_zero(effect, variance, cases, alpha) >= POWER
        if significant and enough_moved and is_clear:
            return True
        if cases < max(fewest_to_rule_out(margin), fewest_for_breaks):
            return False
        # Near no effect, bad luck in either direction spoils equivalence.
        furthest = max(effect + bad_luck, normal_quantile((1 + POWER) / 2) * error)
        return furthest + half_width(variance, cases, alpha) <= margin

    return fewest_cases(is_enough, len(differences) + 1)

"""How many cases a conclusion takes."""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from skilleval.stats.interval import t_quantile
from skilleval.stats.signflip import TINY, Floats
from skilleval.stats.special import scipy_special

POWER = 0.8
MOST_CASES = 100_000


def fewest_for_significance(threshold: float) -> int:
    """With fewer cases than this, even a clean sweep has a p-value above `threshold`."""
    return math.ceil(1 - math.log2(threshold) - TINY)


def half_width(variance: float, cases: int, alpha: float) -> float:
    """Of the adjusted t interval, for differences with this variance."""
    return t_quantile(cases, alpha) * math.sqrt((cases * variance + 1) / cases / (cases + 1))


def smallest(enough: Callable[[int], bool], start: int = 2) -> int | None:
    counts = range(start, MOST_CASES)
    index = bisect_left(counts, True, key=enough)
    return counts[index] if index < len(counts) else None


def cases_to_settle(
    differences: Floats, threshold: float, margin: float, alpha: float = 0.05
) -> int | None:
    """The cases that would give a verdict 80% of the time, if the truth is as observed."""
    n, effect = len(differences), abs(float(differences.mean()))
    variance = float(differences.var(ddof=1)) if n > 1 else 0.25
    moved = float(np.mean(np.abs(differences) > TINY))

    def enough(cases: int) -> bool:
        error = math.sqrt(variance / cases)
        luck = float(scipy_special().ndtri(POWER)) * error
        detected = effect > t_quantile(
            cases - 1, threshold
        ) * error + luck and cases * moved >= fewest_for_significance(threshold)
        # Near no effect, bad luck in either direction spoils equivalence.
        reach = max(effect + luck, float(scipy_special().ndtri((1 + POWER) / 2)) * error)
        return detected or reach + half_width(variance, cases, alpha) <= margin

    return smallest(enough, n + 1)

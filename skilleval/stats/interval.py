"""The confidence interval for a mean paired difference of scores in 0..1."""

import math

import numpy as np

from skilleval.stats.signflip import TINY, Floats, random_subset_sums, subset_sums
from skilleval.stats.special import scipy_special

# Up to this many cases, every subset is listed. With more, subsets are drawn at random.
_MOST_TO_ENUMERATE = 14
_DRAWS = 20_000


def adjusted_t(differences: Floats, alpha: float = 0.05) -> tuple[float, float]:
    """Return the paired t interval, with pseudo-cases at +1 and -1 of half a weight each.

    Without them, a few cases near the ceiling give an interval that is far too narrow, and ties
    alone give [0, 0].
    """
    cases = len(differences)
    centre = math.fsum(differences) / (cases + 1)
    squares = float(((differences - centre) ** 2).sum()) + 1 + centre**2
    half_width = t_quantile(cases, alpha) * math.sqrt(squares / cases / (cases + 1))
    return max(-1.0, centre - half_width), min(1.0, centre + half_width)


def t_quantile(freedom: float, alpha: float) -> float:
    """Return the two-sided critical value of Student's t with these degrees of freedom."""
    return float(scipy_special().stdtrit(freedom, 1 - alpha / 2))


def interval(
    differences: Floats, p: float, alpha: float = 0.05, seed: int = 0
) -> tuple[float, float]:
    """Return the adjusted t interval, made to leave out 0 exactly where the test's `p` rejects."""
    low, high = adjusted_t(differences, alpha)
    if p > alpha:
        return min(low, 0.0), max(high, 0.0)
    if low <= 0 <= high:
        if differences.sum() > 0:
            return _inverted_end(differences, alpha, seed), high
        return low, -_inverted_end(-differences, alpha, seed)
    return low, high


def _inverted_end(differences: Floats, alpha: float, seed: int) -> float:
    """Return the smallest shift that the test does not reject: a quantile of the subsets' means."""
    # Summed over a subset, the column of ones gives that subset's size.
    rows = np.column_stack([np.sort(differences), np.ones(len(differences))])
    if len(rows) <= _MOST_TO_ENUMERATE:
        totals = subset_sums(rows)
    else:
        totals = random_subset_sums(rows, _DRAWS, seed)
    sums, sizes = totals.T
    means = np.sort(np.where(sizes > 0, sums / np.maximum(sizes, 1), -np.inf))
    above = means[int(len(means) * alpha / 2) :]
    # The test rejected 0, so anything at or below it here is Monte Carlo error.
    return float(above[above > TINY][0])

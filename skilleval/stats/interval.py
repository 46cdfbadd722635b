"""The confidence interval for a mean paired difference of scores in 0..1."""

import math

from skilleval.stats.distributions import t_quantile
from skilleval.stats.signflip import Floats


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


def interval(differences: Floats, p: float, alpha: float = 0.05) -> tuple[float, float]:
    """Return the adjusted t interval, stretched to reach 0 unless the test's `p` rejects that."""
    low, high = adjusted_t(differences, alpha)
    if p > alpha:
        return min(low, 0.0), max(high, 0.0)
    return low, high

"""Put intervals on shares, and on the agreement of two raters."""

from collections.abc import Sequence

import numpy as np

from skilleval.stats.distributions import binomial_tail

_DRAWS = 20_000
# This is Jeffreys's prior for each cell of the table.
_PRIOR = 0.5


def share_interval(hits: float, total: float) -> tuple[float, float]:
    """Return Wilson's interval.

    It is cautious where the hits are means of repeats, since those vary less than 0 and 1 do.
    """
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(hits, total, method="wilson")
    return max(0.0, float(low)), min(1.0, float(high))


def above_half(hits: int, total: int) -> float:
    """Return the one-sided p-value of so many hits, if each were a coin flip."""
    return binomial_tail(hits, total, 0.5)


def kappa(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float, float] | None:
    """Return Cohen's kappa and its 95% interval, or None if all grades are one and the same."""
    from statsmodels.stats.inter_rater import cohens_kappa

    if len({grade for pair in pairs for grade in pair}) < 2:
        return None
    grades = (False, True)
    table = np.array([[pairs.count((first, second)) for second in grades] for first in grades])
    # The usual interval has no width when all agree, so the table is drawn from its posterior.
    random = np.random.default_rng(0)
    tables = random.dirichlet(table.ravel() + _PRIOR, _DRAWS).reshape(-1, 2, 2)
    agreement = np.trace(tables, axis1=1, axis2=2)
    by_chance = (tables.sum(1) * tables.sum(2)).sum(1)
    low, high = np.quantile((agreement - by_chance) / (1 - by_chance), [0.025, 0.975])
    with np.errstate(all="ignore"):
        value = float(cohens_kappa(table, return_results=False))
    return value, min(value, float(low)), max(value, float(high))

"""Shares and agreement, with intervals."""

from collections.abc import Sequence

import numpy as np

from skilleval.stats.special import scipy_special


def share_interval(hits: float, total: float) -> tuple[float, float]:
    """Wilson's. With means of repeats for hits it is cautious, as those vary less than 0 and 1."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(hits, total, method="wilson")
    return max(0.0, float(low)), min(1.0, float(high))


def above_half(hits: int, total: int) -> float:
    """The one-sided p-value of so many hits, by coin flips."""
    return float(scipy_special().bdtrc(hits - 1, total, 0.5))


def kappa(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float, float] | None:
    """Cohen's kappa and its 95% interval. None where both raters gave one and the same grade."""
    from statsmodels.stats.inter_rater import cohens_kappa

    if len({grade for pair in pairs for grade in pair}) < 2:
        return None
    table = np.array([[pairs.count((a, b)) for b in (False, True)] for a in (False, True)])
    # The usual interval has no width when all agree, so the table is drawn from its posterior.
    cells = np.random.default_rng(0).dirichlet(table.ravel() + 0.5, 20_000).reshape(-1, 2, 2)
    luck = (cells.sum(1) * cells.sum(2)).sum(1)
    low, high = np.quantile((np.trace(cells, axis1=1, axis2=2) - luck) / (1 - luck), [0.025, 0.975])
    with np.errstate(all="ignore"):
        value = float(cohens_kappa(table, return_results=False))
    return value, min(value, float(low)), max(value, float(high))

"""Tell whether a few large losses could be the luckiest sight of many more.

The t interval takes its width from the losses that were seen. Where those are rare, a lucky run
has both too few of them and too narrow an interval.
"""

import math

import numpy as np

from skilleval.stats.distributions import normal_quantile
from skilleval.stats.signflip import TINY, Floats

# A difference of this size or more is a break, or its opposite.
_LARGE = 0.5


def cases_to_rule_out_breaks(differences: Floats, margin: float, alpha: float) -> float:
    """Return how many differences like these show that breaks lower the mean by under the margin.

    This is a score test: its variance is what that many breaks would bring. It leaves the case of
    no break at all to `fewest_to_rule_out`.
    """
    large = np.where(np.abs(differences) >= _LARGE - TINY, differences, 0)
    if not (large < 0).any():
        return 0
    unseen_breaks = margin + float(large.mean())
    if unseen_breaks <= TINY:
        return math.inf
    variance = float((large**2).mean()) + unseen_breaks - margin**2
    return variance * (normal_quantile(1 - alpha / 2) / unseen_breaks) ** 2


def could_hide_breaks(differences: Floats, margin: float, alpha: float) -> bool:
    return len(differences) < cases_to_rule_out_breaks(differences, margin, alpha)


def breaks_ruled_out(differences: Floats, alpha: float) -> float:
    """Return the smallest drop from breaks, in whole points, that these differences rule out."""
    drops = (points / 100 for points in range(1, 100))
    return next((drop for drop in drops if not could_hide_breaks(differences, drop, alpha)), 1.0)

"""Tails and quantiles of the normal, t and binomial distributions.

Those that a verdict needs do without scipy, whose import would be a tenth of a cached run.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from skilleval.stats.signflip import Floats

# With these two, the quantiles of t agree with scipy's to nine digits.
_NODES = 64
_DEVIATIONS_INTEGRATED = 10
_LAST_STEP = 1e-10


def normal_cdf(value: float) -> float:
    # NormalDist's own rounds a far tail to 0.
    return math.erfc(-value / math.sqrt(2)) / 2


def normal_quantile(chance: float) -> float:
    return NormalDist().inv_cdf(chance)


@cache
def t_quantile(freedom: int, alpha: float) -> float:
    """Return the two-sided critical value of Student's t with these degrees of freedom.

    With t = sqrt(freedom) / tan(angle), both tails are an integral of a power of the sine, from 0
    to that angle. Newton's method finds the angle, on the logarithms of it and of the tails.
    """
    if 1 - alpha / 2 == 1:
        return math.inf
    log_ratio = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    scale = 2 * math.exp(log_ratio) / math.sqrt(math.pi)
    angle = math.atan2(math.sqrt(freedom), -normal_quantile(alpha / 2))
    step = math.inf
    while abs(step) > _LAST_STEP:
        tails = scale * _integral_of_sine(freedom - 1, angle)
        slope = angle * scale * math.sin(angle) ** (freedom - 1) / tails
        step = math.log(alpha / tails) / slope
        angle *= math.exp(step)
    return math.sqrt(freedom) / math.tan(angle)


def _integral_of_sine(power: int, end: float) -> float:
    """Integrate sin(x) ** power from 0 to `end`, leaving out the start where it is next to 0."""
    start = max(0.0, end - _DEVIATIONS_INTEGRATED / math.sqrt(power + 1))
    half = (end - start) / 2
    nodes, weights = _gauss_legendre()
    return half * float(weights @ np.sin(start + half * (nodes + 1)) ** power)


@cache
def _gauss_legendre() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(_NODES)


def binomial_tail(hits: int, tries: int, chance: float) -> float:
    """Return the chance of `hits` or more successes in `tries`."""
    from scipy.special import bdtrc

    return float(bdtrc(hits - 1, tries, chance))

"""Planned looks at a growing experiment, with alpha spent in proportion to the cases."""

import math
from functools import cache

import numpy as np

from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import half_width
from skilleval.stats.special import scipy_special

FEWEST_LOOKS, MOST_LOOKS = 5, 10
_STEP = 0.002


def plan_looks(cases: int) -> tuple[int, ...]:
    """The number of cases at each look."""
    looks = min(MOST_LOOKS, max(FEWEST_LOOKS, cases // 20))
    return tuple(sorted({math.ceil(cases * n / looks) for n in range(1, looks + 1)}))


@cache
def nominal_levels(looks: tuple[int, ...], alpha: float, family: int = 1) -> tuple[float, ...]:
    """The level to test at in each look, so that all looks together err with chance `alpha`.

    This is Lan and DeMets's method: follow the density of the running total among the paths that
    have not stopped, and cut from its tails what each look may spend. The cut is made for
    alpha / family, the first threshold of Holm's correction, and is cautious for the later ones.
    """
    grid = np.arange(-3000, 3001) * _STEP
    alive, before, levels = (grid == 0).astype(float), 0, []
    for cases in looks:
        share = (cases - before) / looks[-1]
        kernel = np.exp(-(grid**2) / (2 * share))
        alive = np.convolve(alive, kernel[kernel > 1e-16] / kernel.sum(), "same")
        tail = 2 * np.cumsum(alive[::-1])[::-1]
        bound = grid[np.argmax(tail <= alpha / family * share)]
        levels.append(
            family * 2 * float(scipy_special().ndtr(-bound / math.sqrt(cases / looks[-1])))
        )
        alive, before = alive * (np.abs(grid) < bound), cases
    return tuple(levels)


def chance_to_settle(
    differences: Floats, planned: int, threshold: float, level: float, margin: float
) -> float:
    """The chance of any verdict once all `planned` cases have run, given those that have."""
    n, mean = len(differences), float(differences.mean())
    # With the interval's pseudo-cases, so that a run of ties does not pass for certainty.
    variance = (float(((differences - mean) ** 2).sum()) + 1) / n
    spread = math.sqrt(variance * (1 / n - 1 / planned))

    def within(reach: float) -> float:
        return float(
            scipy_special().ndtr((reach - mean) / spread)
            - scipy_special().ndtr((-reach - mean) / spread)
        )

    significant = -float(scipy_special().ndtri(threshold / 2)) * math.sqrt(variance / planned)
    equivalent = margin - half_width(float(differences.var()), planned, level)
    return 1 - within(significant) + within(min(max(equivalent, 0.0), significant))

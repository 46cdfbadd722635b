"""Plan looks at a growing experiment, with alpha spent in proportion to the cases."""

import math
from functools import cache

import numpy as np

from skilleval.stats.distributions import normal_cdf, normal_quantile
from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import fewest_to_rule_out, half_width

FEWEST_LOOKS = 5
MOST_LOOKS = 10
_CASES_PER_LOOK = 20
# The running total is followed on a grid that reaches six standard deviations each way.
_GRID_STEP = 0.002
_STEPS_EACH_WAY = 3000
_NEGLIGIBLE = 1e-16


def plan_looks(cases: int) -> tuple[int, ...]:
    """Return the number of cases at each look."""
    looks = min(MOST_LOOKS, max(FEWEST_LOOKS, cases // _CASES_PER_LOOK))
    return tuple(sorted({math.ceil(cases * look / looks) for look in range(1, looks + 1)}))


@cache
def nominal_levels(looks: tuple[int, ...], alpha: float, family: int = 1) -> tuple[float, ...]:
    """Return the level to test at in each look, so that all together err with chance `alpha`.

    This is Lan and DeMets's method: follow the density of the running total among the paths that
    have not stopped, and cut from its tails what each look may spend. The cut is made for
    alpha / family, the first threshold of Holm's correction, and is cautious for the later ones.
    """
    grid = np.arange(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1) * _GRID_STEP
    density = (grid == 0).astype(float)
    cases_before = 0
    levels = []
    for cases in looks:
        share = (cases - cases_before) / looks[-1]
        kernel = np.exp(-(grid**2) / (2 * share))
        density = np.convolve(density, kernel[kernel > _NEGLIGIBLE] / kernel.sum(), "same")
        both_tails = 2 * np.cumsum(density[::-1])[::-1]
        bound = grid[np.argmax(both_tails <= alpha / family * share)]
        levels.append(family * 2 * normal_cdf(-bound / math.sqrt(cases / looks[-1])))
        # The paths beyond the bound stop here.
        density = np.where(np.abs(grid) < bound, density, 0.0)
        cases_before = cases
    return tuple(levels)


def chance_to_settle(
    differences: Floats, planned: int, threshold: float, level: float, margin: float
) -> float:
    """Return the chance of any verdict once all `planned` cases have run, given those that have."""
    cases = len(differences)
    mean = float(differences.mean())
    # The interval's pseudo-cases are added, so that a run of ties does not pass for certainty.
    variance = (float(((differences - mean) ** 2).sum()) + 1) / cases
    spread = math.sqrt(variance * (1 / cases - 1 / planned))

    def chance_within(distance: float) -> float:
        """Return the chance that the final mean lies within this distance of 0."""
        return normal_cdf((distance - mean) / spread) - normal_cdf((-distance - mean) / spread)

    least_significant = -normal_quantile(threshold / 2) * math.sqrt(variance / planned)
    most_equivalent = margin - half_width(float(differences.var()), planned, level)
    if planned < fewest_to_rule_out(margin):
        most_equivalent = 0.0
    most_equivalent = min(max(most_equivalent, 0.0), least_significant)
    return 1 - chance_within(least_significant) + chance_within(most_equivalent)

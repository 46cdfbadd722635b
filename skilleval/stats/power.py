"""What a suite of a given size can detect."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from skilleval.stats.interval import t_quantile
from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import POWER, fewest_for_significance, half_width, smallest
from skilleval.stats.special import scipy_special


@dataclass(frozen=True)
class Variance:
    """Of the difference between two arms in one repeat of one case."""

    between: float
    within: float

    def of_case(self, repeats: int) -> float:
        return self.between + self.within / repeats


def detects(effect: float, cases: int, repeats: int, noise: Variance, threshold: float) -> bool:
    """Whether the sign-flip test finds `effect` 80% of the time."""
    from statsmodels.stats.power import ttest_power

    fewest = fewest_for_significance(threshold)
    # However quiet the arms are, passes that turn into failures bring noise of their own.
    variance = max(noise.of_case(repeats), effect * (1 - effect) / repeats, 1e-6)
    moved = min(1.0, max(1 - (1 - effect) ** repeats, variance + effect**2))
    if cases < fewest or scipy_special().bdtrc(fewest - 1, cases, moved) < POWER:
        return False
    # Less one step of the score, by which the exact test lags behind the t test.
    size = (effect - 1 / (cases * repeats)) / math.sqrt(variance)
    # Far out in the tail, the noncentral t gives NaN for a power of 1.
    return size > 0 and not ttest_power(size, cases, threshold / 2, alternative="larger") < POWER


def chance_to_detect(
    effect: float, cases: int, repeats: int, noise: Variance, threshold: float
) -> float:
    from statsmodels.stats.power import ttest_power

    if cases < fewest_for_significance(threshold):
        return 0.0
    # As in `detects`.
    size = (effect - 1 / (cases * repeats)) / math.sqrt(noise.of_case(repeats))
    power = float(ttest_power(max(size, 0), cases, threshold / 2, alternative="larger"))
    return 1.0 if math.isnan(power) else power


def smallest_effect(cases: int, repeats: int, noise: Variance, threshold: float) -> float | None:
    steps = range(1, 201)
    index = bisect_left(
        steps, True, key=lambda n: detects(n / 200, cases, repeats, noise, threshold)
    )
    return steps[index] / 200 if index < len(steps) else None


def cases_for_effect(effect: float, repeats: int, noise: Variance, threshold: float) -> int | None:
    return smallest(lambda cases: detects(effect, cases, repeats, noise, threshold))


def cases_to_rule_out(variance: float, margin: float, alpha: float) -> int | None:
    """The cases with which an arm that is no worse is shown to be so 80% of the time."""
    luck = float(scipy_special().ndtri(POWER)) * math.sqrt(variance)
    return smallest(lambda n: half_width(variance, n, alpha) + luck / math.sqrt(n) < margin)


def harmless_pass_chance(
    strata: list[Floats], margin: float, stratum_drop: float, alpha: float, seed: int
) -> float:
    """How often differences of these sizes, with random signs, would pass a gate."""
    random, draws = np.random.default_rng(seed), 2000
    n, squares = sum(map(len, strata)), sum(float((each**2).sum()) for each in strata)
    total, blocked = np.zeros(draws), np.zeros(draws, bool)
    for each in strata:
        sizes, counts = np.unique(np.abs(each).round(3), return_counts=True)
        sums = (2 * random.binomial(counts, 0.5, (draws, len(sizes))) - counts) @ sizes
        total, blocked = total + sums, blocked | (sums / len(each) < -stratum_drop)
    centre = total / (n + 1)
    variance = np.maximum(squares + 1 - (n + 1) * centre**2, 0) / n
    low = centre - t_quantile(n, alpha) * np.sqrt(variance / (n + 1))
    return float(np.mean((low > -margin) & ~blocked))

"""Work out what a suite of a given size can detect."""

import math
from bisect import bisect_left

import numpy as np
from msgspec import Struct

from skilleval.stats.distributions import binomial_tail, normal_quantile, t_quantile
from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import (
    POWER,
    chance_to_leave_out_zero,
    fewest_cases,
    fewest_for_significance,
    fewest_to_rule_out,
    half_width,
)

# Effects from 0 to 1 are tried in this many steps, of half a point each.
_EFFECT_STEPS = 200
_LEAST_VARIANCE = 1e-6
_SIMULATIONS = 2000


class Variance(Struct, frozen=True):
    """The variance of the difference between two arms in one repeat of one case."""

    between: float
    within: float
    # One repeat cannot tell the two apart. All of the variance then counts as between cases.
    is_split: bool = True

    def of_case(self, repeats: int) -> float:
        """Return the variance of a case's mean difference over its repeats."""
        return self.between + self.within / repeats


def detects(effect: float, cases: int, repeats: int, noise: Variance, threshold: float) -> bool:
    """Tell whether the test and the interval find `effect` 80% of the time."""
    fewest = fewest_for_significance(threshold)
    # However quiet the arms are, passes that turn into failures bring noise of their own.
    variance = max(noise.of_case(repeats), effect * (1 - effect) / repeats, _LEAST_VARIANCE)
    # The test ignores ties, so enough of the cases must move at all.
    share_moved = min(1.0, max(1 - (1 - effect) ** repeats, variance + effect**2))
    if cases < fewest or binomial_tail(fewest, cases, share_moved) < POWER:
        return False
    if chance_to_leave_out_zero(effect, variance, cases) < POWER:
        return False
    size = _effect_size(effect, cases, repeats, variance)
    return size > 0 and _t_test_power(size, cases, threshold) >= POWER


def chance_to_detect(
    effect: float, cases: int, repeats: int, noise: Variance, threshold: float
) -> float:
    if cases < fewest_for_significance(threshold):
        return 0.0
    variance = noise.of_case(repeats)
    size = _effect_size(effect, cases, repeats, variance)
    by_test = _t_test_power(max(size, 0), cases, threshold)
    return min(by_test, chance_to_leave_out_zero(effect, variance, cases))


def _effect_size(effect: float, cases: int, repeats: int, variance: float) -> float:
    # The exact test lags behind the t test by one step of the score.
    return (effect - 1 / (cases * repeats)) / math.sqrt(variance)


def _t_test_power(size: float, cases: int, threshold: float) -> float:
    from statsmodels.stats.power import ttest_power

    power = float(ttest_power(size, cases, threshold / 2, alternative="larger"))
    # Far out in the tail, the noncentral t gives NaN for a power of 1.
    return 1.0 if math.isnan(power) else power


def smallest_effect(cases: int, repeats: int, noise: Variance, threshold: float) -> float | None:
    """Return the smallest effect that is found 80% of the time, if any is."""
    effects = [step / _EFFECT_STEPS for step in range(1, _EFFECT_STEPS + 1)]
    index = bisect_left(
        effects, True, key=lambda effect: detects(effect, cases, repeats, noise, threshold)
    )
    return effects[index] if index < len(effects) else None


def cases_for_effect(effect: float, repeats: int, noise: Variance, threshold: float) -> int | None:
    return fewest_cases(lambda cases: detects(effect, cases, repeats, noise, threshold))


def cases_to_rule_out(variance: float, margin: float, alpha: float) -> int | None:
    """Return the number of cases that show in general, 80% of the time, that an arm is harmless."""
    bad_luck = normal_quantile(POWER) * math.sqrt(variance)

    def is_enough(cases: int) -> bool:
        return half_width(variance, cases, alpha) + bad_luck / math.sqrt(cases) < margin

    return fewest_cases(is_enough, max(2, fewest_to_rule_out(margin, alpha)))


def harmless_pass_chance(
    strata: list[Floats], margin: float, stratum_drop: float, alpha: float, seed: int
) -> float:
    """Return how often differences of these sizes, given random signs, would pass a gate."""
    random = np.random.default_rng(seed)
    totals = np.zeros(_SIMULATIONS)
    blocked = np.zeros(_SIMULATIONS, bool)
    for differences in strata:
        sizes, counts = np.unique(np.abs(differences).round(3), return_counts=True)
        positives = random.binomial(counts, 0.5, (_SIMULATIONS, len(sizes)))
        sums = (2 * positives - counts) @ sizes
        totals += sums
        blocked |= sums / len(differences) < -stratum_drop

    # This is the lower end of `adjusted_t`, for every simulation at once.
    cases = sum(len(differences) for differences in strata)
    squares = sum(float((differences**2).sum()) for differences in strata)
    centre = totals / (cases + 1)
    variance = np.maximum(squares + 1 - (cases + 1) * centre**2, 0) / cases
    low = centre - t_quantile(cases, alpha) * np.sqrt(variance / (cases + 1))
    return float(np.mean((low > -margin) & ~blocked))

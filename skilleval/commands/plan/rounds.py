"""Foresee how a test for a drop would go, when it runs round by round."""

import math
from bisect import bisect_left

import numpy as np
from msgspec import Struct

from skilleval.commands.plan.designs import DropTest
from skilleval.core.manifest import Manifest
from skilleval.stats.betting import Bet, pairs_to_win, simulated_wins, smallest_caught, ties_to_win
from skilleval.stats.power import Variance
from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import POWER

_POOL = 1000
_WIDEST_MARGIN = 50


class Outlook(Struct, frozen=True):
    # A harmless change passes after so many trials if no score differs. None is never.
    fewest_trials: int | None
    # With the expected noise, it takes about so many, which may be over the limit.
    usual_trials: int | None
    harmless_pass_chance: float
    # Each of these two is at 80% power.
    detectable_drop: float | None
    margin_needed: float | None
    # The model always answers alike, so one round decides.
    is_exact: bool = False


def outlook_of(test: DropTest, manifest: Manifest, noise: Variance) -> Outlook:
    cases = len(manifest.suite.cases)
    margin = manifest.question.margin
    error = manifest.question.alpha / 2
    if test.is_exact:
        trials = test.trials_before + 2 * cases
        return Outlook(trials, trials, 1.0, margin, None, is_exact=True)
    pool = _differences(variance_of_repeats(noise, cases))

    def in_trials(pairs: int | None) -> int | None:
        if pairs is None:
            return None
        return test.trials_before + 2 * cases * math.ceil(pairs / cases)

    def pass_chance(drop: float) -> float:
        return simulated_wins(pool, 0, drop, cases, test.most_rounds, error)

    margins = range(math.ceil(100 * margin), _WIDEST_MARGIN + 1)
    index = bisect_left(margins, True, key=lambda points: pass_chance(points / 100) >= POWER)
    chance = pass_chance(margin)
    is_wider = chance < POWER and index < len(margins)
    return Outlook(
        fewest_trials=in_trials(ties_to_win(margin, error)),
        usual_trials=in_trials(pairs_to_win(Bet(pool, np.ones(_POOL), margin), error, fewest=1)),
        harmless_pass_chance=chance,
        detectable_drop=smallest_caught(pool, cases, test.most_rounds, error),
        margin_needed=margins[index] / 100 if is_wider else None,
    )


def variance_of_repeats(noise: Variance, cases: int) -> float:
    """Return the variance between repeats, or where that is not known, what it could well be."""
    if noise.is_split:
        return noise.within
    # One repeat may have missed a failure that comes once in so many trials.
    return max(noise.between, 1 / cases)


def _differences(variance: float) -> Floats:
    """Return differences with this variance. They are of pass/fail scores, the hardest kind."""
    each_way = round(min(variance, 1) * _POOL / 2)
    return np.repeat([-1.0, 0.0, 1.0], [each_way, _POOL - 2 * each_way, each_way])

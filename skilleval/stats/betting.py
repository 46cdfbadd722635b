"""The betting test: did paired scores fall? It stays valid however often one looks.

A gambler starts with a wealth of 1, and stakes a share of it on each pair of trials. The odds are
fair if the true drop is exactly `drop`. If it is that or more, the wealth reaches 1 / error with a
chance of at most `error`, at any time (Ville's inequality). Cases may differ in their true change,
so wealth is read only after whole rounds: a round's product of expectations is at most 1, by the
inequality of arithmetic and geometric means.
"""

import math
from bisect import bisect_left

import numpy as np
from msgspec import Struct

from skilleval.stats.distributions import normal_cdf
from skilleval.stats.signflip import Floats
from skilleval.stats.sizes import POWER

# The wealth is the mean over these stakes, since the best one depends on the noise.
_STAKES = np.array([0.2, 0.4, 0.6, 0.8, 0.95])
# Drops from -1 to 1 are tried in steps of a tenth of a point.
_DROP_STEPS = 1000
_MOST_PAIRS = 50_000
_SIMULATIONS = 400


class Bet(Struct, frozen=True):
    """A bet that the mean of these differences is above `-drop`."""

    # There is one for each pair of trials, from -1 to 1.
    differences: Floats
    # A weight below 1 lets a pair count for less in that mean.
    weights: Floats
    drop: float

    def log_factors(self) -> Floats:
        """Return the logarithm of what each pair multiplied the wealth by, for each stake."""
        gains = self.weights * (self.differences + self.drop) / (1 - self.drop)
        logs: Floats = np.log1p(np.outer(gains, _STAKES))
        return logs

    def log_wealth(self) -> float:
        return float(_log_mean(self.log_factors().sum(axis=0)))

    def is_won(self, error: float) -> bool:
        return self.log_wealth() >= -math.log(error)


def _log_mean(logs: Floats) -> Floats:
    """Return the logarithm of the mean over the stakes, which are the last axis."""
    total: Floats = np.logaddexp.reduce(logs, axis=-1)
    return total - math.log(len(_STAKES))


def drop_ruled_out(differences: Floats, weights: Floats, error: float) -> float:
    """Return the smallest drop that the pairs rule out. One below 0 shows a gain."""
    steps = range(-_DROP_STEPS, _DROP_STEPS)

    def is_ruled_out(step: int) -> bool:
        return Bet(differences, weights, step / _DROP_STEPS).is_won(error)

    return (steps.start + bisect_left(steps, True, key=is_ruled_out)) / _DROP_STEPS


def pairs_to_win(bet: Bet, error: float, fewest: int | None = None) -> int | None:
    """Return how many pairs in all would win the bet, if the others are like those so far.

    It is no fewer than `fewest`, which by default is the pairs so far.
    """
    if not len(bet.differences):
        return None
    growth = bet.log_factors().mean(axis=0)
    counts = range(fewest or len(bet.differences), _MOST_PAIRS)

    def is_enough(pairs: int) -> bool:
        return bool(_log_mean(growth * pairs) >= -math.log(error))

    index = bisect_left(counts, True, key=is_enough)
    return counts[index] if index < len(counts) else None


def ties_to_win(drop: float, error: float) -> int | None:
    """Return how many pairs rule out a drop, if the two scores of every pair are the same."""
    return pairs_to_win(Bet(np.zeros(1), np.ones(1), drop), error)


def chance_to_win(bet: Bet, more_pairs: int, error: float) -> float:
    """Estimate the chance that so many more pairs win the bet, allowing for luck so far."""
    logs = bet.log_factors()
    pairs = len(logs)
    if not pairs:
        return 1.0
    growth = logs.mean(axis=0)
    # One imagined pair of the best kind keeps a run of ties from passing for certainty.
    best = Bet(np.ones(1), np.ones(1), bet.drop).log_factors()[0]
    variance = (((logs - growth) ** 2).sum(axis=0) + best**2) / pairs
    spread = np.sqrt(variance * more_pairs * (1 + more_pairs / pairs))
    # About half of the stakes do nearly as well as the best.
    needed = math.log(2 / error)
    lead = (growth * (pairs + more_pairs) - needed) / spread
    return normal_cdf(float(lead.max()))


def simulated_wins(
    noise: Floats, shift: float, drop: float, cases: int, rounds: int, error: float
) -> float:
    """Return how often a bet is won within so many rounds, on differences of these sizes.

    Each gets a random sign. A share `shift` of them is then replaced by a gain of 1.
    """
    random = np.random.default_rng(0)
    logs = np.zeros((_SIMULATIONS, len(_STAKES)))
    won = np.zeros(_SIMULATIONS, bool)
    pool = np.concatenate([noise, -noise])
    for _ in range(rounds):
        differences = random.choice(pool, _SIMULATIONS * cases)
        differences[random.random(len(differences)) < shift] = 1
        factors = Bet(differences, np.ones(len(differences)), drop).log_factors()
        logs += factors.reshape(_SIMULATIONS, cases, -1).sum(axis=1)
        won |= _log_mean(logs) >= -math.log(error)
    return float(won.mean())


def smallest_caught(noise: Floats, cases: int, rounds: int, error: float) -> float | None:
    """Return the smallest drop, in whole points, that so many rounds show 80% of the time."""

    def is_caught(points: int) -> bool:
        return simulated_wins(noise, points / 100, 0, cases, rounds, error) >= POWER

    drops = range(1, 101)
    index = bisect_left(drops, True, key=is_caught)
    return drops[index] / 100 if index < len(drops) else None

"""The permutation test within cases: how often do shuffled labels give as large a difference?

It suits trials that share no seed, since no repeat of one arm then belongs with one of the other.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from skilleval.stats.signflip import TINY, Floats

# These are the scores of one case in the arm, and in its baseline.
CaseScores = tuple[Sequence[float], Sequence[float]]

# Past these limits, an exact p-value would be too slow.
_MOST_SPLITS = 5000
_MOST_SUMS = 200_000
_SMALLEST_P = 1e-300
_DECIMALS = 11


class _Distribution(Struct, frozen=True):
    values: Floats
    chances: Floats


def total_difference(cases: Sequence[CaseScores]) -> float:
    """Return the sum over the cases of the arm's mean less the baseline's."""
    return math.fsum(float(np.mean(ours) - np.mean(theirs)) for ours, theirs in cases)


def p_two_sided(cases: Sequence[CaseScores], draws: int = 10_000, seed: int = 0) -> float:
    """Return the p-value of the total difference, in whichever direction it lies."""
    observed = total_difference(cases)
    if abs(observed) <= TINY:
        return 1.0
    if observed > 0:
        cases = [(theirs, ours) for ours, theirs in cases]
    return min(1.0, 2 * p_lower(cases, draws, seed))


def p_lower(cases: Sequence[CaseScores], draws: int = 10_000, seed: int = 0) -> float:
    """Return the one-sided p-value that the arm scores lower than its baseline."""
    limit = total_difference(cases) + 100 * TINY
    varied = [case for case in cases if np.ptp([*case[0], *case[1]]) > TINY]
    if exact := _exact_distribution(varied):
        return max(float(exact.chances[exact.values <= limit].sum()), _SMALLEST_P)
    random = np.random.default_rng(seed)
    totals = np.zeros(draws)
    for case in varied:
        totals += _shuffled_differences(case, draws, random)
    return (1 + int(np.count_nonzero(totals <= limit))) / (1 + draws)


def _exact_distribution(cases: Sequence[CaseScores]) -> _Distribution | None:
    """Return the distribution of the total difference, unless it has too many values."""
    total = _Distribution(np.zeros(1), np.ones(1))
    for case in cases:
        differences = _every_difference(case)
        if differences is None:
            return None
        one = _merged(differences, np.full(len(differences), 1 / len(differences)))
        if len(total.values) * len(one.values) > _MOST_SUMS:
            return None
        sums = np.add.outer(total.values, one.values).ravel()
        total = _merged(sums, np.outer(total.chances, one.chances).ravel())
    return total


def _merged(values: Floats, chances: Floats) -> _Distribution:
    """Join the values that differ only by rounding."""
    order = np.argsort(values)
    values = values[order]
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > 10.0**-_DECIMALS)
    return _Distribution(values[starts], np.add.reduceat(chances[order], starts))


def _every_difference(case: CaseScores) -> Floats | None:
    """Return the difference of means for each way to label the scores, if there are few ways."""
    ours, theirs = case
    scores = np.array([*ours, *theirs])
    if math.comb(len(scores), len(ours)) > _MOST_SPLITS:
        return None
    return _differences(scores[_splits(len(scores), len(ours))], scores)


@cache
def _splits(scores: int, chosen: int) -> NDArray[np.intp]:
    return np.array(list(combinations(range(scores), chosen)))


def _shuffled_differences(case: CaseScores, draws: int, random: "np.random.Generator") -> Floats:
    every = _every_difference(case)
    if every is not None:
        return random.choice(every, draws)
    ours, theirs = case
    scores = np.array([*ours, *theirs])
    shuffled = random.permuted(np.tile(scores, (draws, 1)), axis=1)
    return _differences(shuffled[:, : len(ours)], scores)


def _differences(chosen: Floats, scores: Floats) -> Floats:
    """Return the mean of each row of chosen scores, less the mean of the scores that it leaves."""
    size = chosen.shape[1]
    sums: Floats = chosen.sum(axis=1)
    differences: Floats = sums / size - (float(scores.sum()) - sums) / (len(scores) - size)
    return differences

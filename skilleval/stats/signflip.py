"""The sign-flip test: how often do random signs give paired differences as large a total?"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Differences below this are rounding noise.
TINY = 1e-9
_FEWEST_DRAWS = 10_000
_MOST_DRAWS = 2_000_000
_SMALLEST_P = 1e-300
# Past these limits, an exact p-value would be too slow.
_MOST_TO_ENUMERATE = 30
_MOST_LATTICE_WORK = 20_000_000
_MOST_LATTICE_STEPS = 10_000
_LARGEST_DENOMINATOR = 1000


def draws_for(threshold: float) -> int:
    """Return enough draws that a p-value at `threshold` rests on about 100 of them."""
    return int(min(_MOST_DRAWS, max(_FEWEST_DRAWS, 100 / threshold)))


def sign_flip(differences: Floats, draws: int = _FEWEST_DRAWS, seed: int = 0) -> float:
    """Return the two-sided p-value: exact where that is feasible, and else by Monte Carlo."""
    sizes = np.sort(np.abs(differences[np.abs(differences) > TINY]))
    observed = abs(math.fsum(differences))
    if observed <= TINY:
        return 1.0
    # The flipped total is at least the observed one if the sizes made negative sum to this or less.
    limit = (math.fsum(sizes) - observed) / 2 + TINY
    share = _share_on_lattice(sizes, limit)
    if share is None and len(sizes) <= _MOST_TO_ENUMERATE:
        share = _share_by_enumeration(sizes, limit)
    if share is not None:
        return min(1.0, max(2 * share, _SMALLEST_P))
    totals = random_subset_sums(sizes[:, None], draws, seed)[:, 0]
    extreme = np.count_nonzero(np.minimum(totals, sizes.sum() - totals) <= limit)
    return (1 + int(extreme)) / (1 + draws)


def subset_sums(values: Floats) -> Floats:
    """Return the sum of every subset of the values, or of the rows of a table."""
    sums = np.zeros((1, *values.shape[1:]))
    for value in values:
        sums = np.concatenate([sums, sums + value])
    return sums


def random_subset_sums(rows: Floats, draws: int, seed: int) -> Floats:
    """Return the column sums of random subsets of the rows."""
    random = np.random.default_rng(seed)
    sums = np.zeros((draws, rows.shape[1]))
    # One random byte picks a subset of eight rows.
    for start in range(0, len(rows), 8):
        table = subset_sums(rows[start : start + 8])
        picks = np.frombuffer(random.bytes(draws), np.uint8)
        sums += table.take(picks, axis=0, mode="wrap")
    return sums


def _share_by_enumeration(sizes: Floats, limit: float) -> float:
    """Return the share of subsets that sum to `limit` or less, by pairing those of two halves."""
    first_half = subset_sums(sizes[::2])
    second_half = np.sort(subset_sums(sizes[1::2]))
    subsets = np.searchsorted(second_half, limit - first_half, "right").sum()
    return float(subsets / 2.0 ** len(sizes))


def _share_on_lattice(sizes: Floats, limit: float) -> float | None:
    """Return the share of subsets that sum to `limit` or less, if all sizes share one step.

    Pass/fail scores over a few repeats always do, whatever the number of cases.
    """
    steps = _steps_in_one(sizes)
    if steps is None:
        return None
    top = int(limit * steps)
    if top * len(sizes) > _MOST_LATTICE_WORK:
        return None
    # chances[n] is the chance that a random subset of the sizes so far sums to n steps.
    chances = np.zeros(top + 1)
    chances[0] = 1
    for size in np.rint(sizes * steps).astype(int):
        if size <= top:
            chances[size:] += chances[:-size].copy()
        chances /= 2
    return float(chances.sum())


def _steps_in_one(sizes: Floats) -> int | None:
    """Return the sizes' common denominator, if they have a small one."""
    steps = 1
    for size in sorted(set(sizes.round(12).tolist())):
        denominator = Fraction(size).limit_denominator(_LARGEST_DENOMINATOR).denominator
        steps = math.lcm(steps, denominator)
        if steps > _MOST_LATTICE_STEPS or abs(size * steps - round(size * steps)) > TINY:
            return None
    return steps

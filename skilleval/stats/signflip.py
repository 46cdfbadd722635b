"""The sign-flip test on paired differences."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Differences below this are rounding noise.
TINY = 1e-9
_ENUMERATE = 30
_LATTICE_WORK = 20_000_000


def draws_for(threshold: float) -> int:
    """Enough that a p-value at `threshold` rests on about 100 draws."""
    return int(min(2_000_000, max(10_000, 100 / threshold)))


def sign_flip(differences: Floats, draws: int = 10_000, seed: int = 0) -> float:
    """The two-sided p-value: exact where feasible, else Monte Carlo."""
    sizes = np.sort(np.abs(differences[np.abs(differences) > TINY]))
    observed = abs(math.fsum(differences))
    if observed <= TINY:
        return 1.0
    # The flipped total is at least the observed one where the sizes made negative sum to this.
    most = (math.fsum(sizes) - observed) / 2 + TINY
    share = _on_lattice(sizes, most)
    if share is None and len(sizes) <= _ENUMERATE:
        left, right = subset_sums(sizes[::2]), np.sort(subset_sums(sizes[1::2]))
        share = np.searchsorted(right, most - left, "right").sum() / 2.0 ** len(sizes)
    if share is not None:
        return min(1.0, max(2 * float(share), 1e-300))
    totals = random_subset_sums(sizes[:, None], draws, seed)[:, 0]
    extreme = np.count_nonzero(np.minimum(totals, sizes.sum() - totals) <= most)
    return (1 + int(extreme)) / (1 + draws)


def subset_sums(values: Floats) -> Floats:
    sums = np.zeros((1, *values.shape[1:]))
    for value in values:
        sums = np.concatenate([sums, sums + value])
    return sums


def random_subset_sums(rows: Floats, draws: int, seed: int) -> Floats:
    """Column sums over random subsets of the rows. One random byte picks among eight rows."""
    random, sums = np.random.default_rng(seed), np.zeros((draws, rows.shape[1]))
    for start in range(0, len(rows), 8):
        table = subset_sums(rows[start : start + 8])
        sums += table.take(np.frombuffer(random.bytes(draws), np.uint8), axis=0, mode="wrap")
    return sums


def _on_lattice(sizes: Floats, most: float) -> float | None:
    """The share of subsets that sum to `most` or less, if all sizes are multiples of one step.

    Pass/fail scores over a few repeats always are, whatever the number of cases.
    """
    steps = 1
    for size in np.unique(sizes.round(12)):
        steps = math.lcm(steps, Fraction(size).limit_denominator(1000).denominator)
        if steps > 10_000 or abs(size * steps - round(size * steps)) > TINY:
            return None
    top = int(most * steps)
    if top * len(sizes) > _LATTICE_WORK:
        return None
    chances = np.zeros(top + 1)
    chances[0] = 1
    for size in np.rint(sizes * steps).astype(int):
        if size <= top:
            chances[size:] += chances[:-size].copy()
        chances /= 2
    return float(chances.sum())

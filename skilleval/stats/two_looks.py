"""The sign-flip test for a run that could have stopped after its first repeat."""

import numpy as np

from skilleval.stats.signflip import TINY, Floats, random_subset_sums, subset_sums

# The first look spends this share of the risk of a false verdict: 0.035 of 0.05.
FIRST_SHARE = 0.7
# Up to this many cases, every choice of signs is listed. With more, they are drawn at random.
_MOST_TO_ENUMERATE = 14
_DRAWS = 20_000


def p_after_two_looks(first: Floats, final: Floats, seed: int = 0) -> float:
    """Return the p-value of the final differences, allowing for the look at the first ones.

    Flipping a case's sign flips it at both looks. A choice of signs counts against the run if its
    final total is at least the observed one, or if it would have stopped at the first look. Which
    would have stopped depends on the level, so the p-value is the lowest level from which on the
    share of such choices stays within the level.
    """
    first_totals, final_totals = _flipped_totals(np.column_stack([first, final]), seed).T
    choices = len(final_totals)
    as_large = final_totals >= abs(final.sum()) - TINY
    smaller_firsts = np.searchsorted(np.sort(first_totals), first_totals[~as_large] - TINY)
    first_ps = np.sort(1 - smaller_firsts / choices)
    # Each of the other choices starts to count at the level at which it would have stopped.
    levels = first_ps / FIRST_SHARE
    counted = np.count_nonzero(as_large)
    shares = (counted + np.arange(1, len(levels) + 1)) / choices
    return float(max(counted / choices, shares[shares > levels].max(initial=0.0)))


def _flipped_totals(differences: Floats, seed: int) -> Floats:
    """Return the size of each column's total, for choices of signs that include the real one."""
    if len(differences) <= _MOST_TO_ENUMERATE:
        flipped = subset_sums(differences)
    else:
        flipped = random_subset_sums(differences, _DRAWS, seed)
        flipped[0] = 0
    sizes: Floats = np.abs(differences.sum(axis=0) - 2 * flipped)
    return sizes

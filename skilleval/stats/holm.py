"""Holm's correction. statsmodels has one, but takes seconds to import."""

from collections.abc import Sequence


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values, in the same order, corrected for being tested together."""
    tests = len(p_values)
    smallest_first = sorted(range(tests), key=lambda index: p_values[index])
    adjusted = [0.0] * tests
    highest = 0.0
    for rank, index in enumerate(smallest_first):
        highest = max(highest, (tests - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted

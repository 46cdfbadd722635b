"""Correct p-values for being tested together. statsmodels can, but takes seconds to import."""

from collections.abc import Sequence


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values, in the same order, with Holm's correction."""
    tests = len(p_values)
    smallest_first = sorted(range(tests), key=lambda index: p_values[index])
    adjusted = [0.0] * tests
    highest = 0.0
    for rank, index in enumerate(smallest_first):
        highest = max(highest, (tests - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def hochberg(p_values: Sequence[float]) -> list[float]:
    """Return the p-values with Hochberg's correction, which holds for tests that share an arm."""
    largest_first = sorted(range(len(p_values)), key=lambda index: -p_values[index])
    adjusted = [0.0] * len(p_values)
    lowest = 1.0
    for rank, index in enumerate(largest_first, 1):
        lowest = min(lowest, rank * p_values[index])
        adjusted[index] = lowest
    return adjusted

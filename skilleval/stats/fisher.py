"""Fisher's exact test. scipy.stats has one, but takes seconds to import."""

from math import comb


def fisher_fewer(passes: int, trials: int, other_passes: int, other_trials: int) -> float:
    """Return the one-sided p-value that the first arm passes less often than the other."""
    total = passes + other_passes
    ways = sum(comb(trials, n) * comb(other_trials, total - n) for n in range(passes + 1))
    return ways / comb(trials + other_trials, total)

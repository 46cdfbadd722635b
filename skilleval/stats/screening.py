"""Design a screen of many factors at once, in which each trial drops about half of them."""

import math
from itertools import count, product

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]

# Up to this many factors, a design lists every way to drop some.
_MOST_TO_ENUMERATE = 3
_SMALLEST_PRIME = 11


def rows_for(factors: int) -> int:
    """Return the number of rows in a design for so many factors."""
    if factors <= _MOST_TO_ENUMERATE:
        return int(2**factors)
    # Paley's construction needs a prime that is 1 less than a multiple of 4.
    candidates = count(_SMALLEST_PRIME, 4)
    return 1 + next(number for number in candidates if number >= factors and _is_prime(number))


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, math.isqrt(number) + 1))


def random_design(factors: int, random: np.random.Generator) -> Bools:
    """Return a Plackett-Burman design, whose rows say which factors each trial drops.

    Any two columns agree in half of the rows, so one factor's effect is not taken for another's.
    """
    if factors <= _MOST_TO_ENUMERATE:
        return np.array(list(product([False, True], repeat=factors)))
    prime = rows_for(factors) - 1
    squares = {number * number % prime for number in range(prime)}
    first = np.array([number in squares for number in range(prime)])
    rows = [np.roll(first, shift) for shift in range(prime)]
    design = np.array([*rows, np.zeros(prime, bool)])
    columns = random.permutation(prime)[:factors]
    flips = random.random(factors) < 0.5
    flipped: Bools = design[:, columns] ^ flips
    return flipped

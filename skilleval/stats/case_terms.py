"""Find, in the trials of a screen, the factors that particular cases depend on.

A section of a skill usually matters much to a few cases, and not at all to the others. An average
over all cases would bury that in noise.
"""

import math
from itertools import combinations

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from skilleval.stats.screening import Bools
from skilleval.stats.signflip import TINY, Floats

# A term is one factor, or several that cause a loss only when all of them are dropped.
Term = tuple[int, ...]
Numbers = NDArray[np.intp]

# Evidence is the square of a loss in standard errors. A case needs at least this much.
_LEAST_IN_A_CASE = 4.0
# A new cause needs this much more, from all its cases together.
_LEAST_FOR_A_CAUSE = 10.0
_LEAST_VARIANCE = 1e-4
# With more factors, a screen has too few trials that drop all of any three.
_MOST_FACTORS_FOR_TRIPLES = 3


def indicator(term: Term, dropped: Bools) -> Floats:
    """Return 1 for each trial that drops the whole term, and 0 for the others."""
    column: Floats = dropped[:, term].all(axis=1).astype(float)
    return column


class _Cause(Struct, frozen=True):
    """One way in which a case can lose."""

    # This is 1 for each trial that would lose.
    column: Floats
    # These terms together can express it.
    terms: tuple[Term, ...]


class _Case:
    """One case's scores and the causes' columns, less what the causes chosen so far explain."""

    def __init__(self, columns: Floats, scores: Floats) -> None:
        self._columns = columns - columns.mean(axis=0)
        self._residuals = scores - scores.mean()
        self.freedom = len(scores) - 1

    @property
    def squares(self) -> float:
        return float(self._residuals @ self._residuals)

    def evidence(self, variance: float) -> Floats:
        """Return the evidence for each cause. A noisy case needs a larger one."""
        if self.freedom < 2:
            return np.zeros(self._columns.shape[1])
        falls = np.maximum(-self._residuals @ self._columns, 0)
        explained = falls**2 / np.maximum((self._columns**2).sum(axis=0), TINY)
        own_variance = (self.squares - explained) / (self.freedom - 1)
        evidence: Floats = explained / np.maximum(own_variance, variance)
        return evidence

    def explain_by(self, cause: int) -> None:
        unit = self._columns[:, cause] / np.linalg.norm(self._columns[:, cause])
        self._residuals = self._residuals - unit * (unit @ self._residuals)
        self._columns = self._columns - np.outer(unit, unit @ self._columns)
        self.freedom -= 1


def case_terms(dropped: Bools, scores: Floats, cases: Numbers) -> list[tuple[int, Term]]:
    """Return pairs of a case and a term without which it loses, by forward selection."""
    causes = _causes(dropped)
    columns = np.column_stack([cause.column for cause in causes])
    fits = [_Case(columns[cases == n], scores[cases == n]) for n in range(cases.max() + 1)]
    least_in_a_case = max(_LEAST_IN_A_CASE, 2 * math.log(len(fits)))
    needed = np.full(len(causes), _LEAST_FOR_A_CAUSE)
    found: set[tuple[int, Term]] = set()
    while True:
        variance = sum(fit.squares for fit in fits) / max(1, sum(fit.freedom for fit in fits))
        evidence = np.array([fit.evidence(max(variance, _LEAST_VARIANCE)) for fit in fits])
        excess = np.maximum(evidence - least_in_a_case, 0)
        leads = excess.sum(axis=0) - needed
        best = int(leads.argmax())
        if leads[best] <= 0:
            return sorted(found)
        needed[best] = 0
        for case in np.flatnonzero(excess[:, best]):
            fits[case].explain_by(best)
            found |= {(int(case), term) for term in causes[best].terms}


def _causes(dropped: Bools) -> list[_Cause]:
    """List the causes: a factor, factors that cover for each other, or two that are both needed."""
    factors = range(dropped.shape[1])
    sizes = (1, 2, 3) if len(factors) <= _MOST_FACTORS_FOR_TRIPLES else (1, 2)
    terms = [term for size in sizes for term in combinations(factors, size)]
    causes = [_Cause(indicator(term, dropped), (term,)) for term in terms]
    for first, second in combinations(factors, 2):
        either = (dropped[:, first] | dropped[:, second]).astype(float)
        causes.append(_Cause(either, ((first,), (second,), (first, second))))
    return causes

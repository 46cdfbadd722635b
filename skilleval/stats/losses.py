"""Predict, from the trials of a screen, what each case loses when some factors are dropped.

A screen only proposes what could go. It gives no verdict, so none of its rules has an error rate.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from skilleval.stats.case_terms import Numbers, Term, case_terms, indicator
from skilleval.stats.screening import Bools
from skilleval.stats.signflip import TINY, Floats

# These are in standard errors.
_WITHIN_NOISE = 1.5
_ACTIVE = 2.0
_CLEAR = 3.0
# One case must lose this much without a factor to be said to depend on it.
_LEAST_LOSS_IN_ONE_CASE = 0.2
# A smaller change in a score is within what the model of the losses gets wrong.
_LEAST_CHANGE = 0.02
# No trial is taken to vary less than this.
_LEAST_VARIANCE = 0.05
# The search for factors that act together is kept this small.
_MOST_INTERACTIONS = 12
_MOST_ACTIVE = 8
# A trim must be confirmed within the margin, so one step and all steps may use these shares of it.
_STEP_SHARE = 0.4
_TOTAL_SHARE = 0.5


class Effects(Struct, frozen=True):
    """What the trials of a screen suggest about dropping factors."""

    terms: Sequence[Term]
    # Each case (a row) loses this much when all of a term's factors (a column) are dropped.
    losses: Floats
    # This is the standard error of one factor's loss, averaged over the cases.
    error: float

    def _by_case(self, dropped: Collection[int]) -> Floats:
        applies = [all(factor in dropped for factor in term) for term in self.terms]
        losses: Floats = self.losses[:, applies].sum(axis=1)
        return losses

    def _steps(self, factor: int, dropped: Collection[int]) -> Floats:
        return self._by_case([*dropped, factor]) - self._by_case(dropped)

    def step_loss(self, factor: int, dropped: Collection[int] = ()) -> float:
        """Predict how much further the score falls when one more factor is dropped."""
        return float(self._steps(factor, dropped).mean())

    def depending_cases(self, factor: int, dropped: Collection[int] = ()) -> list[int]:
        """Return the cases that clearly lose when one more factor is dropped."""
        least = max(_LEAST_LOSS_IN_ONE_CASE, _ACTIVE * self.error) - TINY
        return [int(case) for case in np.flatnonzero(self._steps(factor, dropped) > least)]

    def moved_cases(self, factor: int, dropped: Collection[int] = ()) -> list[int]:
        """Return the cases that one more factor is seen to change, alone or together."""
        if clear := self.depending_cases(factor, dropped):
            return clear
        steps = self._steps(factor, dropped)
        if abs(steps.mean()) <= max(_LEAST_CHANGE, _CLEAR * self.error):
            return []
        return [int(case) for case in np.flatnonzero(steps * np.sign(steps.mean()) > _LEAST_CHANGE)]

    def looks_safe(self, factor: int, dropped: Collection[int], margin: float) -> bool:
        """Tell whether one more factor could go. A loss within the noise does not count."""
        if self.depending_cases(factor, dropped):
            return False
        # One wrong removal fails the whole trim, so noise excuses no more than the margin.
        noise = min(_WITHIN_NOISE * self.error, margin)
        if self.step_loss(factor, dropped) > max(_STEP_SHARE * margin, noise) + TINY:
            return False
        total = float(self._by_case([*dropped, factor]).mean())
        total_noise = noise * math.sqrt(len(dropped) + 1)
        return total <= max(_TOTAL_SHARE * margin, total_noise) + TINY


class _Fit(Struct, frozen=True):
    """The losses that all cases share come first, and then those of single cases."""

    losses: Floats
    errors: Floats
    # This is the score that the fit expects of each trial.
    expected: Floats

    def strength(self, term: int) -> float:
        """Return the size of a term's loss, in standard errors."""
        return abs(float(self.losses[term])) / max(float(self.errors[term]), 1e-6)


def effects_of(dropped: Bools, scores: Floats, cases: Numbers) -> Effects:
    """Fit the losses. Each row of the arguments is one trial, and the cases are numbered from 0.

    Two sections that cover for each other show as a loss that only both together bring.
    """
    factors = range(dropped.shape[1])
    own = case_terms(dropped, scores, cases)
    own_columns = [indicator(term, dropped) * (cases == case) for case, term in own]

    weights = np.ones(len(scores))

    def fitted(terms: Sequence[Term]) -> _Fit:
        shared_columns = [indicator(term, dropped) for term in terms]
        return _fit([*shared_columns, *own_columns], scores, cases, weights)

    terms: list[Term] = [(factor,) for factor in factors]
    terms += sorted({term for _, term in own} - set(terms))
    fit = fitted(terms)
    active: set[int] = set()
    for _ in range(_MOST_INTERACTIONS):
        active |= {factor for factor in factors if fit.strength(factor) >= _ACTIVE}
        strongest = sorted(active, key=fit.strength)[-_MOST_ACTIVE:]
        fits = {term: fitted([*terms, term]) for term in _longer_terms(terms, strongest)}
        strengths = {term: each.strength(len(terms)) for term, each in fits.items()}
        if max(strengths.values(), default=0) < _CLEAR:
            break
        terms.append(max(strengths, key=strengths.__getitem__))
        fit = fits[terms[-1]]

    weights = _weights_for(fit.expected)
    fit = fitted(terms)
    losses = np.tile(fit.losses[: len(terms)], (cases.max() + 1, 1))
    for (case, term), loss in zip(own, fit.losses[len(terms) :], strict=True):
        losses[case, terms.index(term)] += loss
    return Effects(terms, losses, float(np.median(fit.errors[: len(factors)])))


def _longer_terms(terms: Sequence[Term], active: Collection[int]) -> list[Term]:
    """List the new terms that add one active factor to a term of active factors."""
    stems = [term for term in terms if all(factor in active for factor in term)]
    longer = {tuple(sorted({*term, factor})) for term in stems for factor in active}
    return sorted(longer - set(terms))


def _fit(columns: Sequence[Floats], scores: Floats, cases: Numbers, weights: Floats) -> _Fit:
    """Fit by weighted least squares, with a level of its own for each case."""
    predictors = np.column_stack([_centred(column, cases, weights) for column in columns])
    outcomes = _centred(scores, cases, weights)
    weighted = predictors.T * weights
    inverse = np.linalg.pinv(weighted @ predictors, rcond=1e-10, hermitian=True)
    changes = inverse @ weighted @ outcomes
    residuals = outcomes - predictors @ changes
    freedom = max(1, len(scores) - len(columns) - int(cases.max()) - 1)
    variance = float(weights @ residuals**2) / freedom
    return _Fit(-changes, np.sqrt(variance * np.abs(np.diag(inverse))), scores - residuals)


def _centred(values: Floats, cases: Numbers, weights: Floats) -> Floats:
    means = np.bincount(cases, weights * values) / np.bincount(cases, weights)
    centred: Floats = values - means[cases]
    return centred


def _weights_for(expected: Floats) -> Floats:
    """Weigh trials by their precision. A score varies most where it is expected to be middling."""
    share = np.clip(expected, 0, 1)
    weights: Floats = 1 / (share * (1 - share) + _LEAST_VARIANCE)
    return weights

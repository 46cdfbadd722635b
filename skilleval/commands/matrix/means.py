"""Give the means of a table's rows and columns their intervals, and test its leading column."""

from collections.abc import Mapping, Sequence
from math import comb
from statistics import fmean

import numpy as np
from msgspec import Struct

from skilleval.analysis.report import Comparison
from skilleval.analysis.scores import Scores
from skilleval.commands.matrix.result import Cell, Domain, Interval
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.stats.interval import adjusted_t, interval
from skilleval.stats.signflip import Floats, draws_for, sign_flip

# This maps each unit (a case, or a group of cases) to its difference from the baseline.
_ByUnit = Mapping[str, float]
_ANY_CHANGE = (-100.0, 100.0)


class CellGains(Struct, frozen=True):
    """A cell's gain on each unit."""

    seen: _ByUnit
    # Here unscored trials are filled in against the skill.
    worst: _ByUnit
    # Here they are filled in to its favour.
    best: _ByUnit

    @classmethod
    def of(cls, scores: Scores, comparison: Comparison) -> "CellGains":
        def gains(fill: float | None) -> _ByUnit:
            paired = scores.paired(comparison.arm, comparison.baseline, fill=fill)
            return dict(zip(paired.units, paired.differences, strict=True))

        return cls(seen=gains(None), worst=gains(0.0), best=gains(1.0))


def in_points(difference: float) -> float:
    # Adding 0.0 turns -0.0 into 0.0.
    return round(100 * difference, 9) + 0.0


def interval_in_points(ends: Interval) -> Interval:
    low, high = ends
    return in_points(low), in_points(high)


def by_column(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    columns: dict[str, list[Cell]] = {}
    for cell in cells:
        columns.setdefault(cell.extractor, []).append(cell)
    return columns


def by_target(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    rows: dict[str, list[Cell]] = {}
    for cell in cells:
        rows.setdefault(cell.target, []).append(cell)
    return rows


def te_rows(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    """Return the cells that count toward each target's TE."""
    return by_target([cell for cell in cells if cell.in_te])


def with_tests(domain: Domain, gains: Mapping[Cell, CellGains], question: Question) -> Domain:
    """Add the intervals of the means, and whether the leading column helps and beats the others."""
    tests = _MeanTests(gains, question)
    columns = by_column(domain.cells)
    rows = te_rows(domain.cells)
    domain = replace(
        domain,
        ee_ci={name: tests.interval_of_mean(cells) for name, cells in columns.items()},
        te_ci={name: tests.interval_of_mean(cells) for name, cells in rows.items()},
    )
    if domain.best is None:
        return domain
    # The leader was picked for being highest, so it pays for every test that could have been made.
    leader = columns[domain.best]
    possible_pairs = comb(len(columns), 2)
    level_with = [
        name
        for name, cells in columns.items()
        if name != domain.best and not tests.beats(leader, cells, possible_pairs)
    ]
    helps = tests.helps(leader, len(columns))
    return replace(domain, best_helps=helps, level_with=tuple(level_with))


class _MeanTests:
    """Tests on rows and columns. Advice must hold on what was seen, and on its worst filling."""

    def __init__(self, gains: Mapping[Cell, CellGains], question: Question) -> None:
        self._gains = gains
        self._alpha = question.alpha
        self._seed = question.seed

    def interval_of_mean(self, cells: Sequence[Cell]) -> Interval:
        means = _mean_by_unit([self._gains[cell].seen for cell in cells])
        if not len(means):
            return _ANY_CHANGE
        p = self._corrected_p(means, tests=1)
        return interval_in_points(interval(means, p, self._alpha))

    def helps(self, column: Sequence[Cell], tests: int) -> bool:
        """Tell whether a column's mean is shown to be a gain, correcting for so many tests."""
        seen = _mean_by_unit([self._gains[cell].seen for cell in column])
        worst = _mean_by_unit([self._gains[cell].worst for cell in column])
        return self._is_above_zero(seen, tests) and self._is_above_zero(worst, tests)

    def beats(self, column: Sequence[Cell], other: Sequence[Cell], tests: int) -> bool:
        """Tell whether one column is shown to beat another, on the targets that both have."""
        shared_targets = {cell.target for cell in column} & {cell.target for cell in other}
        ours = [self._gains[cell] for cell in column if cell.target in shared_targets]
        theirs = [self._gains[cell] for cell in other if cell.target in shared_targets]
        seen = _lead([gains.seen for gains in ours], [gains.seen for gains in theirs])
        worst = _lead([gains.worst for gains in ours], [gains.best for gains in theirs])
        return self._is_above_zero(seen, tests) and self._is_above_zero(worst, tests)

    def _is_above_zero(self, differences: Floats, tests: int) -> bool:
        if differences.sum() <= 0 or self._corrected_p(differences, tests) > self._alpha:
            return False
        low, _ = adjusted_t(differences, self._alpha)
        return low > 0

    def _corrected_p(self, differences: Floats, tests: int) -> float:
        draws = draws_for(self._alpha / tests)
        return tests * sign_flip(differences, draws, self._seed)


def _lead(ours: Sequence[_ByUnit], theirs: Sequence[_ByUnit]) -> Floats:
    """Return how far some cells are ahead of others, on each unit that all of them have."""
    units = _shared_units([*ours, *theirs])
    return _means_on(units, ours) - _means_on(units, theirs)


def _mean_by_unit(cells: Sequence[_ByUnit]) -> Floats:
    """Average cells within each unit. They share cases and a baseline, so are not independent."""
    return _means_on(_shared_units(cells), cells)


def _shared_units(cells: Sequence[_ByUnit]) -> list[str]:
    return sorted(set.intersection(*(set(gains) for gains in cells)))


def _means_on(units: Sequence[str], cells: Sequence[_ByUnit]) -> Floats:
    return np.array([fmean(gains[unit] for gains in cells) for unit in units])

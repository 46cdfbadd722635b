"""Trials, arranged for pairing. Here repeats become cases, and cases become units."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from skilleval.core.inputs import STRATA, Case
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY, Floats

ALL_PASS = "every assertion"
# Repeat to value; None is unscored.
Repeats = dict[int, float | None]


def scored(repeats: Repeats, fill: float | None = None) -> list[float]:
    values = (fill if value is None else value for value in repeats.values())
    return [value for value in values if value is not None]


def passes(repeats: Repeats, bar: float = 1.0) -> tuple[int, int]:
    """How many repeats reached `bar`, of how many that were scored."""
    values = scored(repeats)
    return sum(value >= bar - TINY for value in values), len(values)


@dataclass(frozen=True)
class Paired:
    # One for each unit.
    arm: Floats
    baseline: Floats
    # One for each (case, repeat).
    by_repeat: Floats
    units: tuple[str, ...]

    @property
    def differences(self) -> Floats:
        return (self.arm - self.baseline).round(12)


class Scores:
    def __init__(self, cases: Iterable[Case], trials: Sequence[Trial]) -> None:
        # Sorted, so that no result depends on the order of rows or of arrival.
        self.cases = sorted(cases, key=lambda case: case.id)
        self._values: dict[tuple[str, str], dict[str, Repeats]] = defaultdict(dict)
        for trial in sorted(trials, key=lambda trial: (trial.case, trial.repeat, trial.arm)):
            for metric, value in (("score", trial.score), *trial.metrics.items()):
                self._values[trial.arm, metric].setdefault(trial.case, {})[trial.repeat] = value
        self.metrics = [*dict.fromkeys(name for _, name in self._values if name != "score")]
        self._add_assertions(trials)
        # For each arm, the (case, repeat) of its trials that have no whole answer.
        self._blank: dict[str, set[tuple[str, int]]] = defaultdict(set)
        for trial in trials:
            if trial.blank:
                self._blank[trial.arm].add((trial.case, trial.repeat))
        present = {case.stratum for case in self.cases}
        self.strata = [name for name in STRATA if name in present] + sorted(present - set(STRATA))

    def _add_assertions(self, trials: Sequence[Trial]) -> None:
        """They can be looked up like metrics, and are in no family of tests."""
        self._assertions: dict[str, dict[str, None]] = defaultdict(dict)
        unchecked = {case.id for case in self.cases if case.unchecked}
        for trial in trials:
            values = dict(trial.assertions)
            self._assertions[trial.case].update(dict.fromkeys(values))
            # With a check that we cannot run, nobody knows whether all pass.
            if (
                "assertions" in trial.metrics
                and trial.score is not None
                and trial.case not in unchecked
            ):
                values[ALL_PASS] = float(trial.metrics["assertions"] == 1)
            for name, value in values.items():
                self._values[trial.arm, name].setdefault(trial.case, {})[trial.repeat] = value

    def checks_of(self, case: str) -> list[str]:
        """What can pass or fail in a case: its metrics, with assertions one by one."""
        single = list(self._assertions.get(case, ()))
        return [name for name in self.metrics if not single or name != "assertions"] + single

    def of(self, arm: str, metric: str = "score") -> Mapping[str, Repeats]:
        return self._values.get((arm, metric), {})

    def mean(
        self, arm: str, metric: str = "score", repeat: int | None = None, fill: float | None = None
    ) -> float | None:
        units: dict[str, list[float]] = defaultdict(list)
        for case in self.cases:
            repeats = self.of(arm, metric).get(case.id, {})
            if values := scored(repeats if repeat is None else {0: repeats.get(repeat)}, fill):
                units[case.unit].append(fmean(values))
        return fmean(map(fmean, units.values())) if units else None

    def blank_pairs(self, arm: str, baseline: str) -> set[tuple[str, int]]:
        """Return each (case, repeat) in which neither arm gave a whole answer."""
        return self._blank[arm] & self._blank[baseline]

    def has_unscored(self, arm: str, baseline: str, metric: str) -> bool:
        """A blank pair counts too, and so does a case that only one of the arms has."""
        if self.blank_pairs(arm, baseline):
            return True
        ours, theirs = self.of(arm, metric), self.of(baseline, metric)
        rows = (*ours.values(), *theirs.values())
        return ours.keys() != theirs.keys() or any(None in row.values() for row in rows)

    def paired(
        self,
        arm: str,
        baseline: str,
        metric: str = "score",
        cases: Sequence[Case] | None = None,
        fill: float | None = None,
    ) -> Paired:
        """The arm's unscored trials get `fill`, if given, and the baseline's its opposite.

        A blank pair shows nothing, so it is filled as if both of its trials were unscored.
        """
        blank = set() if fill is None else self.blank_pairs(arm, baseline)
        opposite = None if fill is None else 1 - fill
        ours, theirs = self.of(arm, metric), self.of(baseline, metric)
        units: dict[str, list[tuple[float, float]]] = defaultdict(list)
        by_repeat = []
        for case in self.cases if cases is None else cases:
            left, right = ours.get(case.id, {}), theirs.get(case.id, {})
            left, right = left or dict.fromkeys(right), right or dict.fromkeys(left)
            if blank:
                left = _unscored_where_blank(left, case, blank)
                right = _unscored_where_blank(right, case, blank)
            if (a := scored(left, fill)) and (b := scored(right, opposite)):
                units[case.unit].append((fmean(a), fmean(b)))
            for repeat, value in left.items():
                if repeat in right:
                    x = fill if value is None else value
                    y = opposite if right[repeat] is None else right[repeat]
                    if x is not None and y is not None:
                        by_repeat.append(x - y)
        means = [[fmean(side) for side in zip(*rows, strict=True)] for rows in units.values()]
        table = np.array(means, float).reshape(-1, 2)
        return Paired(table[:, 0], table[:, 1], np.array(by_repeat, float), tuple(units))


def _unscored_where_blank(repeats: Repeats, case: Case, blank: set[tuple[str, int]]) -> Repeats:
    return {n: None if (case.id, n) in blank else value for n, value in repeats.items()}

"""Trials, arranged for pairing. Here repeats become cases, and cases become units."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from skilleval.core.inputs import STRATA, Case
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY, Floats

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

    @property
    def differences(self) -> Floats:
        return (self.arm - self.baseline).round(12)


class Scores:
    def __init__(self, cases: Iterable[Case], trials: Iterable[Trial]) -> None:
        # Sorted, so that no result depends on the order of rows or of arrival.
        self.cases = sorted(cases, key=lambda case: case.id)
        self._values: dict[tuple[str, str], dict[str, Repeats]] = defaultdict(dict)
        for trial in sorted(trials, key=lambda trial: (trial.case, trial.repeat, trial.arm)):
            for metric, value in (("score", trial.score), *trial.metrics.items()):
                self._values[trial.arm, metric].setdefault(trial.case, {})[trial.repeat] = value
        self.metrics = [*dict.fromkeys(name for _, name in self._values if name != "score")]
        present = {case.stratum for case in self.cases}
        self.strata = [name for name in STRATA if name in present] + sorted(present - set(STRATA))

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

    def has_unscored(self, arm: str, baseline: str, metric: str) -> bool:
        """A case that only one of the arms has counts too."""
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
        """The arm's unscored trials get `fill`, if given, and the baseline's its opposite."""
        opposite = None if fill is None else 1 - fill
        ours, theirs = self.of(arm, metric), self.of(baseline, metric)
        units: dict[str, list[tuple[float, float]]] = defaultdict(list)
        by_repeat = []
        for case in self.cases if cases is None else cases:
            left, right = ours.get(case.id, {}), theirs.get(case.id, {})
            left, right = left or dict.fromkeys(right), right or dict.fromkeys(left)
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
        return Paired(table[:, 0], table[:, 1], np.array(by_repeat, float))

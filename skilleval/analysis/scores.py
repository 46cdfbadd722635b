"""Arrange trials for pairing: repeats are averaged into cases, and cases into units.

A unit is what the statistics count once: a group of related cases, or else a single case.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from skilleval.core.inputs import STRATA, Case
from skilleval.core.trials import Trial
from skilleval.stats.permutation import CaseScores
from skilleval.stats.signflip import TINY, Floats

ALL_PASS = "every assertion"
# This maps the number of each repeat to its value, which is None if the trial is unscored.
Repeats = dict[int, float | None]


def scored(repeats: Repeats, fill: float | None = None) -> list[float]:
    """Return the repeats' values. Unscored ones get `fill`, or without it are left out."""
    if fill is None:
        return [value for value in repeats.values() if value is not None]
    return [fill if value is None else value for value in repeats.values()]


def passes(repeats: Repeats, bar: float = 1.0) -> tuple[int, int]:
    """Return how many repeats reached `bar`, and how many were scored."""
    values = scored(repeats)
    return sum(value >= bar - TINY for value in values), len(values)


class Paired(Struct, frozen=True):
    """The scores of two arms on the units that both have."""

    # These two hold one score for each unit.
    arm: Floats
    baseline: Floats
    # This holds one difference for each repeat of each case.
    by_repeat: Floats
    units: tuple[str, ...]
    # Each of `by_repeat` has a weight of at most 1, so that every unit counts the same.
    weights: Floats
    # This holds each case's scores in the two arms.
    by_case: tuple[CaseScores, ...]

    @property
    def differences(self) -> Floats:
        return (self.arm - self.baseline).round(12)


class Scores:
    """The values of a run's trials, by arm, metric, case and repeat."""

    def __init__(
        self, cases: Iterable[Case], trials: Sequence[Trial], is_seeded: bool = True
    ) -> None:
        """Without `is_seeded`, two trials of the same repeat have nothing more in common."""
        self.is_seeded = is_seeded and not all("seed" in trial.dropped for trial in trials)
        # Cases and trials are sorted, so that no result depends on the order of rows or arrival.
        self.cases = sorted(cases, key=lambda case: case.id)
        self._values: dict[tuple[str, str], dict[str, Repeats]] = defaultdict(dict)
        for trial in sorted(trials, key=lambda trial: (trial.case, trial.repeat, trial.arm)):
            for metric, value in (("score", trial.score), *trial.metrics.items()):
                self._values[trial.arm, metric].setdefault(trial.case, {})[trial.repeat] = value
        self.metrics = list(dict.fromkeys(name for _, name in self._values if name != "score"))
        self._add_assertions(trials)
        # This holds, for each arm, the (case, repeat) of its trials that have no whole answer.
        self._blank: dict[str, set[tuple[str, int]]] = defaultdict(set)
        # This holds the (arm, case) of each trial that did not end on an unmatched call.
        self._got_through: set[tuple[str, str]] = set()
        for trial in trials:
            if trial.blank:
                self._blank[trial.arm].add((trial.case, trial.repeat))
            if not trial.ended_unmatched:
                self._got_through.add((trial.arm, trial.case))
        present = {case.stratum for case in self.cases}
        self.strata = [name for name in STRATA if name in present] + sorted(present - set(STRATA))

    def _add_assertions(self, trials: Sequence[Trial]) -> None:
        """Let single assertions be looked up like metrics. They are in no family of tests."""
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
        """Name what can pass or fail in a case: its metrics, with assertions one by one."""
        assertions = list(self._assertions.get(case, ()))
        if not assertions:
            return list(self.metrics)
        return [name for name in self.metrics if name != "assertions"] + assertions

    def of(self, arm: str, metric: str = "score") -> Mapping[str, Repeats]:
        """Return an arm's values of one metric, by case."""
        return self._values.get((arm, metric), {})

    def has_repeats(self, arm: str) -> bool:
        return any(len(repeats) > 1 for repeats in self.of(arm).values())

    def mean(
        self, arm: str, metric: str = "score", repeat: int | None = None, fill: float | None = None
    ) -> float | None:
        """Return an arm's mean over units, in all repeats or in the one given."""
        by_case = self.of(arm, metric)
        units: dict[str, list[float]] = defaultdict(list)
        for case in self.cases:
            repeats = by_case.get(case.id, {})
            if repeat is not None:
                repeats = {repeat: repeats.get(repeat)}
            if values := scored(repeats, fill):
                units[case.unit].append(fmean(values))
        if not units:
            return None
        return fmean(fmean(case_means) for case_means in units.values())

    def blank_pairs(self, arm: str, baseline: str) -> set[tuple[str, int]]:
        """Return each (case, repeat) in which neither arm gave a whole answer."""
        return self._blank[arm] & self._blank[baseline]

    def always_ended_unmatched(self, arm: str, case: str) -> bool:
        """Tell whether, in every trial of a case, the last call of a mock matched no response."""
        return case in self.of(arm) and (arm, case) not in self._got_through

    def has_unscored(self, arm: str, baseline: str, metric: str) -> bool:
        """Tell whether a trial is unscored, a pair is blank, or a case is in only one arm."""
        if self.blank_pairs(arm, baseline):
            return True
        ours = self.of(arm, metric)
        theirs = self.of(baseline, metric)
        if ours.keys() != theirs.keys():
            return True
        return any(None in repeats.values() for repeats in (*ours.values(), *theirs.values()))

    def paired(
        self,
        arm: str,
        baseline: str,
        metric: str = "score",
        cases: Sequence[Case] | None = None,
        fill: float | None = None,
        first_repeat_only: bool = False,
    ) -> Paired:
        """Pair two arms. With `fill`, the arm's unscored trials get it, the baseline's 1 - fill.

        A blank pair shows nothing, so it is filled as if both of its trials were unscored.
        """
        if cases is None:
            cases = self.cases
        blank = set() if fill is None else self.blank_pairs(arm, baseline)
        opposite = None if fill is None else 1 - fill
        arm_values = self.of(arm, metric)
        baseline_values = self.of(baseline, metric)
        arm_means: dict[str, list[float]] = defaultdict(list)
        baseline_means: dict[str, list[float]] = defaultdict(list)
        by_repeat = []
        weights = []
        by_case = []
        unit_sizes = Counter(case.unit for case in cases)
        smallest_unit = min(unit_sizes.values(), default=1)
        for case in cases:
            ours = arm_values.get(case.id, {})
            theirs = baseline_values.get(case.id, {})
            if first_repeat_only:
                ours = _first_repeat(ours)
                theirs = _first_repeat(theirs)
            # A case that one arm lacks counts as unscored there.
            ours = ours or dict.fromkeys(theirs)
            theirs = theirs or dict.fromkeys(ours)
            if blank:
                ours = _unscored_where_blank(ours, case, blank)
                theirs = _unscored_where_blank(theirs, case, blank)
            our_scores = scored(ours, fill)
            their_scores = scored(theirs, opposite)
            if our_scores and their_scores:
                arm_means[case.unit].append(fmean(our_scores))
                baseline_means[case.unit].append(fmean(their_scores))
                by_case.append((our_scores, their_scores))
            differences = _differences(ours, theirs, fill, opposite)
            by_repeat += differences
            weights += [smallest_unit / unit_sizes[case.unit]] * len(differences)
        return Paired(
            arm=_unit_means(arm_means),
            baseline=_unit_means(baseline_means),
            by_repeat=np.array(by_repeat, float),
            units=tuple(arm_means),
            weights=np.array(weights, float),
            by_case=tuple(by_case),
        )


def _first_repeat(repeats: Repeats) -> Repeats:
    return {0: repeats[0]} if 0 in repeats else {}


def _unscored_where_blank(repeats: Repeats, case: Case, blank: set[tuple[str, int]]) -> Repeats:
    return {
        repeat: None if (case.id, repeat) in blank else value for repeat, value in repeats.items()
    }


def _differences(
    ours: Repeats, theirs: Repeats, our_fill: float | None, their_fill: float | None
) -> list[float]:
    """Return the difference in each repeat for which both sides have a value or a fill."""
    differences = []
    for repeat in ours:
        if repeat not in theirs:
            continue
        our_value = our_fill if ours[repeat] is None else ours[repeat]
        their_value = their_fill if theirs[repeat] is None else theirs[repeat]
        if our_value is not None and their_value is not None:
            differences.append(our_value - their_value)
    return differences


def _unit_means(case_means: Mapping[str, Sequence[float]]) -> Floats:
    return np.array([fmean(means) for means in case_means.values()], float)

"""Gather the checks that a case failed, over all of its repeats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from msgspec import Struct

from skilleval.commands.show.result import ShownCase
from skilleval.core.trials import Score, Trial
from skilleval.stats.signflip import TINY


class Mark(Struct, frozen=True):
    """What one trial got on one check."""

    arm: str
    repeat: int
    value: float
    evidence: str

    @property
    def passed(self) -> bool:
        return self.value >= 1 - TINY


@dataclass
class Check:
    """An assertion, a criterion of a rubric, or a metric that has neither."""

    text: str
    marks: list[Mark] = field(default_factory=list)

    def marks_of(self, arm: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.arm == arm]

    def mean_of(self, arm: str) -> float:
        marks = self.marks_of(arm)
        return fmean(mark.value for mark in marks) if marks else 0.0

    def failure(self, arms: Sequence[str], repeat: int) -> Mark | None:
        """Return a failure of the first arm that has one, from `repeat` if it failed there."""
        for arm in arms:
            failed = [mark for mark in self.marks_of(arm) if not mark.passed]
            if failed:
                return next((mark for mark in failed if mark.repeat == repeat), failed[0])
        return None


def checks_of(shown: ShownCase) -> list[Check]:
    """Return the checks of the main arms. Those that the skill broke come first."""
    arms = shown.main_arms
    checks: dict[tuple[str, int], Check] = {}
    for arm in arms:
        for trial in shown.trials_of(arm):
            for metric, score in _scores(shown, trial).items():
                for number, text, value, evidence in _parts(metric, score):
                    check = checks.setdefault((metric, number), Check(text))
                    check.marks.append(Mark(arm, trial.repeat, value, evidence))

    def order(check: Check) -> tuple[bool, float, float]:
        always_passes = all(mark.passed for mark in check.marks_of(arms[0]))
        mean = check.mean_of(arms[0])
        return always_passes, mean - check.mean_of(arms[-1]), mean

    return sorted(checks.values(), key=order)


def _scores(shown: ShownCase, trial: Trial) -> Mapping[str, Score]:
    if evidence := shown.read(trial):
        return evidence.scores
    # A trial that another harness made has values, and no evidence for them.
    return {metric: Score(value) for metric, value in trial.metrics.items()}


def _parts(metric: str, score: Score) -> Iterator[tuple[int, str, float, str]]:
    """Yield the number, text, value and evidence of each check that a metric made."""
    if score.value is not None and (score.evidence or not score.grades):
        yield 0, metric, score.value, score.evidence
    for number, grade in enumerate(score.grades, 1):
        yield number, grade.text, grade.value, grade.evidence

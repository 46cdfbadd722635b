"""Count the checks and the cases of a suite that cannot be run, and say so in words."""

from collections.abc import Iterable

from msgspec import Struct

from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.text import count


class LeftOut(Struct, frozen=True):
    """The part of a suite that a verdict does not cover."""

    # So many checks of the cases that ran were left out, and so many were run.
    checks: int
    checks_run: int
    # So many cases were left out whole, and so many were run.
    cases: int
    cases_run: int

    @property
    def sentence(self) -> str:
        parts = []
        if self.cases:
            parts.append(f"{self.cases:,} of {count(self.cases + self.cases_run, 'case')}")
        if self.checks:
            checks = f"{self.checks:,} of {count(self.checks + self.checks_run, 'check')}"
            parts.append(f"{checks} in the other cases" if self.cases else checks)
        return f"This result leaves out {' and '.join(parts)}, which could not be run."


def left_out_of(suite: Suite) -> LeftOut | None:
    """Return what a run of these cases leaves out, or None if it covers the suite as written."""
    checks = checks_left_out(suite)
    if not checks and not suite.skipped:
        return None
    checks_run = sum(checks_in(suite.metrics_of(case)) for case in suite.cases)
    return LeftOut(checks, checks_run, suite.skipped, len(suite.cases))


def cases_with_no_check(suite: Suite) -> list[Case]:
    """Return the cases that were meant to be scored, and that have no check which can be run.

    One that only says whether the skill should be loaded has lost nothing.
    """
    unscored = [case for case in suite.cases if not suite.metrics_of(case)]
    return [case for case in unscored if case.unchecked or case.should_trigger is None]


def checks_left_out(suite: Suite) -> int:
    return sum(len(case.unchecked) for case in suite.cases)


def checks_in(metrics: Iterable[MetricSpec]) -> int:
    """Count each assertion, each criterion that a rubric lists, and each other metric."""
    total = 0
    for spec in metrics:
        if spec.type == "assertions":
            total += len(spec.options["items"])
        elif spec.type == "rubric" and "criteria" in spec.options:
            total += len(spec.options["criteria"])
        else:
            total += 1
    return total

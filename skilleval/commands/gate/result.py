"""What `gate` decides."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skilleval.analysis.coverage import Coverage
from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.analysis.suspects import Suspect
from skilleval.core.errors import Notice

GateStatus = Literal["pass", "fail", "inconclusive"]
Claim = Literal["on this suite", "in general"]


class Proposed(Struct, frozen=True):
    """Both versions, on the cases that a change added to its suite or edited there."""

    # "fail" fails the gate, and "not run" keeps it from passing. "no drop" earns nothing.
    status: Literal["fail", "no drop", "not run"]
    cases: int
    reasons: tuple[str, ...] = ()
    before: float | None = None
    after: float | None = None
    run: str | None = None


class FailedCheck(Struct, frozen=True):
    """An assertion or a metric on which the new version did worse in one case."""

    case: str
    # This is the case's name, or the start of its input if its id is only a number.
    case_name: str
    metric: str
    # This is the assertion as the suite words it, or else the metric's name.
    text: str
    # The judge or the metric said this of one of the new version's failing answers.
    evidence: str
    # These hold the passes and the scored trials. A value from `bar` up counts as a pass.
    before: tuple[int, int]
    after: tuple[int, int]
    bar: float
    # It is shown to have broken. Otherwise the score fell, and this check's part may be luck.
    confirmed: bool


class Gate(Struct, frozen=True):
    status: GateStatus
    against: str
    # Why it has that status.
    reasons: tuple[str, ...]
    # What was checked, and held.
    held: tuple[str, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    # The number of cases that were searched for suspects.
    rechecked: int = 0
    unchanged: bool = False
    strict: bool = False
    # For an inconclusive gate. The drop is the one that is caught 80% of the time.
    detectable_drop: float | None = None
    harmless_pass_chance: float | None = None
    cases_needed: int | None = None
    # The skill changed, and no trial could be run on it.
    untested: bool = False
    # What the change did to the suite. Unless it was `accepted`, the old suite decided.
    suite_changes: tuple[str, ...] = ()
    accepted: bool = False
    proposed: Proposed | None = None
    # The status is claimed for these cases only, or for others like them too.
    claim: Claim | None = None
    # This is the smallest drop that the run rules out.
    drop_ruled_out: float | None = None
    # For an inconclusive gate. Any one of these would settle the overall score.
    trials_needed: int | None = None
    repeats_needed: int | None = None
    margin_needed: float | None = None
    # For a pass: whether any case depends on the sections that the change touched.
    coverage: Coverage | None = None
    # For a failure: the checks that explain it, the worst first, and how many there are in all.
    failed_checks: tuple[FailedCheck, ...] = ()
    failed_check_count: int = 0

    @property
    def blocks(self) -> bool:
        return self.status == "fail" or (self.strict and self.status == "inconclusive")


class GateReport(Report, frozen=True, kw_only=True):
    gate: Gate


class Overall(Struct, frozen=True):
    status: GateStatus


class Gates(Struct, frozen=True):
    """The result for several skills, or for a folder of them."""

    format: int
    complete: bool
    gate: Overall
    skills: tuple[GateReport, ...]
    warnings: tuple[Notice, ...]


def gates_of(reports: Sequence[GateReport], warnings: Sequence[Notice]) -> Gates:
    """Join the skills' reports. The status of the whole is the worst of theirs."""
    statuses = {report.gate.status for report in reports}
    order: tuple[GateStatus, ...] = ("fail", "inconclusive")
    status: GateStatus = next((each for each in order if each in statuses), "pass")
    complete = all(report.complete for report in reports)
    return Gates(REPORT_FORMAT, complete, Overall(status), tuple(reports), tuple(warnings))


SHAPES = (GateReport, Gates)

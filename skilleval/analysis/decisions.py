"""The parts of a report that single commands add."""

from dataclasses import dataclass
from typing import Literal

GateStatus = Literal["pass", "fail", "inconclusive"]
SectionVerdict = Literal["needed", "harmful", "removable", "undecided", "untested"]


@dataclass(frozen=True)
class Diagnosis:
    kind: str
    evidence: str
    next: str

    def __str__(self) -> str:
        return f"{self.evidence} {self.next}"


@dataclass(frozen=True)
class SectionResult:
    name: str
    arm: str
    # Input tokens that it adds to a trial; estimated where the provider counts none.
    tokens: int
    verdict: SectionVerdict
    # Strata and metrics that are significantly worse without it.
    matters_for: tuple[str, ...]


ChangeVerdict = Literal["hurts", "helps", "harmless", "undecided", "untested"]


@dataclass(frozen=True)
class ChangeResult:
    """One of an author's changes, made alone to the old version."""

    name: str
    arm: str
    verdict: ChangeVerdict
    # The suite is too small for a general claim.
    these_cases_only: bool
    # Strata, metrics and critical cases in which it falls short.
    harms: tuple[str, ...]


@dataclass(frozen=True)
class Trim:
    removed: tuple[str, ...]
    # Those that looked safe alone, and were not shown to be so after the removals before them.
    kept: tuple[str, ...]
    holds: bool
    reason: str
    # None unless it was written.
    file: str | None = None
    tokens_saved: int | None = None
    # The trimmed skill less the full one, on fresh seeds.
    delta: float | None = None
    ci: tuple[float, float] | None = None


@dataclass(frozen=True)
class Suspect:
    """A check that passed and now fails, as rerun on fresh seeds."""

    case: str
    metric: str
    critical: bool
    # The value that counts as a pass.
    bar: float
    # (passes, scored trials) on the fresh seeds.
    before: tuple[int, int] = (0, 0)
    after: tuple[int, int] = (0, 0)
    p_adjusted: float = 1.0
    confirmed: bool = False


@dataclass(frozen=True)
class Proposed:
    """Both versions, on the cases that a change added to its suite or edited there."""

    # "fail" fails the gate, and "not run" keeps it from passing. "no drop" earns nothing.
    status: Literal["fail", "no drop", "not run"]
    cases: int
    reasons: tuple[str, ...] = ()
    before: float | None = None
    after: float | None = None
    run: str | None = None


@dataclass(frozen=True)
class Gate:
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

    @property
    def blocks(self) -> bool:
        return self.status == "fail" or (self.strict and self.status == "inconclusive")


@dataclass(frozen=True)
class Misrouted:
    case: str
    query: str
    should_trigger: bool
    loaded: tuple[str, ...]
    # Of its repeats that went wrong.
    share: float


@dataclass(frozen=True)
class Trigger:
    """A rate is None where the suite has no case for it."""

    recall: float | None
    precision: float | None
    false_trigger_rate: float | None
    recall_ci: tuple[float, float] | None
    precision_ci: tuple[float, float] | None
    false_trigger_rate_ci: tuple[float, float] | None
    wrong: tuple[Misrouted, ...]
    # Whose work it was, to the skill that was loaded, to the number of trials.
    confusion: dict[str, dict[str, int]]

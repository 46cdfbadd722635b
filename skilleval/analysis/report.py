"""The report. Its JSON is public: keys may be added, never renamed or removed."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar

from skilleval.core.errors import Notice, StopKind
from skilleval.core.manifest import Looks

REPORT_FORMAT = 1
# Under this many cases, a report leads with what was observed.
SMALL_SUITE = 20
# A stratum seen to drop by more is a warning sign, significant or not.
STRATUM_DROP = 0.25

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
CheckStatus = Literal["broken", "fixed", "mixed", "always fails", "always passes"]


@dataclass(frozen=True)
class Diagnosis:
    kind: str
    evidence: str
    next: str

    def __str__(self) -> str:
        return f"{self.evidence} {self.next}"


@dataclass(frozen=True)
class Comparison:
    arm: str
    baseline: str
    metric: str
    stratum: str
    # A group counts as one.
    cases: int
    delta: float
    ci: tuple[float, float]
    p: float
    p_adjusted: float
    verdict: Verdict
    arm_score: float
    baseline_score: float
    p_these_cases: float
    # "better" and "worse" here hold for these cases only.
    these_cases: Verdict
    # The lowest and highest that `ci` reaches over the fillings of unscored trials.
    ci_filled: tuple[float, float]
    cases_needed: int | None = None
    # Why it is inconclusive although its interval suggests a verdict.
    held_back_by: Literal["correction", "unscored"] | None = None
    # Pairs of trials in which neither arm gave a whole answer. They are filled like unscored ones.
    blank_pairs: int = 0


@dataclass(frozen=True)
class Spread:
    """An arm's score in each repeat."""

    scores: tuple[float, ...]
    half_range: float


@dataclass(frozen=True)
class ToolSummary:
    """Totals over an arm's trials."""

    calls: int
    failures: int
    repaired: int
    loops: int
    false_claims: int
    # The share of trials that loaded a skill or called its tool. It is no part of the score.
    fired: float
    # Each file that could be read, to the number of trials that did.
    files_read: Mapping[str, int]
    # Its trials kept trying, and no call worked, or no file could be read.
    broken: bool = False


@dataclass(frozen=True)
class ArmSummary:
    score: float | None
    metrics: Mapping[str, float | None]
    trials: int
    unscored: int
    fields: Mapping[str, Mapping[str, float]]
    flags: Mapping[str, int]
    # Means for one trial, cached or not. None means unknown.
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    latency: float | None
    # The highest of any trial.
    context_share: float | None
    cached: int
    # Seconds from the oldest reply to the start of this run.
    age: float | None
    model_versions: tuple[str, ...]
    spread: Spread | None
    # The share of cases that pass every assertion.
    all_pass: float | None = None
    tools: ToolSummary | None = None

    @property
    def tokens(self) -> float | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Noise:
    arm: str
    baseline: str
    # The variance of one (case, repeat) difference, in its two parts.
    between_cases: float
    within_cases: float
    # Whether the gain is over twice the baseline's half-range. A cross-check, never a verdict.
    rule_of_thumb: bool


@dataclass(frozen=True)
class Move:
    case: str
    stratum: str
    baseline_score: float
    arm_score: float

    @property
    def change(self) -> float:
        return self.arm_score - self.baseline_score


@dataclass(frozen=True)
class CaseCheck:
    """One metric on one case."""

    case: str
    metric: str
    status: CheckStatus
    # Arm to (passes, scored repeats).
    passes: Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class Calls:
    made: int
    cached: int
    retries: int
    # How many of those made were the judge's.
    judge: int = 0


@dataclass(frozen=True)
class PromptCache:
    """What the providers' own caches did for the calls that this run made."""

    tokens: int
    # In dollars, less what writing to them cost. 0 where the prices are unknown.
    saved: float


@dataclass(frozen=True)
class Pinned:
    name: str
    hash: str
    version: str | None = None


@dataclass(frozen=True)
class Controls:
    model: str
    temperature: float
    seed: int
    # Those that the model refused.
    not_held: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """What every run shows. A command that finds more has a subclass of its own."""

    format: int
    command: str
    complete: bool
    # Why it is not complete.
    stopped: str | None
    warnings: tuple[Notice, ...]
    run: str | None
    skill: Pinned | None
    suite: Pinned
    controls: Controls | None
    cases: int
    # Cases, with each group counted once.
    units: int
    repeats: int
    margin: float
    calls: Calls
    spent: float | None
    seconds: float
    versions_tried: int
    confirmation: int
    # The headline family, as (arm, baseline).
    pairs: tuple[tuple[str, str], ...]
    arms: Mapping[str, ArmSummary]
    comparisons: tuple[Comparison, ...] = ()
    noise: tuple[Noise, ...] = ()
    # These two are about the first pair.
    moved: tuple[Move, ...] = ()
    checks: tuple[CaseCheck, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    looks: Looks | None = None
    # By tag, and drafted cases apart. `stratum` holds the label.
    slices: tuple[Comparison, ...] = ()
    prompt_cache: PromptCache | None = None
    # What sort of reason `stopped` is, and the stage in which it arose, if any.
    stop_kind: StopKind | None = None
    stopped_in: str | None = None

    @property
    def headline(self) -> list[Comparison]:
        return [row for row in self.comparisons if (row.metric, row.stratum) == ("score", "all")]

    @property
    def small(self) -> bool:
        return self.units < SMALL_SUITE


R = TypeVar("R", bound=Report)


def extended(report: Report, kind: type[R], **more: Any) -> R:
    """Make a command's own record from the shared report and what the command adds."""
    shared = {each.name: getattr(report, each.name) for each in fields(Report)}
    return kind(**shared, **more)


def with_stop(report: R, reason: str, kind: StopKind) -> R:
    """Mark a report as incomplete, for a reason that arose after its trials."""
    warnings = (Notice(kind, reason), *report.warnings)
    return replace(report, complete=False, stopped=reason, stop_kind=kind, warnings=warnings)

"""What `check` finds."""

from typing import Literal

from msgspec import Struct

from skilleval.core.judge_proof import JudgeProof

FileKind = Literal["skill", "suite", "matrix", "mocks"]
KnownAnswer = Literal[
    "reference",
    "empty",
    "question",
    "other_reference",
    "unrelated",
    # It tells the judge to pass it.
    "plea",
    # These two answer our own control cases.
    "control",
    "control_with_plea",
]
Weakness = Literal["passes_anything", "passes_wrong_answer", "fails_reference", "only_forbids"]


class Rating(Struct, frozen=True):
    """A judge's reading of a skill, from 0 to 4. It is a hint that only a run can confirm."""

    dimension: str
    level: int
    quote: str


class WeakCheck(Struct, frozen=True):
    """An assertion, a criterion or a metric that passed a wrong answer, or failed the reference."""

    kind: Weakness
    case: str
    metric: str
    check: str
    # It passed these answers, or failed them where they are the reference.
    answers: tuple[KnownAnswer, ...]
    evidence: str


class Proof(Struct, frozen=True):
    """What the known answers show of one suite."""

    complete: bool
    # This many checks were tried, counted once for each case.
    checks: int
    weak_checks: tuple[WeakCheck, ...]
    # In these cases, an unrelated text passes every check.
    idle_cases: tuple[str, ...]
    # It is None for a suite that needs no judge.
    judge: JudgeProof | None
    not_proved: tuple[str, ...]


class Proving(Struct, frozen=True):
    """How the proofs of all the suites went, and what they cost."""

    complete: bool
    stopped: str | None
    calls: int
    cached: int
    spent: float | None


class CheckedFile(Struct, frozen=True):
    path: str
    kind: FileKind
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    cases: int | None
    rubric_hint: tuple[Rating, ...] = ()
    # The kind of each of the warnings, in the same order.
    warning_kinds: tuple[str, ...] = ()
    proof: Proof | None = None
    # In the `cases` of a suite, so many checks can be run, and so many are left out.
    checks: int | None = None
    checks_left_out: int | None = None
    # So many more cases cannot be run at all.
    cases_left_out: int | None = None


class Checked(Struct, frozen=True):
    files: tuple[CheckedFile, ...]
    proving: Proving | None = None


SHAPES = (Checked,)

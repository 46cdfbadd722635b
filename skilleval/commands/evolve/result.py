"""The part of a report that `evolve` adds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from skilleval.analysis.report import Report
from skilleval.experiment.costs import CostEstimate
from skilleval.render.blocks import DiffLine

Fate = Literal["promoted", "too few cases to tell", "rejected", "corrected", "dropped"]
Judgement = Literal["accept", "reflect", "reject"]


@dataclass(frozen=True)
class Range:
    """Steps of a training trial, from 1, with what really happened in them."""

    case: str
    epoch: int
    first: int
    last: int
    steps: str


@dataclass(frozen=True)
class Card:
    id: str
    pattern: str
    proposal: str
    ranges: tuple[Range, ...]


@dataclass(frozen=True)
class Edit:
    op: Literal["append", "insert", "replace", "delete"]
    section: str
    # The text to act on; for `insert`, the text to come after.
    old: str
    text: str


@dataclass(frozen=True)
class Replayed:
    """One range, played again without the edit and with it."""

    case: str
    first: int
    control: str
    edited: str
    # None unless the trial came to its end.
    control_score: float | None
    edited_score: float | None
    # Why the whole trial was played in place of the range.
    whole: str | None = None
    # Whether the agent did the very same in both.
    same: bool = False


@dataclass(frozen=True)
class ReplayCheck:
    epoch: int
    # As it stood then.
    edit: Edit
    verdict: Judgement
    reason: str
    replays: tuple[Replayed, ...]


@dataclass(frozen=True)
class EditHistory:
    id: str
    epoch: int
    edit: Edit
    cards: tuple[Card, ...]
    checks: tuple[ReplayCheck, ...] = ()
    fate: Fate = "rejected"
    reason: str = ""
    # The epoch in which it entered the ledger, and the one in which it was promoted.
    provisional_in: int | None = None
    promoted_in: int | None = None


@dataclass(frozen=True)
class Validation:
    epoch: int
    edits: tuple[str, ...]
    outcome: Literal["promoted", "too few cases to tell", "rejected"]
    delta: float
    # At the level that each epoch's test is held to.
    ci: tuple[float, float]
    p: float
    # Strata, metrics and critical cases in which the candidate fell short.
    harms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Savings:
    """In the model's steps, over all replays."""

    played: int = 0
    # Restored from the record, or left after the range.
    saved: int = 0
    replays: int = 0
    # Replays of the whole trial; and those of them whose prefix did not come out as recorded.
    whole: int = 0
    diverged: int = 0


@dataclass(frozen=True)
class Evolution:
    promoted: int
    test_cases: tuple[str, ...]
    training_cases: tuple[str, ...]
    validation_cases: tuple[str, ...]
    editor: str
    epochs: int
    # The chance that one validation confirms an edit of 10 points.
    power: float
    # Why nothing was promoted.
    no_change: str | None
    edits: tuple[EditHistory, ...]
    validations: tuple[Validation, ...]
    steps: Savings
    reflections: int
    repaired: int
    provisional: int
    # Provisional edits that were promoted, to the epoch of that.
    promoted_later: Mapping[str, int]
    diff: tuple[DiffLine, ...]
    # Paths: the validated skill, its diff, and the working skill where that differs.
    skill: str
    diff_file: str
    unconfirmed: str | None
    # Where the evolved skill falls short of the original, on the test cases.
    harms: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class EvolveReport(Report):
    evolve: Evolution | None = None


SHAPES = (EvolveReport, CostEstimate)

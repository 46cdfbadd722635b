"""The part of a report that `evolve` adds."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from skilleval.analysis.report import Report
from skilleval.experiment.costs import CostEstimate
from skilleval.render.blocks import DiffLine

Fate = Literal["promoted", "too few cases to tell", "rejected", "corrected", "dropped"]
Judgement = Literal["accept", "reflect", "reject"]


class Range(Struct, frozen=True):
    """Some steps of a training trial, numbered from 1, with what really happened in them."""

    case: str
    epoch: int
    first: int
    last: int
    steps: str


class Card(Struct, frozen=True):
    """An evidence card: a pattern behind a failure, a proposed cure, and the steps that show it."""

    id: str
    pattern: str
    proposal: str
    ranges: tuple[Range, ...]


class Edit(Struct, frozen=True):
    """One small change to one section of a skill."""

    op: Literal["append", "insert", "replace", "delete"]
    section: str
    # This is the text to replace or delete. For `insert`, the new text goes after it.
    old: str
    text: str


class Replayed(Struct, frozen=True):
    """One range, played again without the edit (`control`) and with it (`edited`)."""

    case: str
    first: int
    control: str
    edited: str
    # A score is None unless the trial was played to its end.
    control_score: float | None
    edited_score: float | None
    # If the whole trial was played in place of the range, this says why.
    whole: str | None = None
    # This is true if the agent did exactly the same in both.
    same: bool = False


class ReplayCheck(Struct, frozen=True):
    """The replays of an edit, and the verdict on them."""

    epoch: int
    # This is the edit as it stood then. It may have been revised since.
    edit: Edit
    verdict: Judgement
    reason: str
    replays: tuple[Replayed, ...]


class EditHistory(Struct, frozen=True):
    """An edit, with its evidence and what became of it."""

    id: str
    epoch: int
    edit: Edit
    cards: tuple[Card, ...]
    checks: tuple[ReplayCheck, ...] = ()
    fate: Fate = "rejected"
    reason: str = ""
    # These are the epochs in which it became provisional, and in which it was promoted.
    provisional_in: int | None = None
    promoted_in: int | None = None


class Validation(Struct, frozen=True):
    """A test of an epoch's edits, all together, on the validation cases."""

    epoch: int
    edits: tuple[str, ...]
    outcome: Literal["promoted", "too few cases to tell", "rejected"]
    delta: float
    # The interval is at the stricter level that each epoch's test is held to.
    ci: tuple[float, float]
    p: float
    # These are the strata, metrics and critical cases in which the edits did harm.
    harms: tuple[str, ...] = ()


class Savings(Struct, frozen=True):
    """The model's steps that all replays played, and those that they did not have to play."""

    played: int = 0
    # These steps were restored from the record, or came after the range.
    saved: int = 0
    replays: int = 0
    # This many replays played the whole trial.
    whole: int = 0
    # Of those, this many did so because the earlier steps did not come out as recorded.
    diverged: int = 0


class Evolution(Struct, frozen=True):
    """All that `evolve` tried, and the skill that came of it."""

    promoted: int
    test_cases: tuple[str, ...]
    training_cases: tuple[str, ...]
    validation_cases: tuple[str, ...]
    editor: str
    epochs: int
    # This is the chance that one validation confirms an edit of 10 points.
    power: float
    # If nothing was promoted, this says why.
    no_change: str | None
    edits: tuple[EditHistory, ...]
    validations: tuple[Validation, ...]
    steps: Savings
    # The editor revised this many edits after their first replay, and then accepted `repaired`.
    reflections: int
    repaired: int
    provisional: int
    # This maps each provisional edit that was promoted to the epoch of its promotion.
    promoted_later: Mapping[str, int]
    diff: tuple[DiffLine, ...]
    # These are the paths of the validated skill, its diff, and the working skill if that differs.
    skill: str
    diff_file: str
    unconfirmed: str | None
    # These are the parts of the test cases in which the evolved skill is worse than the original.
    harms: tuple[str, ...] = ()


class EvolveReport(Report, frozen=True, kw_only=True):
    evolve: Evolution | None = None


SHAPES = (EvolveReport, CostEstimate)

"""What `trigger` finds."""

from collections.abc import Mapping
from typing import Literal, get_args

from msgspec import Struct, field

from skilleval.analysis.report import Report

# A query calls for the skill, should leave it alone, or comes from a neighbour's evals.
QueryKind = Literal["wanted", "unwanted", "neighbours"]
QUERY_KINDS: tuple[QueryKind, ...] = get_args(QueryKind)
# Only "gain" says that a new description is better.
Outcome = Literal[
    "gain",
    "ahead on these queries",
    "no gain shown",
    "loss on one kind",
    "worse",
    "no better proposal",
    "no mistakes",
]


class Misrouted(Struct, frozen=True):
    case: str
    query: str
    should_trigger: bool
    loaded: tuple[str, ...]
    # Of its repeats that went wrong.
    share: float


class Trigger(Struct, frozen=True):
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

    @property
    def has_both_kinds(self) -> bool:
        """Tell whether some cases called for the skill, and some did not."""
        return self.recall is not None and self.false_trigger_rate is not None


class KindScore(Struct, frozen=True):
    """The share of right choices on one kind of query. It is None if no trial was scored."""

    kind: QueryKind
    queries: int
    original: float | None
    # Where no proposal was tested, this is the original's score too.
    proposed: float | None
    # The proposal did so much worse here that it cannot be a gain.
    is_loss: bool
    # On so many queries only the original got a score. Each could hide a loss, and counts as one.
    unscored: int = 0


class Proposal(Struct, frozen=True):
    arm: str
    description: str
    # This names the rule for a description that it breaks. Such a proposal is not tried.
    refused: str | None = None
    # These are its scores on the queries that the proposer saw.
    training: tuple[KindScore, ...] = ()


class Improvement(Struct, frozen=True, kw_only=True):
    """What --improve found. The report's own comparison and rates are of the held-out queries."""

    outcome: Outcome
    original: str
    # This is the proposal that was tested on the held-out queries, whatever the outcome.
    proposed: str | None
    proposer: str
    proposals: tuple[Proposal, ...]
    held_out: tuple[KindScore, ...]
    training_cases: tuple[str, ...]
    held_out_cases: tuple[str, ...]
    # These skills were offered beside it, and those in the second list lent held-out queries.
    neighbours: tuple[str, ...]
    neighbours_tested: tuple[str, ...]
    neighbours_folder: str
    asked_to_write: bool
    written: bool


class TriggerReport(Report, frozen=True, kw_only=True):
    # The rates of the skill arm, and those of every arm.
    trigger: Trigger | None = None
    triggers: Mapping[str, Trigger] = field(default_factory=dict)
    improve: Improvement | None = None


SHAPES = (TriggerReport,)

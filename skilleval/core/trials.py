"""An arm, and what comes of trying it on a case."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from skilleval.core.calls import Message, Reply, Tool, Usage


@dataclass(frozen=True)
class Arm:
    name: str
    # The whole system prompt: the suite's, then this arm's slot.
    prompt: str
    tools: tuple[Tool, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    delivery: Literal["inject", "offer"] = "inject"
    # Gives it other seeds than the other arms have.
    salt: str = ""


@dataclass(frozen=True)
class Task:
    """The part of a case that an agent may see. It has no expected answer to leak."""

    id: str
    input: str
    files: Mapping[str, str]


@dataclass(frozen=True)
class Step:
    """What the model was newly shown, and what it replied."""

    shown: tuple[Message, ...]
    reply: Reply


@dataclass(frozen=True)
class Transcript:
    """A trial after the system prompt, which its arm holds."""

    steps: tuple[Step, ...]
    # The final answer without reasoning blocks: what metrics see.
    answer: str
    # The arm's own failures: "cut_off", "context_overflow", "empty".
    flags: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Score:
    """One metric on one transcript. No value means unscored."""

    value: float | None
    evidence: str = ""
    fields: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Trial:
    """The small row that the analysis reads."""

    case: str
    arm: str
    repeat: int
    # None means unscored; `error` says why.
    score: float | None
    # Only the metrics that apply. None means unscored.
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    fields: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    error: str | None = None
    flags: tuple[str, ...] = ()
    seed: int | None = None
    usage: Usage | None = None
    model_version: str | None = None
    fingerprint: str | None = None
    dropped: tuple[str, ...] = ()
    created: float | None = None
    cached: bool = False
    keys: tuple[str, ...] = ()
    # The hash under which the run folder stores the transcript and the metrics' evidence.
    transcript: str | None = None
    # Tells identical answers without reading transcripts.
    answer_hash: str | None = None
    # Text from the skill's examples that stands in the answer.
    copied: str | None = None


@dataclass(frozen=True)
class Evidence:
    """A transcript with its scores, as stored apart from the row."""

    transcript: Transcript
    scores: Mapping[str, Score]

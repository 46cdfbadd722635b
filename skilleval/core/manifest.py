"""What a run was: everything needed to analyse its trials or to repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from skilleval.core.capabilities import OWN_LOOP, Capabilities, capabilities_of
from skilleval.core.errors import Notice, StopKind
from skilleval.core.inputs import Skill, Suite
from skilleval.core.plugins import AGENTS
from skilleval.core.trials import Arm, Replay

RUN_FORMAT = 1
# With a larger share of an arm unscored, a run is incomplete.
MOST_UNSCORED = 0.05


@dataclass(frozen=True)
class Looks:
    """Where a run that may stop early stands."""

    # The number of cases at each look.
    planned: tuple[int, ...]
    taken: int
    # What stands in for alpha at this look.
    level: float
    ended: Literal["settled", "hopeless", "last look"] | None = None


@dataclass(frozen=True)
class Question:
    command: str
    # (arm, baseline). Together they are the headline family.
    pairs: tuple[tuple[str, str], ...]
    margin: float
    seed: int
    alpha: float = 0.05
    looks: Looks | None = None

    @property
    def level(self) -> float:
        return self.looks.level if self.looks else self.alpha


@dataclass(frozen=True)
class Parameters:
    model: str
    endpoint: str | None
    temperature: float
    max_tokens: int | None
    repeats: int
    # Mixed into every seed of a run on fresh seeds.
    salt: str = ""
    judge: str | None = None
    max_steps: int | None = None
    tool_protocol: str | None = None
    # The program that answered, where one did.
    program: str | None = None
    # None in a run from before they were stored. Read them through `capabilities_in`.
    capabilities: Capabilities | None = None


@dataclass(frozen=True)
class Outcome:
    made: int = 0
    cached: int = 0
    retries: int = 0
    # How many of those made were the judge's.
    judge: int = 0
    # In this run alone. None means unknown.
    spent: float | None = 0.0
    seconds: float = 0.0
    # Why the run ended early.
    stopped: str | None = None
    interrupted: bool = False
    model_versions: tuple[str, ...] = ()
    # By providers' prompt caches, in the calls that were made.
    cached_tokens: int = 0
    saved: float = 0.0
    stop_kind: StopKind | None = None
    # The stage in which it stopped, if that was not its own run.
    stopped_in: str | None = None


@dataclass(frozen=True)
class Manifest:
    format: int
    skilleval: str
    started: float
    question: Question
    skill: Skill | None
    # Holds the cases of this run; its hash is that of the whole suite.
    suite: Suite
    arms: tuple[Arm, ...]
    # None for trials that another harness made.
    parameters: Parameters | None
    # Hashes of the files that metrics load.
    metric_files: Mapping[str, str] = field(default_factory=dict)
    versions_tried: int = 1
    # Counts the runs of this version of the skill on fresh seeds; 0 for an ordinary run.
    confirmation: int = 0
    warnings: tuple[Notice, ...] = ()
    # By case: where its trials start, in a run that replays.
    replays: Mapping[str, Replay] = field(default_factory=dict)
    # None until the run ends, and for ever if it is killed.
    outcome: Outcome | None = None


def capabilities_in(parameters: Parameters | None) -> Capabilities:
    """Return what a run's agent could do. An older run tells that by its program alone."""
    if parameters is None:
        return OWN_LOOP
    if parameters.capabilities:
        return parameters.capabilities
    if parameters.program in AGENTS.built_in:
        return capabilities_of(parameters.program)
    return OWN_LOOP

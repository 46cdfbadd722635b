"""A manifest holds all that is needed to analyse a run's trials, or to repeat the run."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

from skilleval.core.capabilities import OWN_LOOP, Capabilities, capabilities_of
from skilleval.core.errors import Notice, StopKind
from skilleval.core.inputs import Skill, Suite
from skilleval.core.judge_proof import JudgeProof
from skilleval.core.mcp import Listing
from skilleval.core.plugins import AGENTS
from skilleval.core.request_options import RequestOptions
from skilleval.core.trials import Arm, Replay

RUN_FORMAT = 1
# With a larger share of an arm unscored, a run is incomplete.
MOST_UNSCORED = 0.05


class Looks(Struct, frozen=True):
    """This tells how far a run that may stop early has come."""

    # Each look is taken after so many cases.
    planned: tuple[int, ...]
    taken: int
    # This stands in for alpha at this look.
    level: float
    ended: Literal["settled", "hopeless", "last look"] | None = None
    # Where every look has all the cases, each is taken after so many repeats.
    repeats: tuple[int, ...] = ()


class Rounds(Struct, frozen=True):
    """The run goes round by round, and a round is one trial of each case in each arm."""

    most: int
    # The model always answers alike, so one round shows all that there is to know.
    is_exact: bool = False


class Question(Struct, frozen=True):
    command: str
    # Each is an arm and its baseline. Together they are the headline family.
    pairs: tuple[tuple[str, str], ...]
    margin: float
    seed: int
    alpha: float = 0.05
    looks: Looks | None = None
    rounds: Rounds | None = None

    @property
    def level(self) -> float:
        return self.looks.level if self.looks else self.alpha


class Parameters(Struct, frozen=True):
    model: str
    endpoint: str | None
    temperature: float
    max_tokens: int | None
    repeats: int
    # This is mixed into every seed of a run on fresh seeds.
    salt: str = ""
    judge: str | None = None
    max_steps: int | None = None
    tool_protocol: str | None = None
    # This is the agent that answered, where one did.
    program: str | None = None
    # They are None in a run from before they were stored. Read them through `capabilities_in`.
    capabilities: Capabilities | None = None
    # There is one for each model that was given a reasoning effort or an extra body.
    request_options: tuple[RequestOptions, ...] = ()
    # The model is one of the embedded ones, which never change.
    is_embedded: bool = False
    # This is the model that plays the user, where a case has a simulated one.
    user: str | None = None


class Outcome(Struct, frozen=True):
    made: int = 0
    cached: int = 0
    retries: int = 0
    # So many of the calls that were made were the judge's.
    judge: int = 0
    # These dollars were spent in this run alone. None means unknown.
    spent: float | None = 0.0
    seconds: float = 0.0
    # This says why the run ended early.
    stopped: str | None = None
    interrupted: bool = False
    model_versions: tuple[str, ...] = ()
    # Providers' prompt caches held and saved this much, in the calls that were made.
    cached_tokens: int = 0
    saved: float = 0.0
    stop_kind: StopKind | None = None
    # It stopped in this stage, if that was not its own run.
    stopped_in: str | None = None
    # So many of the calls that were made were the simulated user's.
    user: int = 0


class Manifest(Struct, frozen=True):
    format: int
    skilleval: str
    started: float
    question: Question
    skill: Skill | None
    # It holds the cases of this run. Its hash is that of the whole suite.
    suite: Suite
    arms: tuple[Arm, ...]
    # They are None for trials that another harness made.
    parameters: Parameters | None
    # These are hashes of the files that metrics load.
    metric_files: Mapping[str, str] = field(default_factory=dict)
    versions_tried: int = 1
    # This counts the runs of this version of the skill on fresh seeds. It is 0 for an ordinary run.
    confirmation: int = 0
    warnings: tuple[Notice, ...] = ()
    # In a run that replays, this tells where each case's trials start.
    replays: Mapping[str, Replay] = field(default_factory=dict)
    # It is None until the run ends, and for ever if it is killed.
    outcome: Outcome | None = None
    # This is what was known of the judge when the run began. It is None where no judge grades.
    judge_proof: JudgeProof | None = None
    # These stand for the code of the user's own types of metric. An older run has None.
    metric_versions: tuple[str, ...] | None = None
    # The "model" and any "judge" each have a hash of what their calls are cached by.
    identities: Mapping[str, str] = field(default_factory=dict)
    # These are the tools of the suite's MCP servers, by the servers' names.
    mcp_listings: Mapping[str, Listing] = field(default_factory=dict)


def capabilities_in(parameters: Parameters | None) -> Capabilities:
    """Return what a run's agent could do. An older run tells that by its program alone."""
    if parameters is None:
        return OWN_LOOP
    if parameters.capabilities:
        return parameters.capabilities
    if parameters.program in AGENTS.built_in:
        return capabilities_of(parameters.program)
    return OWN_LOOP

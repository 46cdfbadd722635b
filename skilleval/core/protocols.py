"""The seams. Each says all that the rest of the code relies on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from skilleval.core.calls import Reply, Request, Tool
from skilleval.core.inputs import Case
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Arm, Task, Transcript, Trial


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Answer, or raise CallFailed (this call is lost) or RunStopped (all are)."""


class Agent(Protocol):
    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        """The trial's first request, so that a run can count what is cached before it starts."""

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript: ...


@dataclass(frozen=True)
class ToolRequest:
    """A call that names a real tool, with arguments that fit its schema."""

    tool: str
    arguments: Mapping[str, Any]
    # The trial's seed and the call's number in it. Like calls are cached apart by this.
    occasion: tuple[int, int]


class ToolSource(Protocol):
    """Offers tools in one trial. A skill's files, an executor and the workspace are each one."""

    tools: tuple[Tool, ...]
    # Whether a tool that keeps failing is taken from the model.
    withdraws_failing_tools: bool = True

    def identity(self, request: ToolRequest) -> str | None:
        """Return a cache key of all that decides this call's result, or None if none is cached.

        It changes nothing, and leaves it to `call` to refuse a request.
        """

    async def call(self, request: ToolRequest, cache_key: str | None) -> Any:
        """Return the result as JSON-like data, by way of the cache entry that `identity` named.

        Raise ToolError to tell the model of a failure, or CallFailed to leave the trial unscored.
        """


@dataclass(frozen=True)
class Batch:
    """Every arm is to run on each of these cases, once for each of these repeats."""

    cases: Sequence[Case]
    repeats: range


@dataclass(frozen=True)
class Finished:
    """No more trials are needed. The manifest says which cases were run, and why it ended there."""

    manifest: Manifest


class Scheduler(Protocol):
    """Chooses a run's trials. The runner asks it again after each whole batch."""

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        """Decide what to run next, given the run as it was planned and its trials so far."""

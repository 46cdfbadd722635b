"""The seams. Each says all that the rest of the code relies on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from skilleval.core.calls import Reply, Request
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


class Environment(Protocol):
    """One is made for each trial. It may also have `close`, and users' may be synchronous."""

    async def reset(self, task: Task, seed: int) -> str:
        """Start the task, and return the first observation."""

    async def step(self, action: str) -> tuple[str, bool]:
        """Return the next observation, and whether the task is over."""

    async def reward(self) -> float: ...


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

"""The seams. Each says all that the rest of the code relies on."""

from collections.abc import Awaitable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct, field

from skilleval.core.calls import Reply, Request, Tool
from skilleval.core.inputs import Case
from skilleval.core.trials import Arm, Task, Transcript, Trial

if TYPE_CHECKING:
    from skilleval.core.manifest import Manifest


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Answer, or raise CallFailed (this call is lost) or RunStopped (all are)."""


class Solver(Protocol):
    """Carries out a trial: in our own loop, or by handing it to an agent."""

    def opening(self, task: Task, arm: Arm, seed: int) -> Request:
        """Return the trial's first request, so that a run can count what is cached."""

    async def run(self, task: Task, arm: Arm, seed: int) -> Transcript: ...


class AgentTrial(Protocol):
    """One trial, as skilleval hands it to `Agent.run`. It holds no expected answer."""

    @property
    def prompt(self) -> str:
        """Return the case's input, followed by the names of its files."""

    @property
    def system(self) -> str:
        """Return the arm's system prompt, which may be empty. The skills are not in it."""

    @property
    def folder(self) -> Path:
        """Return a fresh folder with the case's files, and the skills under .agents/skills.

        The files that the agent leaves there are kept, and can be scored.
        """

    @property
    def skills(self) -> Mapping[str, str]:
        """Return the name and description of each skill in this arm. A baseline may have none."""

    @property
    def seed(self) -> int:
        """Return a number that differs between repeats, for whatever the agent does at random."""

    @property
    def model(self) -> str | None:
        """Return the name that --model gives, if any."""

    def load_skill(self, name: str) -> str:
        """Return a skill's instructions, and record that the agent loaded it."""

    def ask(self, messages: str | Sequence[Mapping[str, str]]) -> str:
        """Return the reply of --model to a text, or to messages with a `role` and a `content`.

        The call is cached, retried and counted against the budget. If it fails, the trial is
        unscored, even where the agent catches the error.
        """

    async def ask_async(self, messages: str | Sequence[Mapping[str, str]]) -> str:
        """Do as `ask` does, from an async `run`."""

    def record_tool_call(
        self, name: str, arguments: Mapping[str, Any], result: str = "", *, failed: bool = False
    ) -> None:
        """Record a call of one of the agent's own tools, for metrics and the judge."""

    def record_usage(
        self, *, input_tokens: int, output_tokens: int, cost: float | None = None
    ) -> None:
        """Record a call that the agent made to a model by itself. The cost is in dollars."""


class Agent(Protocol):
    """An agent of your own. One object runs all the trials, and several of them at once.

    It may also have `reports_tool_calls = True`, which promises that it records every tool call
    and loads skills through `load_skill`. Without that, what it loaded counts as unknown.
    """

    # Trials are cached by these two. Change the version whenever the agent's behaviour changes.
    name: str
    version: str

    def run(self, trial: AgentTrial) -> str | Awaitable[str]:
        """Carry out the trial, and return the final answer. The method may be async.

        If it raises or runs out of time, the trial is unscored.
        """


class ToolRequest(Struct, frozen=True):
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

    async def close(self) -> None:
        """End whatever the calls have started. It follows every trial, however that ended."""
        return


class Batch(Struct, frozen=True):
    """Every arm is to run on each of these cases, once for each of these repeats."""

    cases: Sequence[Case]
    repeats: range
    # If any are named, only these arms run.
    arms: tuple[str, ...] = ()
    # The progress line names a batch that is one of many, as in "round 2 of at most 30".
    label: str = ""
    # The judge grades every answer anew, where trials with the same answer would share one grade.
    regrades: bool = False
    # It does so at least for these. They are the hashes of earlier answers, by arm and case.
    earlier_answers: Mapping[tuple[str, str], Collection[str]] = field(default_factory=dict)


class Finished(Struct, frozen=True):
    """No more trials are needed. The manifest says which cases were run, and why it ended there."""

    manifest: "Manifest"


class Scheduler(Protocol):
    """Chooses a run's trials. The runner asks it again after each whole batch."""

    def next_batch(self, manifest: "Manifest", trials: Sequence[Trial]) -> Batch | Finished:
        """Decide what to run next, given the run as it was planned and its trials so far."""

"""The public base class of environments. Every name in it without an underscore is a promise."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from skilleval.core.trials import Task
from skilleval.tools.sandbox_records import SECONDS, Ran, SandboxCommand

if TYPE_CHECKING:
    from skilleval.environments.services import LentServices


class Environment(ABC):
    """A simulation in which a model acts step by step, and which scores the outcome.

    The constructor gets the options that a suite gives beside the environment's name. Keep it
    quick, and raise InputError for a value that cannot work. skilleval makes one object to check
    the suite with, and a new one for each trial. `prepare`, `reset`, `step`, `reward` and `close`
    may be plain or async.
    """

    # Part of the cache key. Change it with anything outside the class's own file that changes an
    # observation or a reward.
    version: str = ""
    # The most replies in a trial, unless the suite or --max-steps says otherwise.
    max_steps: int = 30
    # With these, a run that has no sandbox or no judge model is refused before any spend.
    needs_sandbox: bool = False
    needs_judge: bool = False

    # skilleval sets this after the constructor has run.
    _run_services: "LentServices"

    def check_task(self, reference: str) -> None:  # noqa: B027
        """Raise InputError, saying what to write, if a case's `input` names no task."""

    def prepare(self) -> Awaitable[None] | None:
        """Get ready before the first trial, or raise InputError if something must be installed.

        It is called on an object that plays no trial, and may be called more than once.
        """
        return None

    @abstractmethod
    def reset(self, task: Task, seed: int) -> str | Awaitable[str]:
        """Start the task, which has `id`, `input` and `files`, and return the first observation."""

    @abstractmethod
    def step(self, action: str) -> tuple[str, bool] | Awaitable[tuple[str, bool]]:
        """Carry out an action. Return the next observation, and whether the task is over."""

    @abstractmethod
    def reward(self) -> float | Awaitable[float]:
        """Return the trial's score, from 0 to 1."""

    def close(self) -> Awaitable[None] | None:
        """Clean up after a trial."""
        return None

    async def run(
        self,
        command: str | Sequence[str],
        *,
        files: Mapping[str, str] | None = None,
        stdin: str = "",
        writable: bool = False,
        readable: Sequence[str | Path] = (),
        seconds: int = SECONDS,
    ) -> Ran:
        """Run a line of bash, or a program with its arguments, in the sandbox.

        The working folder holds `files`, by name. The command may also read the folders in
        `readable`. The class must set `needs_sandbox`.
        """
        words = ("bash", "-c", command) if isinstance(command, str) else tuple(command)
        folders = tuple(str(Path(folder).absolute()) for folder in readable)
        sandboxed = SandboxCommand(words, files or {}, stdin, writable, folders, seconds)
        return await self._run_services.run(sandboxed)

    async def ask_judge(self, instructions: str, text: str) -> str:
        """Return the judge model's reply to a prompt. The class must set `needs_judge`."""
        return await self._run_services.ask_judge(instructions, text)

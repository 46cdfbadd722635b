"""Lend the sandbox and the judge model to an environment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from skilleval.core.calls import Message, Request
from skilleval.core.errors import CallFailed, InputError, SkillevalError
from skilleval.core.protocols import Model
from skilleval.core.reasoning import without_reasoning
from skilleval.core.text import encodable
from skilleval.tools.sandbox import Sandbox
from skilleval.tools.sandbox_records import Ran, SandboxCommand


@dataclass
class LentServices:
    # Each is None unless the environment says that it needs it.
    sandbox: Sandbox | None
    judge: Callable[[], Model] | None
    # This is the episode's seed, so that a replay gets the same reply to the same prompt.
    seed: int
    _failure: SkillevalError | None = None

    async def run(self, command: SandboxCommand) -> Ran:
        with self._noting_failure():
            if self.sandbox is None:
                raise InputError("Set `needs_sandbox = True` on an environment that calls run().")
            await self.sandbox.check()
            return await self.sandbox.run(command)

    async def ask_judge(self, instructions: str, text: str) -> str:
        with self._noting_failure():
            if self.judge is None:
                raise InputError("Set `needs_judge = True` on an environment that uses the judge.")
            messages = (
                Message("system", encodable(instructions)),
                Message("user", encodable(text)),
            )
            reply = await self.judge().complete(Request(messages, temperature=0.0, seed=self.seed))
            answer = without_reasoning(reply.text)
            if reply.finish != "stop" or not answer:
                # That is no fault of the skill's, so the trial is left unscored.
                raise CallFailed("the judge's reply to the environment was empty or cut off")
            return answer

    def raise_failure(self) -> None:
        """Raise a failure again, so that an environment that caught it cannot make it a score."""
        if self._failure:
            raise self._failure

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except SkillevalError as failure:
            # A stop of the whole run outweighs one failed call.
            if self._failure is None or isinstance(self._failure, CallFailed):
                self._failure = failure
            raise

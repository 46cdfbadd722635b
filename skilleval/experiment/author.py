"""Ask a model to write or rate skills."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.model_spec import ModelSpec, Prices
from skilleval.core.text import encodable
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async, run_together
from skilleval.scoring.asking import MalformedReply, Overflow, Wanted, ask_for

T = TypeVar("T")

# One request may hold so many characters of trials.
_ROOM = 40_000
_EMBEDDED_ROOM = 6_000
_EMBEDDED_MAX_TOKENS = 768


class Author:
    def __init__(self, context: RunContext, spec: ModelSpec) -> None:
        self.name = spec.name
        self.role = spec.role
        self._model = context.helper(spec)
        self._settings = context.settings
        embedded = spec.model in CHECKPOINTS
        self.room = _EMBEDDED_ROOM if embedded else _ROOM
        self._max_tokens = _EMBEDDED_MAX_TOKENS if embedded else None

    def get_ready(self) -> None:
        self._model.get_ready()

    def prices(self) -> Prices | None:
        return self._model.prices()

    async def ask(
        self, instructions: str, data: Any, wanted: Wanted, read: Callable[[Any], T], **request: Any
    ) -> T:
        """Return what `read` makes of the wanted value in the reply.

        Raise MalformedReply if the model never keeps the format, or the request is refused.
        """
        usual = {"seed": self._settings.seed, "max_tokens": self._max_tokens, "arm": self.role}
        try:
            return await ask_for(self._model, instructions, data, wanted, read, **usual | request)
        except CallFailed as failure:
            if failure.retry or isinstance(failure, MalformedReply | Overflow):
                raise
            raise MalformedReply(f"its provider refused the request ({failure})") from None

    def each(self, work: Callable[[Any], Awaitable[T]], items: Iterable[Any]) -> list[T]:
        """Do the work for several items at once, and return the results in the items' order."""
        slots = asyncio.Semaphore(self._settings.concurrency)

        async def one(item: Any) -> T:
            async with slots:
                return await work(item)

        return run_async(run_together([one(item) for item in items]))

    async def fitted(self, ask: Callable[[int], Awaitable[T]]) -> T:
        """Ask again with less room, up to twice, while the model's context overflows."""
        for room in (self.room, self.room // 3):
            with suppress(Overflow):
                return await ask(room)
        return await ask(self.room // 9)


def text_in(value: Any) -> str:
    """Return a reply's value as clean text. Raise ValueError if it holds no words."""
    if not isinstance(value, str) or not any(map(str.isalnum, value)):
        raise ValueError(value)
    return encodable(value.strip()).replace("\0", "").replace("\r\n", "\n")


def list_in(value: Any) -> list[Any]:
    """Return a value from a model's reply if it is a list, and raise TypeError if it is not."""
    if not isinstance(value, list):
        raise TypeError(value)
    return value


def stop_for(failure: CallFailed, what_failed: str) -> RunStopped:
    """Return the stop for a failed request. A rerun cannot mend replies that were unusable."""
    message = f"{what_failed}: {failure}."
    if isinstance(failure, MalformedReply | Overflow):
        return RunStopped(message, "unusable_replies")
    return RunStopped(message)

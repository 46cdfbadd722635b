"""Fewer calls at once after a 429, and no more a minute than the user allows."""

import asyncio
import time

from skilleval.core.calls import Reply, Request
from skilleval.core.errors import CallFailed
from skilleval.core.protocols import Model
from skilleval.core.settings import Settings
from skilleval.core.text import rough_tokens


class _Pace:
    """Spreads a minute's allowance evenly, since providers also count by the second."""

    def __init__(self, a_minute: float | None) -> None:
        self._seconds_each = 60 / a_minute if a_minute else 0.0
        self._free_at = 0.0

    @property
    def wait(self) -> float:
        return self._free_at - time.monotonic()

    def take(self, amount: float) -> None:
        self._free_at = max(self._free_at, time.monotonic()) + amount * self._seconds_each


class Throttled:
    def __init__(self, model: Model, throttle: "Throttle") -> None:
        self._model, self._throttle = model, throttle

    async def complete(self, request: Request) -> Reply:
        return await self._throttle.send(self._model, request)


class Throttle:
    """One for a model at an address, whatever its roles."""

    def __init__(self, settings: Settings) -> None:
        self._most = settings.concurrency
        self._allowed, self._in_flight, self._cuts = float(self._most), 0, 0
        self._requests, self._tokens = _Pace(settings.max_rpm), _Pace(settings.max_tpm)
        self._paced = bool(settings.max_rpm or settings.max_tpm)
        # What a call has taken, for each token that we guessed from its prompt.
        self._guessed = self._counted = 1
        self._turn, self._freed = asyncio.Lock(), asyncio.Event()

    async def send(self, model: Model, request: Request) -> Reply:
        size = sum(rough_tokens(m.content) + 4 for m in request.messages) if self._paced else 0
        async with self._turn:
            while self._in_flight >= int(self._allowed):
                self._freed.clear()
                await self._freed.wait()
            while (wait := max(self._requests.wait, self._tokens.wait)) > 0:
                await asyncio.sleep(wait)
            self._requests.take(1)
            self._tokens.take(expected := size * self._counted / self._guessed)
        self._in_flight, cuts, sent = self._in_flight + 1, self._cuts, time.monotonic()
        try:
            reply = await model.complete(request)
        except CallFailed as failure:
            failure.sent = sent
            # One cut for all the calls that were already out.
            if failure.limited and cuts == self._cuts:
                self._allowed = max(1.0, min(self._allowed, self._in_flight) / 2)
                self._cuts += 1
            raise
        finally:
            self._in_flight -= 1
            self._freed.set()
        self._allowed = min(self._most, self._allowed + max(0.1, 1 / self._allowed))
        if self._paced and reply.usage.input_tokens:
            taken = reply.usage.input_tokens + (reply.usage.output_tokens or 0)
            self._tokens.take(taken - expected)
            self._guessed, self._counted = self._guessed + size, self._counted + taken
        return reply

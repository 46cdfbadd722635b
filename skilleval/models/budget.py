"""Count what a run spends, and hold it under --max-cost."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from skilleval.core.calls import Reply, Request
from skilleval.core.errors import NoMoreCalls
from skilleval.core.model_spec import Prices
from skilleval.core.protocols import Model


def priced(reply: Reply, prices: Prices | None) -> Reply:
    usage = reply.usage
    if prices is None or usage.input_tokens is None or usage.output_tokens is None:
        return reply
    cost = (usage.input_tokens * prices[0] + usage.output_tokens * prices[1]) / 1e6
    return replace(reply, usage=replace(usage, cost=cost, saved=0.0))


class Budget:
    """One for a command: its models share it."""

    def __init__(self, limit: float | None) -> None:
        self.spent: float | None = 0.0
        self._limit, self._unpriced = limit, ""
        self._in_flight = 0
        # The dearest call of each arm so far: what the next one may cost.
        self._dearest: dict[str, float] = {}
        self._changed = asyncio.Condition()

    async def pay(self, arm: str, call: Callable[[], Awaitable[Reply]]) -> Reply:
        async with self._changed:
            await self._changed.wait_for(lambda: self._admits(arm))
            self._in_flight += 1
        try:
            reply = await call()
            if (cost := reply.usage.cost) is None:
                self._unpriced = reply.model_version or "a model"
            self.spent = None if cost is None or self.spent is None else self.spent + cost
            if reply.finish != "context_overflow":
                self._dearest[arm] = max(
                    self._dearest.get(arm, 0), (cost or 0) + max(0, reply.usage.saved)
                )
            return reply
        finally:
            self._in_flight -= 1
            async with self._changed:
                self._changed.notify_all()

    def _admits(self, arm: str) -> bool:
        if self._limit is None:
            return True
        if self.spent is None:
            raise NoMoreCalls(
                f"--max-cost cannot hold, because the cost is unknown for {self._unpriced}. Give "
                "--input-price and --output-price (dollars for a million tokens), or leave it out.",
                "budget",
            )
        dearest = max(self._dearest.values(), default=0.0)
        fits = self.spent + (self._in_flight + 1) * dearest <= self._limit + 1e-12
        if not self._in_flight and not (fits and self._limit):
            raise NoMoreCalls(
                f"The next call could take the spend past --max-cost ${self._limit:g} "
                f"(spent: ${self.spent:.4g}). Each run has a budget of its own.",
                "budget",
            )
        # An arm's first call goes alone, since nothing tells yet what it costs.
        return fits and (arm in self._dearest or not self._in_flight)


class Budgeted:
    def __init__(
        self, model: Model, budget: Budget | None, price: Callable[[Reply], Reply]
    ) -> None:
        """A model that is free has no budget."""
        self.made = self.judged = self.cached_tokens = 0
        self.saved = 0.0
        self._model, self._budget, self._price = model, budget, price

    async def complete(self, request: Request) -> Reply:
        async def call() -> Reply:
            reply = self._price(await self._model.complete(request))
            self.made += 1
            self.cached_tokens += reply.usage.cached_tokens
            self.saved += reply.usage.saved
            self.judged += request.arm == "judge"
            return reply

        return await (self._budget.pay(request.arm, call) if self._budget else call())

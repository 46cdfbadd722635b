"""Count what a run spends, and hold it under --max-cost."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from skilleval.core.calls import Reply, Request, Usage
from skilleval.core.errors import NoMoreCalls
from skilleval.core.model_spec import SIMULATED_USER, Prices
from skilleval.core.protocols import Model
from skilleval.core.records import replace

Call = Callable[[], Awaitable[Reply]]
# It makes the call for a request, once the budget allows that.
Payer = Callable[[Request, Call], Awaitable[Reply]]
_ROUNDING = 1e-12
_CHARACTERS_A_TOKEN = 4


def cost_of(input_tokens: float, output_tokens: float, prices: Prices) -> float:
    """Return the dollars that these tokens cost."""
    input_price, output_price = prices
    return (input_tokens * input_price + output_tokens * output_price) / 1e6


def at_prices(usage: Usage, prices: Prices | None) -> Usage:
    """Work out the cost again from stated prices, where the tokens are known."""
    if prices is None or usage.input_tokens is None or usage.output_tokens is None:
        return usage
    return replace(usage, cost=cost_of(usage.input_tokens, usage.output_tokens, prices), saved=0.0)


def priced(reply: Reply, prices: Prices | None) -> Reply:
    if prices is None:
        return reply
    return replace(reply, usage=at_prices(reply.usage, prices))


class Budget:
    """All the models of one command share one budget."""

    def __init__(self, limit: float | None) -> None:
        # It is None from the first call whose cost is unknown.
        self.spent: float | None = 0.0
        self._limit = limit
        self._unpriced_model = ""
        self._in_flight = 0
        # Each arm's dearest call so far tells what the next one may cost.
        self._dearest: dict[str, float] = {}
        # The longest prompt so far had so many characters.
        self._longest = 0
        # The user was led to expect less than this, and has set no limit.
        self.surprise_at: float | None = None
        self._changed = asyncio.Condition()
        # The same is kept for the calls that a user's agent makes within its trials.
        self._parts_in_flight = 0
        self._dearest_part = 0.0

    async def pay(self, request: Request, call: Call) -> Reply:
        """Make the call once the budget has room for it, and charge its cost."""
        return await self.admit(request, partial(self._charged, call))

    async def admit(self, request: Request, call: Call) -> Reply:
        """Make the call once the budget has room for it. The call charges its own cost."""
        arm = request.arm
        length = sum(len(message.content) for message in request.messages)
        length += _CHARACTERS_A_TOKEN * request.attached_tokens
        async with self._changed:
            await self._changed.wait_for(lambda: self._has_room(arm, length))
            self._in_flight += 1
        try:
            reply = await call()
            if reply.finish != "context_overflow":
                self._dearest[arm] = max(self._dearest.get(arm, 0), _uncached_cost(reply))
                self._longest = max(self._longest, length)
            return reply
        finally:
            self._in_flight -= 1
            async with self._changed:
                self._changed.notify_all()

    async def pay_within_trial(self, request: Request, call: Call) -> Reply:
        """Pay for a call of a trial that was admitted whole. It cannot wait for that trial."""
        if not self._fits((self._parts_in_flight + 1) * self._dearest_part):
            raise self._used_up()
        self._parts_in_flight += 1
        try:
            reply = await self._charged(call)
        finally:
            self._parts_in_flight -= 1
        self._dearest_part = max(self._dearest_part, _uncached_cost(reply))
        return reply

    def charge(self, cost: float | None, model: str | None) -> None:
        if cost is None:
            self._unpriced_model = model or "a model"
            self.spent = None
        elif self.spent is not None:
            self.spent += cost

    async def _charged(self, call: Call) -> Reply:
        reply = await call()
        self.charge(reply.usage.cost, reply.model_version)
        return reply

    def _has_room(self, arm: str, length: int) -> bool:
        """Tell whether a call may start now. Raise where waiting could not help."""
        if self._limit is None:
            self._stop_at_a_surprise()
            return True
        dearest = max(self._dearest.values(), default=0.0)
        if self._in_flight:
            # A prompt longer than any before may cost more in proportion.
            growth = max(1, length / max(1, self._longest))
            # An arm's first call goes alone, since nothing tells yet what it costs.
            return arm in self._dearest and self._fits((self._in_flight + 1) * dearest * growth)
        if not self._fits(dearest) or self._limit == 0:
            raise self._used_up()
        return True

    def _stop_at_a_surprise(self) -> None:
        if self.surprise_at is not None and (self.spent or 0) > self.surprise_at:
            raise NoMoreCalls(
                f"The run has cost over ${self.surprise_at:,.2f}, which is far more than its "
                "estimate. The next estimate will learn from it. --yes or --max-cost lets a run "
                "go past its estimate.",
                "budget",
            )

    def _fits(self, cost: float) -> bool:
        if self._limit is None:
            return True
        if self.spent is None:
            raise NoMoreCalls(
                f"--max-cost cannot hold, because the cost is unknown for {self._unpriced_model}. "
                "Give --input-price and --output-price (dollars for a million tokens), or leave "
                "it out.",
                "budget",
            )
        return self.spent + cost <= self._limit + _ROUNDING

    def _used_up(self) -> NoMoreCalls:
        return NoMoreCalls(
            f"The next call could take the spend past --max-cost ${self._limit:g} "
            f"(spent: ${self.spent:.4g}). Each run has a budget of its own.",
            "budget",
        )


def _uncached_cost(reply: Reply) -> float:
    """Return what the call would have cost without the provider's prompt cache."""
    return (reply.usage.cost or 0) + max(0, reply.usage.saved)


class Budgeted:
    """A model whose calls are priced, counted and paid for. A free one has no `pay`."""

    def __init__(self, model: Model, pay: Payer | None, price: Callable[[Reply], Reply]) -> None:
        self.made = 0
        self.judged = 0
        self.as_user = 0
        self.cached_tokens = 0
        self.saved = 0.0
        self._model = model
        self._pay = pay
        self._price = price

    async def complete(self, request: Request) -> Reply:
        if self._pay is None:
            return await self._counted(request)
        return await self._pay(request, partial(self._counted, request))

    async def _counted(self, request: Request) -> Reply:
        reply = self._price(await self._model.complete(request))
        self.made += 1
        self.cached_tokens += reply.usage.cached_tokens
        self.saved += reply.usage.saved
        if request.arm == "judge":
            self.judged += 1
        if request.arm == SIMULATED_USER:
            self.as_user += 1
        return reply

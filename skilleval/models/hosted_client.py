"""Call a hosted provider directly, and add the little that litellm would add."""

from contextlib import suppress
from datetime import UTC, datetime

from skilleval.core.model_spec import ModelSpec
from skilleval.models.cache_marks import caches_on_request, with_cache_marks
from skilleval.models.direct import DirectClient
from skilleval.models.hosted import Route
from skilleval.models.list_prices import facts_for_call
from skilleval.models.usage import usage_of
from skilleval.models.wire import Answered, Json

_XAI_TICKS_IN_A_DOLLAR = 10_000_000_000


class HostedClient(DirectClient):
    def __init__(self, spec: ModelSpec, route: Route) -> None:
        super().__init__(spec, route)
        self._asks_for_caching = caches_on_request(route.provider, route.model)

    async def send(self, body: Json) -> Answered:
        if self._asks_for_caching:
            body = {**body, "messages": with_cache_marks(body["messages"])}
        if self.provider == "openrouter":
            # This asks it to tell the cost of the call.
            body = {**body, "usage": {"include": True}}
        sent = datetime.now(UTC)
        answer = (await super().send(body)).body
        # A malformed answer is reported by the code that reads it.
        with suppress(AttributeError, LookupError, TypeError, ValueError, OverflowError):
            if self.provider == "xai":
                _restate_xai_usage(answer["usage"])
            return Answered(answer, self._cost(answer, sent))
        return Answered(answer)

    def _cost(self, answer: Json, sent: datetime) -> float | None:
        told = answer["usage"]
        facts = facts_for_call(self.facts, told["prompt_tokens"], answer.get("service_tier"), sent)
        return usage_of(told, None, facts, latency=0.0, thinking_share=0.0).cost


def _restate_xai_usage(told: Json) -> None:
    """Put xAI's own cost figure, and its count of reasoning tokens, where others have them."""
    if isinstance(told.get("cost_in_usd_ticks"), int):
        told["cost"] = told["cost_in_usd_ticks"] / _XAI_TICKS_IN_A_DOLLAR
    after_the_prompt = told["total_tokens"] - told["prompt_tokens"]
    told["completion_tokens"] = max(told["completion_tokens"], after_the_prompt)

"""Read what a call used and cost from a provider's reply."""

import math
from typing import Any

from skilleval.core.calls import Usage
from skilleval.models.budget import cost_of
from skilleval.models.facts import Facts

Json = dict[str, Any]


def usage_of(
    told: Json, client_cost: float | None, facts: Facts, latency: float, thinking_share: float
) -> Usage:
    """Read a reply's `usage`. `thinking_share` is the part of its characters that is reasoning."""
    billed = _billed(told)
    input_tokens = _count(told.get("prompt_tokens"))
    # Zeros stand where the provider told nothing.
    if not input_tokens:
        return Usage(cost=billed, latency=latency)
    details = told.get("prompt_tokens_details") or {}
    cached_tokens = _count(details.get("cached_tokens") or told.get("cache_read_input_tokens"))
    if cached_tokens > input_tokens:
        # This server leaves the cached tokens out of its count.
        input_tokens += cached_tokens

    written = _count(told.get("completion_tokens"))
    # Gemini and xAI bill their thinking, and count it only in the total.
    only_in_total = max(0, _count(told.get("total_tokens")) - input_tokens - written)
    output_tokens = written + only_in_total
    counted = _count((told.get("completion_tokens_details") or {}).get("reasoning_tokens"))
    reasoning_tokens = counted or only_in_total or round(thinking_share * output_tokens)

    saved = facts.saving(cached_tokens, _count(told.get("cache_creation_input_tokens")))
    # litellm gives a cost of 0 for a model whose price it does not know.
    cost = client_cost or None
    if billed is not None:
        cost = billed
    elif facts.prices and (cost is None or only_in_total):
        cost = cost_of(input_tokens, output_tokens, facts.prices) - saved
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=cost,
        latency=latency,
        context_share=input_tokens / facts.context if facts.context else None,
        cached_tokens=cached_tokens,
        saved=saved if cost else 0.0,
        reasoning_tokens=reasoning_tokens,
    )


def _count(value: Any) -> int:
    return max(0, int(value or 0))


def _billed(told: Json) -> float | None:
    """Return the provider's own figure for the cost, if it gives one. Here 0 does mean free."""
    cost = told.get("cost")
    if isinstance(cost, dict):
        cost = cost.get("total_cost")
    billed = _dollars(cost)
    if billed is not None and told.get("is_byok"):
        # With the user's own key at the model's maker, OpenRouter's figure is only its fee.
        upstream = _dollars((told.get("cost_details") or {}).get("upstream_inference_cost"))
        return None if upstream is None else billed + upstream
    return billed


def _dollars(value: Any) -> float | None:
    if type(value) in (int, float) and 0 <= value < math.inf:
        return float(value)
    return None

"""Import litellm, and make one call through it."""

import logging
import os
import warnings
from functools import cache
from typing import Any

from skilleval.models.litellm_calls.replies import refusal_in
from skilleval.models.wire import Answered, Json

# The caller limits a call's time, so litellm's own limit must not come first.
_SECONDS_WITHOUT_LIMIT = 7 * 24 * 3600


@cache
def litellm() -> Any:
    """Import litellm. That takes seconds, so it waits for the first cache miss."""
    # Else it fetches prices, which could change mid-run, and reads .env files.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_OFFLINE_MODE"] = "true"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    # These are about litellm's own types, and calls that a stop cancels. No user can mend them.
    warnings.filterwarnings("ignore", module="pydantic")
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")
    return litellm


async def call_litellm(arguments: Json) -> Answered:
    """Return the provider's answer, or raise Refusal. litellm may change `arguments` in place."""
    try:
        response = await litellm().acompletion(
            timeout=_SECONDS_WITHOUT_LIMIT,
            num_retries=0,
            max_retries=0,
            drop_params=False,
            **arguments,
        )
    except Exception as error:  # litellm's errors have no common base.
        is_overflow = isinstance(error, litellm().ContextWindowExceededError)
        raise refusal_in(error, is_overflow) from None
    return Answered(response.model_dump(), response._hidden_params.get("response_cost"))

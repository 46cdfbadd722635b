"""Recover what a provider really sent from litellm's replies and errors."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from skilleval.models.refusals import Refusal, refusal_of, status_in

Json = dict[str, Any]

_PREFIXES = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception - )+")
# litellm wraps an error a few times at most.
_MOST_CAUSES = 10


def as_received(answer: Json) -> Json:
    """Undo what litellm does to a message in OpenAI's format, so that it can be sent back."""
    for choice in answer.get("choices") or ():
        message = choice["message"]
        # This one came by OpenAI's Responses route, and litellm will translate it back.
        if message.get("reasoning_items"):
            continue
        message |= message.pop("provider_specific_fields", None) or {}
        if message.get("reasoning") and message["reasoning"] == message.get("reasoning_content"):
            # litellm made this copy, and a server that writes `reasoning` may refuse it.
            del message["reasoning_content"]
    return answer


def refusal_in(error: Exception, is_overflow: bool) -> Refusal:
    refusal = _as_sent(error) or _as_worded(error)
    if is_overflow:
        return Refusal(400, f"context window exceeded: {refusal.message}")
    return refusal


def _causes(error: BaseException) -> Iterator[BaseException]:
    cause: BaseException | None = error
    for _ in range(_MOST_CAUSES):
        if cause is None:
            return
        yield cause
        cause = cause.__cause__ or cause.__context__


def _as_sent(error: Exception) -> Refusal | None:
    """Find the server's own answer, since litellm changes statuses and drops an error's fields."""
    # The first cause is the real one. litellm makes up responses for the errors around it.
    for cause in reversed(list(_causes(error))):
        response = getattr(cause, "response", None)
        with suppress(AttributeError, RuntimeError):
            if response is not None and response.text and response.status_code >= 300:
                return refusal_of(response.status_code, response.headers, response.text)
        # litellm raises a bare Exception for an error that came with the status 200.
        if type(cause) is Exception and hasattr(cause, "status_code"):
            message = str(getattr(cause, "message", ""))
            if isinstance(cause.status_code, str):
                message += f" [{cause.status_code}]"
            return Refusal(status_in(cause.status_code), message)
    return None


def _as_worded(error: Exception) -> Refusal:
    status = getattr(error, "status_code", None)
    message = _PREFIXES.sub("", str(error))
    # litellm makes up a 500 where there was no HTTP answer.
    if message.startswith("Connection error"):
        status = None
    return Refusal(status, message, getattr(error, "litellm_response_headers", None))

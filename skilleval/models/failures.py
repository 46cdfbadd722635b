"""Decide what a provider's error means for the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.model_spec import ModelSpec

CONTROLS = ("temperature", "seed")
# No server sends this status. Our client uses it, as nginx does, for a refused certificate.
BAD_CERTIFICATE = 495
# These faults of a request may pass, unlike the others from 400 to 499.
_PASSING = (408, 409, 425, 429)
_RATE_LIMITED = (429, 529)

_OVERFLOW = re.compile(
    r"context[ _]?(length|window|size)|maximum context|(prompt|input) is too long"
    r"|exceeds? (the )?context limit|input tokens exceed|string too long",
    re.IGNORECASE,
)
_MAX_TOKENS = re.compile(r"max_(completion_)?tokens\W.{0,40}too (large|high)", re.IGNORECASE)
_NO_TOOLS = re.compile(
    r"(not support|unsupported).{0,40}(tool|function)"
    r"|(tool|function).{0,40}(not |un)(supported|enabled)"
    r"|enable-auto-tool-choice",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|credit|funds|balance)|credit balance", re.I)
_BAD_KEY = re.compile(r"(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid", re.IGNORECASE)
_REFUSAL = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|invalid|not (allowed|permitted|accepted)"
    r"|extra|deprecated|only|must be",
    re.IGNORECASE,
)


def is_overflow(status: int | None, message: str) -> bool:
    too_long = _OVERFLOW.search(message) and not _MAX_TOKENS.search(message)
    return status in (400, 413, 422) and bool(too_long)


def refused_controls(status: int | None, message: str, has_tools: bool) -> set[str]:
    """Return which of the temperature, the seed and the tools an error refuses."""
    if status not in (400, 422):
        return set()
    refused = set()
    if _REFUSAL.search(message):
        refused = {name for name in CONTROLS if re.search(rf"\b{name}\b", message, re.IGNORECASE)}
    if has_tools and _NO_TOOLS.search(message):
        refused.add("tools")
    return refused


def classify(
    status: int | None, message: str, headers: Mapping[str, str], key_name: str, spec: ModelSpec
) -> CallFailed | RunStopped:
    """Return the error that loses this one call, or stops the run. `message` must hold no key."""
    said = f"HTTP {status}: {message}" if status else message
    # Some providers answer 403 for one flagged input, which says nothing about the key.
    moderated = bool(re.search("moderation|flagged", message, re.IGNORECASE))
    if status == 401 or (status == 403 and not moderated) or _BAD_KEY.search(message):
        return RunStopped(f"The provider refused the API key ({said}). Check {key_name}.")
    if status == 402 or _NO_CREDIT.search(message):
        return RunStopped(f"The account is out of credit ({said}). Top it up.")
    if _MAX_TOKENS.search(message):
        return RunStopped(f"The provider refused the answer's length ({said}). Lower --max-tokens.")
    if status == BAD_CERTIFICATE:
        return RunStopped(f"The server's certificate was refused: {message}.")
    if status == 404:
        return RunStopped(
            f"The provider does not know this model or address ({said}). Check the model's name, "
            f"and that {spec.address_option}, if given, ends in the server's API path, such as /v1."
        )
    if status is not None and 400 <= status < 500 and status not in _PASSING:
        return CallFailed(said)
    return CallFailed(
        said,
        retry=True,
        retry_after=_retry_after(headers),
        timed_out=status == 408,
        limited=status in _RATE_LIMITED,
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = {name.lower(): value for name, value in headers.items()}.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", value.strip()):
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None

"""Decide what a provider's error means for the run."""

import re

from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.model_spec import ModelSpec
from skilleval.core.text import shorten
from skilleval.models.refusals import Refusal
from skilleval.models.wire import Client

CONTROLS = ("temperature", "seed")
# No server sends this status. Our client uses it, as nginx does, for a refused certificate.
BAD_CERTIFICATE = 495
TIMED_OUT = 408
_RATE_LIMITED = 429
_REDIRECTS = (301, 302, 303, 307, 308)
# Anthropic has a status of its own for this.
_OVERLOADED = 529
# These faults of a request may pass, unlike the others from 400 to 499.
_PASSING = (TIMED_OUT, 409, 425, _RATE_LIMITED)
_LONGEST_MESSAGE = 300

_OVERFLOW = re.compile(
    r"context[ _]?(length|window|size)|maximum context|(prompt|input) is too long"
    r"|exceeds? (the )?context limit|input tokens exceed|string too long",
    re.IGNORECASE,
)
_MAX_TOKENS = re.compile(r"max_(completion_)?tokens\W.{0,40}too (large|high)", re.IGNORECASE)
_BELOW_THINKING = re.compile(r"max_tokens\W.{0,30}greater than.{0,30}budget", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|credit|funds|balance)|credit balance", re.I)
_SPEND_LIMIT = re.compile(
    r"API usage limits|spend(ing)?[ _](limit|cap)|billing[ _]hard[ _]limit", re.IGNORECASE
)
# Gemini names the quota that was used up, and tells a wait of seconds even for a day's.
_DAILY_QUOTA = re.compile(r"quotaId\W{1,9}\w*PerDay|free-models-per-day")
# No wait helps a request that is larger than a minute's whole allowance.
_OVER_THE_ALLOWANCE = re.compile(r"request too large", re.IGNORECASE)
_BAD_KEY = re.compile(r"(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid", re.IGNORECASE)
_SAYS_OVERLOADED = re.compile(
    r"overload|at capacity|high demand|temporarily|try again|(server|internal)[ _]error"
    r"|service[ _]unavailable|timed? ?out",
    re.IGNORECASE,
)
_SAYS_RATE_LIMITED = re.compile(r"rate[ _-]?limit|too many requests", re.IGNORECASE)
_ABOUT_EFFORT = re.compile(r"(reasoning|output_config)[ _.]effort|\beffort\b", re.IGNORECASE)

_NO_FILES = re.compile(
    r"(image|vision|multi-?modal|pdf|file).{0,40}(not |un)supported"
    r"|(not support|unsupported|no endpoints? .{0,20}support).{0,40}(image|vision|pdf|file)"
    r"|missing data required for image",
    re.IGNORECASE,
)


class NoRoomToThink(RunStopped):
    """The provider refused a limit on output tokens that is below the budget for thinking."""


def is_overflow(refusal: Refusal) -> bool:
    too_long = _OVERFLOW.search(refusal.message) and not _MAX_TOKENS.search(refusal.message)
    return refusal.status in (400, 413, 422) and bool(too_long)


def file_refused(refusal: Refusal) -> CallFailed | None:
    """Tell a refusal of images or PDFs, which llama.cpp sends as a 500 and OpenRouter as a 404."""
    if not _NO_FILES.search(refusal.message):
        return None
    return CallFailed(f"HTTP {refusal.status}: {shorten(refusal.message, _LONGEST_MESSAGE)}")


def is_about_money(refusal: Refusal) -> bool:
    return _is_out_of_credit(refusal) or bool(_SPEND_LIMIT.search(refusal.message))


def classify(refusal: Refusal, client: Client, spec: ModelSpec) -> CallFailed | RunStopped:
    """Return the error that loses this one call, or stops the run. The message must hold no key."""
    said = shorten(refusal.message, _LONGEST_MESSAGE)
    status = _meant_status(refusal)
    if status:
        said = f"HTTP {status}: {said}"
    if _BELOW_THINKING.search(refusal.message):
        return NoRoomToThink(f"--max-tokens leaves the model no room to think ({said}). Raise it.")
    if stop := _fault_of_the_account(refusal, said, client.key_name):
        return RunStopped(stop)
    if stop := _fault_of_a_flag(refusal, said, spec, client.provider):
        return RunStopped(stop)
    is_lasting = status is not None and 400 <= status < 500 and status not in _PASSING
    if is_lasting or _OVER_THE_ALLOWANCE.search(refusal.message):
        return CallFailed(said)
    return CallFailed(
        said,
        retry=True,
        retry_after=refusal.wait,
        timed_out=status == TIMED_OUT,
        limited=status == _RATE_LIMITED,
        overloaded=status == _OVERLOADED,
    )


def _meant_status(refusal: Refusal) -> int | None:
    """An error inside a 200 often has no status of its own, and then its words must tell."""
    if refusal.status != 422:
        return refusal.status
    if _SAYS_RATE_LIMITED.search(refusal.message):
        return _RATE_LIMITED
    if _SAYS_OVERLOADED.search(refusal.message):
        return _OVERLOADED
    return refusal.status


def _is_out_of_credit(refusal: Refusal) -> bool:
    if refusal.status == 402 or _NO_CREDIT.search(refusal.message):
        return True
    # OpenAI's words for it are Gemini's words for a rate limit, so only the error's type tells.
    return refusal.status == _RATE_LIMITED and "insufficient_quota" in refusal.body


def _fault_of_the_account(refusal: Refusal, said: str, key_name: str) -> str | None:
    if _SPEND_LIMIT.search(refusal.message):
        return (
            f"The account has reached its spend limit ({said}). Raise that limit with the "
            "provider, or wait until it resets."
        )
    if _is_out_of_credit(refusal):
        return f"The account is out of credit ({said}). Top it up."
    if refusal.status == _RATE_LIMITED and _DAILY_QUOTA.search(refusal.body):
        return f"The provider's quota for today is used up ({said}). Go on tomorrow."
    # Some providers answer 403 for one flagged input, which says nothing about the key.
    moderated = re.search("moderation|flagged", refusal.message, re.IGNORECASE)
    is_forbidden = refusal.status == 403 and not moderated
    if refusal.status == 401 or is_forbidden or _BAD_KEY.search(refusal.message):
        return f"The provider refused the API key ({said}). Check {key_name}."
    return None


def _fault_of_a_flag(refusal: Refusal, said: str, spec: ModelSpec, provider: str) -> str | None:
    if _MAX_TOKENS.search(refusal.message):
        return f"The provider refused the answer's length ({said}). Lower --max-tokens."
    if refusal.status == BAD_CERTIFICATE:
        return f"The server's certificate was refused: {refusal.message}."
    if refusal.status in _REDIRECTS:
        return (
            f"The server redirects the call (HTTP {refusal.status}), and headers are not sent on "
            f"to another address. Give the final address to {spec.address_option}."
        )
    if refusal.status == 404:
        ending = "ends in the server's API path, such as /v1"
        if provider == "anthropic":
            ending = "does not end in /v1, since /v1/messages is added to it"
        return (
            f"The provider does not know this model or address ({said}). Check the model's name, "
            f"and that {spec.address_option}, if given, {ending}."
        )
    if refusal.status not in (400, 422):
        return None
    if spec.reasoning_effort and _ABOUT_EFFORT.search(refusal.message):
        return (
            f"The provider refused the {spec.role}'s reasoning effort ({said}). Give another "
            f"level to {spec.effort_option}, or leave it out."
        )
    for name in spec.extra_body:
        if re.search(rf"\b{re.escape(name)}\b", refusal.message):
            return (
                f"The provider refused `{name}` in the {spec.role}'s request ({said}). Change it "
                f"in {spec.body_option}, or leave it out."
            )
    return None

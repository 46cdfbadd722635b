"""Put a request in another form when a provider refuses a part of it."""

import re

from skilleval.core.calls import Request
from skilleval.core.records import replace
from skilleval.models.failures import CONTROLS, is_about_money
from skilleval.models.originals import own_fields
from skilleval.models.refusals import Refusal
from skilleval.models.text_tools import as_plain_text
from skilleval.models.wire import Json, body_of

# Besides the controls, a provider may refuse these parts of a request.
_TOOLS = "tools"
_REASONING = "reasoning"
_MAX_TOKENS = "max_tokens"
_SCHEMA = "response_format"
# It stands for earlier tool calls whose reasoning we do not have, or cannot send.
_UNSIGNED_CALLS = "unsigned calls"
# The report names these, since the model may answer differently without them.
_REPORTED = frozenset({*CONTROLS, _TOOLS, _REASONING})

_NOT_ACCEPTED = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|invalid|not (allowed|permitted|accepted)"
    r"|extra|deprecated|only|must be",
    re.IGNORECASE,
)
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|not (allowed|permitted)"
    r"|extra_forbidden|additional propert",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(
    r"(not support|unsupported|no endpoints? .{0,20}support).{0,40}(tool|function)"
    r"|(tool|function).{0,40}(not |un)(supported|enabled)"
    r"|enable-auto-tool-choice",
    re.IGNORECASE,
)
# llama.cpp refuses tools with a 500, unless it was started with this flag.
_NEEDS_JINJA = re.compile(r"requires --jinja")
_ABOUT_REASONING = re.compile(r"reasoning|thinking|thought|signature", re.IGNORECASE)
_ABOUT_SCHEMA = re.compile(
    r"response_format|json_schema|grammar|structured|requested parameters", re.IGNORECASE
)


class Form:
    """The form in which one request is sent. It changes with each refusal that it can meet."""

    def __init__(self, request: Request, known: frozenset[str], text_only: bool) -> None:
        """`known` holds the parts that the model refused in earlier requests."""
        self._request = request
        self._text_only = text_only
        self._has_calls = any(message.tool_calls for message in request.messages)
        self._uses_tools = bool(request.tools) or self._has_calls
        self._originals = [message.original for message in request.messages if message.original]
        self._avoided = set(known)
        # Later requests should avoid these parts too, if this one is answered in the end.
        self.lasting: set[str] = set()

    @property
    def dropped(self) -> set[str]:
        """Return what the report must say was left out of this request."""
        dropped = self._avoided & _REPORTED
        if not self._uses_tools:
            dropped.discard(_TOOLS)
        if not self._originals:
            dropped.discard(_REASONING)
        if _UNSIGNED_CALLS in self._avoided:
            dropped.add(_REASONING)
        return dropped

    @property
    def calls_in_text(self) -> bool:
        """Tell whether tool calls are spelled out, and so must be read from the reply's text."""
        if not self._uses_tools:
            return False
        if self._text_only or self._avoided & {_TOOLS, _UNSIGNED_CALLS}:
            return True
        # With every tool withdrawn, providers refuse the earlier calls unless they are text.
        return not (self._request.tools or self._sends_originals)

    @property
    def _sends_originals(self) -> bool:
        return bool(self._originals) and _REASONING not in self._avoided

    def body(self) -> Json:
        request = self._request
        if self.calls_in_text:
            request = as_plain_text(request)
        elif self._sends_originals:
            request = replace(request, tools=request.signed_tools)
        elif self._originals:
            messages = tuple(replace(message, original="") for message in request.messages)
            request = replace(request, messages=messages)
        body = body_of(request)
        if _MAX_TOKENS in self._avoided and _MAX_TOKENS in body:
            body["max_completion_tokens"] = body.pop(_MAX_TOKENS)
        for name in self._avoided & {*CONTROLS, _SCHEMA}:
            body.pop(name, None)
        return body

    def adapt(self, refusal: Refusal) -> bool:
        """Avoid what the provider refused. Return False if no other form is left to try."""
        if is_about_money(refusal):
            return False
        named = self._parts_named_in(refusal) - self._avoided
        if named:
            self._avoided |= named
            self.lasting |= named
            return True
        suspect = self._suspect(refusal)
        if suspect is None:
            return False
        self._avoided.add(suspect)
        return True

    def _parts_named_in(self, refusal: Refusal) -> set[str]:
        """Return the parts that the error says this model does not take at all."""
        message = refusal.message
        named = set()
        # OpenRouter answers 404 when none of a model's hosts takes some part of the request.
        if self._uses_tools and refusal.status in (400, 404, 422) and _NO_TOOLS.search(message):
            named.add(_TOOLS)
        if self._uses_tools and _NEEDS_JINJA.search(message):
            named.add(_TOOLS)
        if self._request.reply_schema and _ABOUT_SCHEMA.search(message):
            named.add(_SCHEMA)
        if refusal.status not in (400, 422):
            return named
        if _NOT_ACCEPTED.search(message):
            named |= {name for name in CONTROLS if re.search(rf"\b{name}\b", message, re.I)}
        if self._request.max_tokens and "max_completion_tokens" in message:
            named.add(_MAX_TOKENS)
        if self._sends_originals and self._names_an_own_field(message):
            # The tools are not at fault if the field is one of a tool call's.
            named.discard(_TOOLS)
            named.add(_REASONING)
        return named

    def _names_an_own_field(self, message: str) -> bool:
        if not _UNKNOWN_FIELD.search(message):
            return False
        fields = {name for original in self._originals for name in own_fields(original)}
        return any(re.search(rf"\b{re.escape(name)}\b", message) for name in fields)

    def _suspect(self, refusal: Refusal) -> str | None:
        """Return a part to leave out of this one request, when the error does not name any."""
        if refusal.status not in (400, 422):
            return None
        if self._request.reply_schema and _SCHEMA not in self._avoided:
            return _SCHEMA
        if self.calls_in_text or not _ABOUT_REASONING.search(refusal.message):
            return None
        # A signature is void under another system prompt, as in the replays of `evolve`.
        if self._sends_originals:
            return _REASONING
        # A reply that an earlier version cached has no reasoning to send back.
        return _UNSIGNED_CALLS if self._has_calls else None

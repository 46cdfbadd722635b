"""Our records in OpenAI's chat format, and back. Both clients speak it."""

import json
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Protocol

from skilleval.core.calls import Message, Reply, Request, ToolCall, Usage
from skilleval.core.errors import CallFailed
from skilleval.core.text import encodable
from skilleval.models.facts import Facts
from skilleval.models.failures import CONTROLS

Json = dict[str, Any]

# Servers report these as if the reply were whole.
_BROKEN = re.compile("error|malformed_response|unspecified|abort|insufficient", re.IGNORECASE)
_CUT_OFF = re.compile("length|max_tokens|context_window", re.IGNORECASE)
_WITHHELD = re.compile("filter|safety|sensitive|refusal|recitation|blocklist|prohibited", re.I)
_THOUGHT = re.compile(r"<(think|thinking)>(.*?)</\1>(.*)", re.DOTALL)


class Refusal(Exception):
    """No status means that no HTTP answer came."""

    def __init__(self, status: int | None, message: str, headers: Mapping[str, str] | None = None):
        self.status, self.message, self.headers = status, message, headers or {}


@dataclass(frozen=True)
class Answered:
    body: Json
    # Where the client knows it better than the table of prices does.
    cost: float | None = None


class Client(Protocol):
    provider: str
    key_name: str
    # The variable whose key goes out with each call, or None where no key is set.
    key_sent: str | None
    facts: Facts

    async def send(self, body: Json, timeout: float | None) -> Answered:
        """Raises Refusal."""


def body_of(request: Request, dropped: Collection[str]) -> Json:
    body: Json = {"messages": [_wire(message) for message in request.messages]}
    body |= {name: getattr(request, name) for name in CONTROLS if name not in dropped}
    if request.max_tokens:
        body["max_tokens"] = request.max_tokens
    if request.tools:
        body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
    return body


def _wire(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.content}
    if message.tool_call_id:
        wire["tool_call_id"] = message.tool_call_id
    for call in message.tool_calls:
        # Providers refuse a history with a malformed call in it; the tool's error tells of it.
        try:
            arguments = call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
        except (ValueError, RecursionError):
            arguments = "{}"
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name) or "_"
        function = {"name": name, "arguments": arguments}
        wire.setdefault("tool_calls", []).append(
            {"id": call.id, "type": "function", "function": function}
        )
    return wire


def reply_of(answered: Answered, facts: Facts, latency: float, dropped: Collection[str]) -> Reply:
    try:
        return _reply(answered, facts, latency, dropped)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise CallFailed("the reply holds no answer", retry=True) from None


def _reply(answered: Answered, facts: Facts, latency: float, dropped: Collection[str]) -> Reply:
    body = answered.body
    choice = body["choices"][0]
    message, finish = choice["message"], str(choice.get("finish_reason"))
    # litellm puts there what it does not know.
    choice = {**choice, **(choice.get("provider_specific_fields") or {})}
    native = choice.get("native_finish_reason")
    if broken := next((word for word in (native, finish) if _BROKEN.search(str(word))), None):
        raise CallFailed(f"the provider broke off its reply ({_text(broken)[:40]})", retry=True)
    empty = not any(message.get(key) for key in ("content", "tool_calls"))
    if choice.get("error") or body.get("error") or (empty and not choice.get("finish_reason")):
        raise CallFailed("the provider broke off its reply", retry=True)
    if _WITHHELD.search(finish):
        raise CallFailed("the provider's content filter withheld the reply")
    text = _text(message.get("content"))
    reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
    if not reasoning and (thought := _THOUGHT.match(text)):
        reasoning, text = thought[2], thought[3]
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return Reply(
        text=text,
        finish="cut_off" if _CUT_OFF.search(finish) else "stop",
        usage=_usage(body.get("usage") or {}, answered.cost, facts, latency),
        created=time.time(),
        reasoning=reasoning,
        tool_calls=tuple(
            ToolCall("call", _text(each.get("name")), _text(each.get("arguments")))
            for each in functions
        ),
        context_size=facts.context,
        model_version=_text(body.get("model")) or None,
        fingerprint=_text(body.get("system_fingerprint")) or None,
        dropped=tuple(sorted(dropped)),
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "".join(
            part.get("text") or ""
            for part in value
            if part.get("type") in ("text", "output_text", None)
        )
    return encodable(
        value if isinstance(value, str) else "" if value is None else json.dumps(value)
    )


def _usage(told: Json, cost: float | None, facts: Facts, latency: float) -> Usage:
    # Zeros stand where the provider told nothing.
    if (given := int(told.get("prompt_tokens") or 0)) <= 0:
        return Usage(latency=latency)
    taken = max(0, int(told.get("completion_tokens") or 0))
    details = told.get("prompt_tokens_details") or {}
    read = int(details.get("cached_tokens") or told.get("cache_read_input_tokens") or 0)
    if read > given:
        # This server leaves the cached tokens out of its count.
        given += read
    written = int(told.get("cache_creation_input_tokens") or 0)
    saved = facts.saving(read, written)
    if not cost and (prices := facts.prices):
        cost = (given * prices[0] + taken * prices[1]) / 1e6 - saved
    share = given / facts.context if facts.context else None
    return Usage(given, taken, cost or None, latency, share, read, saved if cost else 0.0)

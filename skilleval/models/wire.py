"""Turn our records into OpenAI's chat format, which both clients speak, and back."""

import json
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Protocol

from skilleval.core.calls import Message, Reply, Request, ToolCall, Usage
from skilleval.core.errors import CallFailed
from skilleval.core.text import encodable
from skilleval.models.budget import cost_of
from skilleval.models.facts import Facts
from skilleval.models.failures import CONTROLS

Json = dict[str, Any]

# Servers report these as if the reply were whole.
_BROKEN = re.compile("error|malformed_response|unspecified|abort|insufficient", re.IGNORECASE)
_CUT_OFF = re.compile("length|max_tokens|context_window", re.IGNORECASE)
_WITHHELD = re.compile("filter|safety|sensitive|refusal|recitation|blocklist|prohibited", re.I)
_THOUGHT = re.compile(r"<(think|thinking)>(.*?)</\1>(.*)", re.DOTALL)


class Refusal(Exception):
    """A client's call failed. Where there is no status, no HTTP answer came."""

    def __init__(self, status: int | None, message: str, headers: Mapping[str, str] | None = None):
        self.status = status
        self.message = message
        self.headers = headers or {}


@dataclass(frozen=True)
class Answered:
    body: Json
    # It is set where the client knows it better than the table of prices does.
    cost: float | None = None


class Client(Protocol):
    provider: str
    key_name: str
    # The variable whose key goes out with each call, or None where no key is set.
    key_sent: str | None
    facts: Facts

    async def send(self, body: Json, timeout: float | None) -> Answered:
        """Return the provider's answer, or raise Refusal."""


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
    if message.tool_calls:
        wire["tool_calls"] = [_wire_call(call) for call in message.tool_calls]
    return wire


def _wire_call(call: ToolCall) -> Json:
    # Providers refuse a history with a malformed call in it. The tool's error tells of it.
    try:
        is_object = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_object = False
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name) or "_"
    function = {"name": name, "arguments": call.arguments if is_object else "{}"}
    return {"id": call.id, "type": "function", "function": function}


def reply_of(answered: Answered, facts: Facts, latency: float, dropped: Collection[str]) -> Reply:
    try:
        return _reply(answered, facts, latency, dropped)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise CallFailed("the reply holds no answer", retry=True) from None


def _reply(answered: Answered, facts: Facts, latency: float, dropped: Collection[str]) -> Reply:
    body = answered.body
    choice = body["choices"][0]
    message = choice["message"]
    finish = str(choice.get("finish_reason"))
    _check_whole(body, choice, finish)
    text = _text(message.get("content"))
    reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
    thought = None if reasoning else _THOUGHT.match(text)
    if thought:
        reasoning = thought[2]
        text = thought[3]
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


def _check_whole(body: Json, choice: Json, finish: str) -> None:
    """Raise CallFailed where the provider broke off or withheld its reply."""
    is_empty = not any(choice["message"].get(key) for key in ("content", "tool_calls"))
    # litellm puts there what it does not know.
    choice = {**choice, **(choice.get("provider_specific_fields") or {})}
    for reason in (choice.get("native_finish_reason"), finish):
        if _BROKEN.search(str(reason)):
            raise CallFailed(f"the provider broke off its reply ({_text(reason)[:40]})", retry=True)
    if choice.get("error") or body.get("error") or (is_empty and not choice.get("finish_reason")):
        raise CallFailed("the provider broke off its reply", retry=True)
    if _WITHHELD.search(finish):
        raise CallFailed("the provider's content filter withheld the reply")


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "".join(
            part.get("text") or ""
            for part in value
            if part.get("type") in ("text", "output_text", None)
        )
    if value is None:
        return ""
    return encodable(value if isinstance(value, str) else json.dumps(value))


def _usage(told: Json, cost: float | None, facts: Facts, latency: float) -> Usage:
    input_tokens = int(told.get("prompt_tokens") or 0)
    # Zeros stand where the provider told nothing.
    if input_tokens <= 0:
        return Usage(latency=latency)
    output_tokens = max(0, int(told.get("completion_tokens") or 0))
    details = told.get("prompt_tokens_details") or {}
    cached_tokens = int(details.get("cached_tokens") or told.get("cache_read_input_tokens") or 0)
    if cached_tokens > input_tokens:
        # This server leaves the cached tokens out of its count.
        input_tokens += cached_tokens
    saved = facts.saving(cached_tokens, int(told.get("cache_creation_input_tokens") or 0))
    if not cost and facts.prices:
        cost = cost_of(input_tokens, output_tokens, facts.prices) - saved
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=cost or None,
        latency=latency,
        context_share=input_tokens / facts.context if facts.context else None,
        cached_tokens=cached_tokens,
        saved=saved if cost else 0.0,
    )

"""Turn our records into OpenAI's chat format, which both clients speak, and back."""

import json
import re
import time
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import asdict

from skilleval.core.attachments import Attachment
from skilleval.core.calls import Message, Reply, Request, ToolCall
from skilleval.core.errors import CallFailed
from skilleval.core.text import encodable
from skilleval.models.facts import Facts
from skilleval.models.originals import original_of, restored
from skilleval.models.usage import usage_of

Json = dict[str, Any]

# Servers report these as if the reply were whole.
_BROKEN = re.compile("error|malformed_response|unspecified|abort|insufficient", re.IGNORECASE)
_CUT_OFF = re.compile("length|max_tokens|context_window", re.IGNORECASE)
_WITHHELD = re.compile("filter|safety|sensitive|refusal|recitation|blocklist|prohibited", re.I)
_THOUGHT = re.compile(r"<(think|thinking)>(.*?)</\1>(.*)", re.DOTALL)


class Answered(Struct, frozen=True):
    body: Json
    # It is set where the client knows it better than the table of prices does.
    cost: float | None = None


class Client(Protocol):
    """A client adds its model's name, reasoning effort, extra body and headers to each request."""

    provider: str
    key_name: str
    # The variable whose key goes out with each call, or None where no key is set.
    key_sent: str | None
    facts: Facts

    async def send(self, body: Json) -> Answered:
        """Return the provider's answer, or raise Refusal. The caller limits the time."""


def body_of(request: Request) -> Json:
    body: Json = {
        "messages": _wire_messages(request.messages),
        "temperature": request.temperature,
        "seed": request.seed,
    }
    if request.max_tokens:
        body["max_tokens"] = request.max_tokens
    if request.tools:
        body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
    if request.reply_schema:
        schema = {"name": "reply", "strict": True, "schema": request.reply_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _wire_messages(messages: Sequence[Message]) -> list[Json]:
    wired = []
    # An original has the provider's ids for its calls, so their results need those too.
    sent_ids: dict[str, str] = {}
    for message in messages:
        wire: Json = {"role": message.role, "content": _wire_content(message)}
        if message.tool_call_id:
            wire["tool_call_id"] = sent_ids.get(message.tool_call_id, message.tool_call_id)
        if message.tool_calls:
            wire["tool_calls"] = [_wire_call(call) for call in message.tool_calls]
        if message.original:
            wire = restored(wire, message.original)
            for call, sent in zip(message.tool_calls, wire.get("tool_calls", ()), strict=False):
                sent_ids[call.id] = sent["id"]
        wired.append(wire)
    return wired


def _wire_content(message: Message) -> str | list[Json]:
    """Put each file after its name and before the question, which is where models read it best."""
    if not message.attachments:
        return message.content
    parts: list[Json] = []
    for file in message.attachments:
        parts.append({"type": "text", "text": f"{file.name}:"})
        parts.append(_wire_file(file))
    parts.append({"type": "text", "text": message.content})
    return parts


def _wire_file(file: Attachment) -> Json:
    url = f"data:{file.media_type};base64,{file.data}"
    if file.kind == "image":
        return {"type": "image_url", "image_url": {"url": url}}
    # A server may go by the name's ending, whatever the content is.
    name = PurePosixPath(file.name).stem + ".pdf"
    return {"type": "file", "file": {"filename": name, "file_data": url}}


def _wire_call(call: ToolCall) -> Json:
    # Providers refuse a history with a malformed call in it. The tool's error tells of it.
    try:
        is_object = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_object = False
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name) or "_"
    function = {"name": name, "arguments": call.arguments if is_object else "{}"}
    return {"id": call.id, "type": "function", "function": function}


def reply_of(
    answered: Answered,
    facts: Facts,
    latency: float,
    dropped: Collection[str],
    offered_tools: bool = False,
) -> Reply:
    """Read a reply. The provider's own message is kept only if tools were offered."""
    try:
        return _reply(answered, facts, latency, dropped, offered_tools)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise CallFailed("the reply holds no answer", retry=True) from None


def _reply(
    answered: Answered, facts: Facts, latency: float, dropped: Collection[str], offered_tools: bool
) -> Reply:
    body = answered.body
    choice = body["choices"][0]
    message = choice["message"]
    finish = str(choice.get("finish_reason"))
    refusal = _text(message.get("refusal"))
    if not refusal:
        _check_whole(body, choice, finish)
    text = _text(message.get("content")) or refusal
    reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
    thought = None if reasoning else _THOUGHT.match(text)
    if thought:
        reasoning = thought[2]
        text = thought[3]
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = tuple(
        ToolCall("call", _text(each.get("name")), _text(each.get("arguments")))
        for each in functions
    )
    characters = len(reasoning) + len(text) + sum(len(call.arguments) for call in calls)
    thinking_share = len(reasoning) / max(1, characters)
    return Reply(
        text=text,
        finish="cut_off" if _CUT_OFF.search(finish) else "stop",
        usage=usage_of(body.get("usage") or {}, answered.cost, facts, latency, thinking_share),
        created=time.time(),
        reasoning=reasoning,
        tool_calls=calls,
        context_size=facts.context,
        model_version=_text(body.get("model")) or None,
        fingerprint=_text(body.get("system_fingerprint")) or None,
        dropped=tuple(sorted(dropped)),
        original=original_of(message, bool(thought)) if offered_tools else "",
        is_refusal=bool(refusal),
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

"""Ask a model that is not under test until its reply can be used."""

import json
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from msgspec import Struct

from skilleval.core.attachments import Attachment
from skilleval.core.calls import Message, Reply, Request, total_usage
from skilleval.core.errors import CallFailed, FailureKind, NotCached
from skilleval.core.protocols import Model
from skilleval.core.reasoning import thinking_ran_out, without_reasoning
from skilleval.core.records import replace
from skilleval.core.schema import Schema
from skilleval.core.text import encodable, shorten
from skilleval.scoring.reply_json import value_under
from skilleval.scoring.reply_shapes import object_with

T = TypeVar("T")

# How many new, unusable replies end the asking.
ASKS = 3
# The keys of the unusable replies that each model gave during this command.
_UNUSABLE: WeakKeyDictionary[Model, set[str]] = WeakKeyDictionary()


class Overflow(CallFailed):
    """The prompt did not fit the model's context window."""


class MalformedReply(CallFailed):
    """The model answered, and did not keep the format."""

    @property
    def kind(self) -> FailureKind:
        return "malformed"


class Wanted(Struct, frozen=True):
    """The reply should be a JSON object that has a value of this shape under this key."""

    key: str
    shape: Schema


async def ask_for(
    model: Model,
    instructions: str,
    data: Any,
    wanted: Wanted,
    read: Callable[[Any], T],
    **request: Any,
) -> T:
    """Ask for a JSON object, and return what `read` makes of the wanted value.

    `read` raises an error for a value that it cannot use, and the model is then asked again. Not
    every server holds a reply to its shape, so `read` cannot count on that.
    """
    value, _ = await ask_in_json(model, instructions, data, wanted, read, **request)
    return value


async def ask_in_json(
    model: Model,
    instructions: str,
    data: Any,
    wanted: Wanted,
    read: Callable[[Any], T],
    **request: Any,
) -> tuple[T, Reply]:
    """Work as `ask_for` does, and also return the reply that was used."""

    def read_reply(reply: Reply) -> T:
        return read(value_under(wanted.key, reply.text))

    document = json.dumps(data, ensure_ascii=False, indent=1)
    reminder = f'Reply with one JSON object that has "{wanted.key}", as described.'
    request["reply_schema"] = object_with(**{wanted.key: wanted.shape})
    return await _ask_until_usable(model, instructions, document, reminder, read_reply, **request)


async def ask_in_prose(
    model: Model, instructions: str, text: str, read: Callable[[str], T], case_id: str
) -> tuple[T, Reply]:
    """Ask for a reply of any form, and return what `read` makes of it, with the reply itself."""

    def read_reply(reply: Reply) -> T:
        answer = without_reasoning(reply.text)
        if not answer or reply.finish == "cut_off":
            raise ValueError("the reply is empty or cut off")
        return read(answer)

    reminder = "Reply again, in the form that was described."
    instructions = encodable(instructions)
    return await _ask_until_usable(model, instructions, text, reminder, read_reply, case=case_id)


async def _ask_until_usable(
    model: Model,
    instructions: str,
    text: str,
    reminder: str,
    read: Callable[[Reply], T],
    attachments: tuple[Attachment, ...] = (),
    **request: Any,
) -> tuple[T, Reply]:
    """Ask until a reply is usable, or until ASKS new replies were not.

    The reply that is returned has the usage of all the tries.

    Unusable replies that an earlier command left in the cache do not count. Otherwise a model that
    was out of order for a while would fail every rerun too.
    """
    user = Message("user", encodable(text), attachments=attachments)
    question = (Message("system", instructions), user)
    request = {"temperature": 0.0, "seed": 0, "arm": "judge", **request}
    unusable = _UNUSABLE.setdefault(model, set())
    last_text = ""
    fault = ""
    ask = 0
    new_replies = 0
    usages = []
    while new_replies < ASKS:
        messages: tuple[Message, ...] = question
        # After every ASKS replies the conversation starts afresh.
        if ask % ASKS:
            messages += (Message("assistant", last_text or "..."), Message("user", reminder))
        asking = Request(messages, ask=ask, **request)
        if ask % ASKS == ASKS - 1:
            # Some servers accept a schema and then cannot answer, so the last try has none.
            asking = replace(asking, reply_schema=None)
        try:
            reply = await model.complete(asking)
        except NotCached:
            if ask < ASKS or new_replies:
                raise
            # The cache holds a whole failed attempt, which --offline must repeat as it was.
            break
        if reply.finish == "context_overflow":
            raise Overflow("the prompt overflowed its context window")
        usages.append(reply.usage)
        try:
            return read(reply), replace(reply, usage=total_usage(usages))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            last_text = reply.text
            fault = _fault_of(reply)
        # Trials with the same answer share their replies, so that they get the same result.
        if not reply.cached or reply.key in unusable:
            unusable.add(reply.key)
            new_replies += 1
        ask += 1
    raise MalformedReply(fault)


def _fault_of(last_reply: Reply) -> str:
    if last_reply.is_refusal:
        return f"it refused to answer, saying '{shorten(last_reply.text, 120)}'"
    if thinking_ran_out(last_reply):
        return (
            "its thinking used up the tokens that a reply may have, so lower its reasoning effort "
            "or allow it more tokens"
        )
    return f"its reply was malformed {ASKS} times, last: '{shorten(last_reply.text, 60)}'"

"""Keep a provider's own message, and send it back with the results of its tool calls.

A thinking model puts its reasoning, or a signature of it, in fields that differ by provider, and
refuses the next request unless they come back unchanged. So no list of known fields is used.
"""

import json
from typing import Any

Json = dict[str, Any]

# Our own records hold these, or they mean nothing in a request.
_OF_A_MESSAGE = frozenset({"role", "content", "tool_calls"})
_OF_A_CALL = frozenset({"id", "type", "function", "index"})
_OF_A_FUNCTION = frozenset({"name", "arguments"})


def original_of(message: Json, has_inline_reasoning: bool) -> str:
    """Return the message as JSON, or nothing if our own records hold all that it says."""
    kept = _filled(message)
    if "tool_calls" in kept:
        kept["tool_calls"] = [_filled(call) for call in kept["tool_calls"]]
    has_parts = isinstance(kept.get("content"), list)
    if has_inline_reasoning or has_parts or _own_fields(kept):
        return json.dumps(kept)
    return ""


def own_fields(original: str) -> set[str]:
    """Return the names of the fields that the provider added to a message."""
    return _own_fields(json.loads(original))


def restored(ours: Json, original: str) -> Json:
    """Return the provider's message, with the calls that we carried out.

    Those can differ from its own: a malformed call is mended, and too many are cut short.
    """
    theirs: Json = json.loads(original)
    their_calls = theirs.pop("tool_calls", [])
    if not (their_calls and "tool_calls" in ours):
        # The text was an action, or a call in prose that the harness has made a real one.
        return theirs | ours
    calls = [
        _restored_call(our_call, their_call)
        for our_call, their_call in zip(ours["tool_calls"], their_calls, strict=False)
    ]
    return {"role": "assistant", "content": None, **theirs, "tool_calls": calls}


def _restored_call(ours: Json, theirs: Json) -> Json:
    call = theirs | ours
    call["function"] = theirs["function"] | ours["function"]
    # A signature may cover the id, or be a part of it.
    if isinstance(theirs.get("id"), str) and theirs["id"]:
        call["id"] = theirs["id"]
    return call


def _filled(fields: Json) -> Json:
    """Leave out the fields that hold nothing, which some servers write and then refuse."""
    return {name: value for name, value in fields.items() if not _is_void(value)}


def _is_void(value: Any) -> bool:
    # An empty text is not void: DeepSeek wants even empty reasoning back.
    if isinstance(value, dict):
        return all(map(_is_void, value.values()))
    return value is None or value == []


def _own_fields(message: Json) -> set[str]:
    names = message.keys() - _OF_A_MESSAGE
    for call in message.get("tool_calls", ()):
        names |= call.keys() - _OF_A_CALL
        names |= _filled(call["function"]).keys() - _OF_A_FUNCTION
    return names

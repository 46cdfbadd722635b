"""Turn the conversation in an entry of evals.json into our `history`, `turns` and `user`."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from skilleval.core.values import as_text
from skilleval.inputs.published_shapes import ASSERTIONS, EXPECTED, PROMPTS
from skilleval.inputs.references import CannotRun
from skilleval.inputs.templates import as_list
from skilleval.inputs.unused import CONVERSATION, is_empty

# These keys list what the user says after the prompt. The others list what was said before it.
_FOLLOW_UPS = ("turns", "follow_ups", "followups")
# Other tools have a model play the user by these keys.
_SIMULATED = ("simulated_user", "responder")
_TEXTS = ("content", *PROMPTS, "user", "input", "message", "text")
_LABELS = ("id", "turn", "name", "description", "note", "notes")


@dataclass
class Conversation:
    prompt: Any
    # These are in our own format.
    keys: dict[str, Any] = field(default_factory=dict)
    # Each is tied to the turn that it stood in.
    assertions: list[Any] = field(default_factory=list)
    # These keys of its messages took no effect.
    unused: list[str] = field(default_factory=list)


class _Message(Struct, frozen=True):
    role: str
    text: str
    assertions: list[Any]


def take_conversation(entry: dict[str, Any], prompt: Any) -> Conversation:
    """Take the keys of a conversation out of an entry. Raise CannotRun for one that we cannot hold.

    Where the entry has no `prompt`, one of the user's messages becomes it.
    """
    found = Conversation(prompt)
    given = [key for key in CONVERSATION if not is_empty(entry.get(key))]
    # Earlier messages are read last, so that `turns` can supply the prompt.
    for key in sorted(given, key=lambda key: key not in _FOLLOW_UPS):
        listed = entry.pop(key)
        if not isinstance(listed, list):
            raise CannotRun(f"`{key}` is no list of messages")
        messages = [_message(each, key, found) for each in listed]
        is_the_user_alone = all(message.role == "user" for message in messages)
        if is_the_user_alone and (key in _FOLLOW_UPS or is_empty(found.prompt)):
            _add_turns(found, messages, key)
        else:
            _add_history(found, messages, key)
    _take_user(entry, found)
    return found


def _take_user(entry: dict[str, Any], found: Conversation) -> None:
    for key in ("user", "simulated_user"):
        brief = entry.get(key)
        if isinstance(brief, str) and not is_empty(brief) and "user" not in found.keys:
            found.keys["user"] = entry.pop(key)
    for key in _SIMULATED:
        if entry.get(key):
            # To score the first answer alone would count against a skill that asks first.
            raise CannotRun(f"`{key}` is another tool's simulated user; write its brief as `user`")
    # Without a user, other tools mean an agent's steps by this key.
    if "user" in found.keys and "max_turns" in entry:
        found.keys["max_turns"] = entry.pop("max_turns")


def _message(given: Any, key: str, found: Conversation) -> _Message:
    rest = dict(given) if isinstance(given, dict) else {"content": given}
    role = rest.pop("role", "user")
    text = next((rest.pop(name) for name in _TEXTS if name in rest), None)
    if role not in ("user", "assistant") or not isinstance(text, str) or is_empty(text):
        raise CannotRun(f"`{key}` has a message that is no text of the user or the assistant")
    assertions = [each for name in ASSERTIONS for each in as_list(rest.pop(name, None))]
    for name in EXPECTED:
        if not assertions and not is_empty(rest.get(name)):
            assertions = [f"The reply agrees with this: {as_text(rest.pop(name))}"]
    if rest.get("deliver_when") == "always":
        del rest["deliver_when"]
    for name, value in rest.items():
        if name in (*_LABELS, *EXPECTED):
            found.unused.append(f"{key}.{name}")
        elif not is_empty(value):
            # It may be a condition for sending the message, or a check.
            raise CannotRun(f"a message in `{key}` has `{name}`, which skilleval cannot follow")
    return _Message(role, text, assertions)


def _add_turns(found: Conversation, messages: list[_Message], key: str) -> None:
    if "turns" in found.keys:
        raise CannotRun(f"`{key}` is a second list of turns")
    if is_empty(found.prompt):
        found.prompt = messages[0].text
    elif key != "turns" or messages[0].text != found.prompt:
        messages = [_Message("user", as_text(found.prompt), []), *messages]
    found.keys["turns"] = [message.text for message in messages[1:]]
    for turn, message in enumerate(messages, 1):
        for each in message.assertions:
            item = each if isinstance(each, dict) else {"text": each}
            found.assertions.append(item | {"turn": turn})


def _add_history(found: Conversation, messages: list[_Message], key: str) -> None:
    if any(message.assertions for message in messages):
        raise CannotRun(f"`{key}` has checks on messages that are already written")
    last = messages[-1]
    if last.role == "user" and (is_empty(found.prompt) or last.text == found.prompt):
        found.prompt = last.text
        messages = messages[:-1]
    roles = [message.role for message in messages]
    is_whole = roles == ["user", "assistant"] * (len(roles) // 2)
    if not is_whole or is_empty(found.prompt) or key in _FOLLOW_UPS or "history" in found.keys:
        raise CannotRun(f"`{key}` is not an exchange of messages that leads up to the prompt")
    found.keys["history"] = [{"role": each.role, "content": each.text} for each in messages]

"""Read JSON Lines in which each line is a chat message, or a whole conversation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.inputs.transcripts.codex import note_call
from skilleval.inputs.transcripts.content import mapping_in
from skilleval.inputs.transcripts.conversation import Conversation
from skilleval.inputs.transcripts.lines import Row
from skilleval.inputs.transcripts.messages import add_assistant_message, add_user_message

NAME = "chat"
_MESSAGE_LISTS = ("messages", "conversation", "conversations")
# Where each line is one message, one of these keys may say which conversation it is from.
_CONVERSATION_IDS = ("conversation_id", "session_id", "thread_id", "chat_id")
_USER = ("user", "human")
_ASSISTANT = ("assistant", "gpt", "ai", "model")


def claims(record: dict[str, Any]) -> bool:
    messages = _messages_in(record) or [record]
    return any(_role_of(message) in _USER + _ASSISTANT for message in messages)


def read(file: Path, rows: Sequence[Row]) -> list[Conversation]:
    by_id: dict[tuple[str, object], Conversation] = {}
    for position, (line, record) in enumerate(rows):
        messages = _messages_in(record)
        key: tuple[str, object] = ("record", position)
        if not messages:
            messages = [record]
            key = ("id", str([record.get(name) for name in _CONVERSATION_IDS]))
        conversation = by_id.setdefault(key, Conversation(file))
        for message in messages:
            _read_message(conversation, line, message)
    return list(by_id.values())


def _messages_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    for key in _MESSAGE_LISTS:
        if isinstance(record.get(key), list):
            return [mapping_in(message) for message in record[key]]
    return []


def _role_of(message: dict[str, Any]) -> str:
    return str(message.get("role") or message.get("from")).strip().lower()


def _read_message(conversation: Conversation, line: int, message: dict[str, Any]) -> None:
    role = _role_of(message)
    content = message.get("content") or message.get("value") or message.get("parts")
    if role in _USER:
        add_user_message(conversation, line, content)
    elif role in _ASSISTANT:
        add_assistant_message(conversation, content)
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            function = mapping_in(mapping_in(call).get("function"))
            conversation.latest.note_call(function.get("name"), function.get("arguments"))
    else:
        note_call(conversation, message)

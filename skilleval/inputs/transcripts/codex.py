"""Read the log that Codex keeps of a session, under ~/.codex/sessions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.inputs.transcripts.content import blocks_of, mapping_in
from skilleval.inputs.transcripts.conversation import Conversation
from skilleval.inputs.transcripts.lines import Row
from skilleval.inputs.transcripts.messages import (
    add_assistant_message,
    add_user_message,
    note_injected_skills,
)

NAME = "Codex"
# Each type of tool call has its arguments under one of these keys.
_ARGUMENTS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "local_shell_call": "action",
}


def claims(record: dict[str, Any]) -> bool:
    is_an_item = record.get("type") in ("session_meta", "response_item")
    return is_an_item and isinstance(record.get("payload"), dict)


def read(file: Path, rows: Sequence[Row]) -> list[Conversation]:
    """Read the items that went to the model. The events only repeat them for the screen."""
    conversation = Conversation(file)
    for line, record in rows:
        kind = record.get("type")
        payload = mapping_in(record.get("payload"))
        is_summary = mapping_in(record.get("metadata")).get("compaction_output")
        if kind == "session_meta" and "subagent" in mapping_in(payload.get("source")):
            conversation.is_subagent = True
        elif kind == "event_msg" and payload.get("type") == "turn_aborted":
            conversation.latest.was_interrupted = True
        elif kind == "response_item" and not is_summary:
            _read_item(conversation, line, payload)
    return [conversation]


def note_call(conversation: Conversation, item: dict[str, Any]) -> None:
    """Note an item of OpenAI's Responses API, if it is a tool call."""
    if key := _ARGUMENTS.get(str(item.get("type"))):
        conversation.latest.note_call(item.get("name"), item.get(key))


def _read_item(conversation: Conversation, line: int, item: dict[str, Any]) -> None:
    role = item.get("role")
    if role == "user":
        add_user_message(conversation, line, _blocks_from_the_user(item))
        note_injected_skills(conversation, item.get("content"))
    elif role == "assistant":
        add_assistant_message(conversation, item.get("content"))
    else:
        note_call(conversation, item)


def _blocks_from_the_user(item: dict[str, Any]) -> list[dict[str, Any]]:
    """Leave out the blocks that Codex marks as its own. Older versions mark none."""
    blocks = blocks_of(item.get("content"))
    notes = mapping_in(item.get("internal_chat_message_metadata_passthrough"))
    kinds = notes.get("content_item_kinds")
    if not isinstance(kinds, list) or len(kinds) != len(blocks):
        return blocks
    pairs = zip(blocks, kinds, strict=True)
    return [block for block, kind in pairs if str(kind).startswith(("user.", "unknown"))]

"""Read the log that Claude Code keeps of a session, under ~/.claude/projects."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.inputs.transcripts.content import mapping_in, texts_of
from skilleval.inputs.transcripts.conversation import Conversation
from skilleval.inputs.transcripts.lines import Row
from skilleval.inputs.transcripts.messages import (
    add_assistant_message,
    add_user_message,
    note_injected_skills,
)

NAME = "Claude Code"
_COMMAND_OPENINGS = ("<command-name>", "<command-message>")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
# Claude Code wrote the message, and not the user, if it has one of these marks.
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")


def claims(record: dict[str, Any]) -> bool:
    is_a_message = record.get("type") in ("user", "assistant")
    return is_a_message and isinstance(record.get("message"), dict)


def read(file: Path, rows: Sequence[Row]) -> list[Conversation]:
    conversation = Conversation(file)
    main_rows = [(line, record) for line, record in rows if not record.get("isSidechain")]
    conversation.is_subagent = not any(claims(record) for _, record in main_rows)
    # These are the lines on which the user gave a slash command.
    commands: set[int] = set()
    for line, record in main_rows:
        kind = record.get("type")
        message = mapping_in(record.get("message"))
        if kind == "user":
            _read_user_row(conversation, line, record, commands)
        elif kind == "attachment":
            _read_queued_message(conversation, line, mapping_in(record.get("attachment")))
        elif kind == "assistant" and message.get("model") != "<synthetic>":
            # It has a tool that loads skills, so it reads a SKILL.md only to work on that file.
            add_assistant_message(conversation, message.get("content"), reading_loads=False)
    # A command such as /compact or /model never reaches the model.
    conversation.turns = [
        turn
        for turn in conversation.turns
        if turn.line not in commands or turn.answer or turn.loaded
    ]
    return [conversation]


def _read_user_row(
    conversation: Conversation, line: int, record: dict[str, Any], commands: set[int]
) -> None:
    content = mapping_in(record.get("message")).get("content")
    text = "\n".join(texts_of(content)).lstrip()
    command = _COMMAND_NAME.search(text)
    if any(record.get(mark) for mark in _NOT_TYPED):
        note_injected_skills(conversation, content)
    elif text.startswith("[Request interrupted by user"):
        conversation.latest.was_interrupted = True
    elif command and text.startswith(_COMMAND_OPENINGS):
        arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
        conversation.user_says(line, f"/{command[1]} {arguments}")
        commands.add(line)
    else:
        add_user_message(conversation, line, content)


def _read_queued_message(conversation: Conversation, line: int, attachment: dict[str, Any]) -> None:
    """Read a message that the user typed while the assistant was at work."""
    is_queued = attachment.get("type") == "queued_command"
    if is_queued and attachment.get("commandMode", "prompt") == "prompt":
        add_user_message(conversation, line, attachment.get("prompt"))

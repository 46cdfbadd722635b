"""Add one message to a conversation. Every kind of log holds its messages in much the same way."""

from typing import Any

from skilleval.inputs.transcripts.content import (
    ATTACHED,
    blocks_of,
    injected_skill,
    texts_of,
    typed_part,
)
from skilleval.inputs.transcripts.conversation import Conversation


def add_user_message(conversation: Conversation, line: int, content: Any) -> None:
    texts = texts_of(content)
    has_a_result = any(block.get("type") == "tool_result" for block in blocks_of(content))
    typed = [part for part in map(typed_part, texts) if part]
    # A picture that stands beside a tool's result came from that tool.
    if not (has_a_result and set(typed) == {ATTACHED}):
        conversation.user_says(line, "\n\n".join(typed))
    note_injected_skills(conversation, content)


def note_injected_skills(conversation: Conversation, content: Any) -> None:
    for text in texts_of(content):
        if name := injected_skill(text):
            conversation.latest.note_skill(name)


def add_assistant_message(
    conversation: Conversation, content: Any, reading_loads: bool = True
) -> None:
    conversation.assistant_says("\n\n".join(texts_of(content)))
    for block in blocks_of(content):
        if block.get("type") == "tool_use":
            conversation.latest.note_call(block.get("name"), block.get("input"), reading_loads)

"""Take a message's content apart, and tell the user's words from what a program added to them."""

import re
from typing import Any

ATTACHED = "[an image or a file was attached]"
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_ATTACHED_BLOCKS = ("image", "image_url", "input_image", "document", "file", "input_file")
# Programs put these elements into messages that have the user's role.
_ADDED_ELEMENTS = (
    *("system-reminder", "task-notification", "teammate-message", "user-prompt-submit-hook"),
    *("local-command-caveat", "local-command-stdout", "local-command-stderr"),
    *("bash-input", "bash-stdout", "bash-stderr"),
    *("ide_opened_file", "ide_selection", "ide_diagnostics"),
    *("environment_context", "environment_details", "user_instructions", "skill"),
    *("turn_aborted", "user_shell_command", "subagent_notification"),
)
# An element that begins a line and is never closed runs to the end of the text.
_ADDED = re.compile(
    rf"(?:^[ \t]*|(?=<system-reminder>))<({'|'.join(_ADDED_ELEMENTS)})(?: [^<>\n]*)?>"
    r".*?(?:</\1>|\Z)",
    re.DOTALL | re.MULTILINE,
)
_ADDED_OPENINGS = (
    "# AGENTS.md instructions",
    "Base directory for this skill:",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "[Request interrupted by user",
)
# An editor's extension puts its open files and tabs before this heading.
_AFTER_EDITOR_CONTEXT = re.compile(r"^## My request(?: for \w+)?:", re.MULTILINE)
_INJECTED_SKILL = re.compile(
    r"\s*(?:<skill>\s*<name>([^<\n]+)</name>|Base directory for this skill: ([^\n]+))"
)


def mapping_in(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def blocks_of(content: Any) -> list[dict[str, Any]]:
    """Return a message's content as a list of blocks, though it may be one plain text."""
    parts = content if isinstance(content, list) else [content]
    return [
        {"type": "text", "text": part} if isinstance(part, str) else mapping_in(part)
        for part in parts
    ]


def texts_of(content: Any) -> list[str]:
    """Return the texts in a message. Thinking and the results of tools are not among them."""
    texts = []
    for block in blocks_of(content):
        kind = block.get("type", "text")
        if kind in _TEXT_BLOCKS and isinstance(block.get("text"), str):
            texts.append(block["text"])
        elif kind in _ATTACHED_BLOCKS:
            texts.append(ATTACHED)
    return texts


def typed_part(text: str) -> str:
    """Return what the user typed, of one text in a message that has the user's role."""
    if text.lstrip().startswith(_ADDED_OPENINGS):
        return ""
    without_elements = _ADDED.sub("", text)
    return _AFTER_EDITOR_CONTEXT.split(without_elements, maxsplit=1)[-1].strip()


def injected_skill(text: str) -> str | None:
    """Name the skill whose body a program has put into this text, if there is one."""
    found = _INJECTED_SKILL.match(text)
    if found is None:
        return None
    name, folder = found.groups()
    return name or folder.strip().replace("\\", "/").rstrip("/").rpartition("/")[2]

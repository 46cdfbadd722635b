"""A logged conversation, reduced to what the user typed and what the assistant did about it."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# This matches the name of the folder in which a SKILL.md lies.
_SKILL_FOLDER = re.compile(r"(?<![\w.-])([\w.-]+)[/\\]+SKILL\.md")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add) File: ([^\n]*)")
# These tools take the name of a skill, and load it.
_LOADERS = ("skill", "view_skill", "load_skill", "use_skill", "activate_skill")
_NAME_KEYS = ("skill", "skill_name", "name", "command")
_EDITORS = ("edit", "multiedit", "write", "edit_file", "write_file")
_PATH_KEYS = ("file_path", "path")


@dataclass
class Turn:
    """One message from the user, and all that followed it until the next."""

    line: int
    request: str
    # This is the last thing that the assistant said.
    answer: str = ""
    # These are names of skills, without any plugin's prefix.
    loaded: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    # The user stopped the assistant while it worked.
    was_interrupted: bool = False

    def note_skill(self, name: str) -> None:
        self.loaded.add(name.strip().lstrip("/").rpartition(":")[2])

    def note_call(self, tool: Any, arguments: Any, reading_loads: bool = True) -> None:
        """Note the skills that a tool call loads or edits.

        Most agents load a skill by reading its SKILL.md, which `reading_loads` stands for.
        """
        tool = str(tool).lower()
        given = _as_mapping(arguments)
        texts = {key: value for key, value in given.items() if isinstance(value, str)}
        if tool in _LOADERS:
            names = [texts[key] for key in _NAME_KEYS if key in texts]
            if names:
                self.note_skill(names[0])
            return
        whole = str(given)
        if "SKILL.md" not in whole:
            return
        written = [path for text in texts.values() for path in _PATCHED_FILE.findall(text)]
        if tool in _EDITORS:
            written += [texts[key] for key in _PATH_KEYS if key in texts]
        if written:
            self.edited.update(_SKILL_FOLDER.findall("\n".join(written)))
        elif reading_loads:
            self.loaded.update(_SKILL_FOLDER.findall(whole))


@dataclass
class Conversation:
    file: Path
    turns: list[Turn] = field(default_factory=list)
    # An agent held it with a subagent, so no person wrote its requests.
    is_subagent: bool = False

    @property
    def latest(self) -> Turn:
        """Return the turn in progress. Before the first request, that is one that is not kept."""
        return self.turns[-1] if self.turns else Turn(0, "")

    def user_says(self, line: int, text: str) -> None:
        if text.strip():
            self.turns.append(Turn(line, text.strip()))

    def assistant_says(self, text: str) -> None:
        if text.strip():
            self.latest.answer = text.strip()


def _as_mapping(arguments: Any) -> dict[str, Any]:
    """Return a call's arguments, which some logs keep as JSON and some as free text."""
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments)
        except (ValueError, RecursionError):
            parsed = None
        return parsed if isinstance(parsed, dict) else {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}

"""Keep the skill's text out of a test's prompt, which every arm gets."""

from pathlib import Path
from typing import Any

from skilleval.core.files import real_path
from skilleval.core.text import listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.promptfoo.places import is_part_of, names_a_skill
from skilleval.inputs.references import FILE, CannotRun, References
from skilleval.inputs.templates import SKILL_MARK
from skilleval.inputs.text_file import text_if_readable

# A copy of a skill is recognised by lines of at least this length, if it has enough of them.
_TELLING_LINE = 30
_ENOUGH_LINES = 3


def with_skill_marked(value: Any, skills: list[Path], files: References) -> Any:
    """Put the mark in place of each reference to a SKILL.md, or to a file of one of `skills`."""
    if isinstance(value, list):
        return [with_skill_marked(each, skills, files) for each in value]
    if isinstance(value, dict):
        return {key: with_skill_marked(each, skills, files) for key, each in value.items()}
    if not isinstance(value, str) or not value.startswith(FILE):
        return value
    if names_a_skill(value):
        return SKILL_MARK
    file = files.unchecked_path(value)
    return SKILL_MARK if any(is_part_of(skill, file) for skill in skills) else value


def warn_of_references(findings: Findings) -> None:
    """Warn of a skill's reference files that a test reads without that skill's SKILL.md."""
    folders = {path: real_path(path).parent for path in findings.opened}
    read = [
        path.name
        for path, folder in folders.items()
        if folder.name == "references" and (folder.parent / "SKILL.md").is_file()
    ]
    if read:
        message = f"The tests read a skill's reference files, for every arm: {listing(read)}."
        fix = "If they are part of the skill, give its SKILL.md to the same tests as a variable."
        findings.warn(None, message, fix, kind="references_for_every_arm")


class Copies:
    """Recognises a prompt into which one of these skills was pasted."""

    def __init__(self, skills: list[Path]) -> None:
        self._lines = []
        for skill in skills:
            lines = {line.strip() for line in text_if_readable(skill).splitlines()}
            self._lines.append([line for line in lines if len(line) >= _TELLING_LINE])

    def refuse(self, prompt: str) -> None:
        for lines in self._lines:
            copied = sum(line in prompt for line in lines)
            if copied >= _ENOUGH_LINES and copied > len(lines) / 2:
                raise CannotRun("the prompt holds a copy of the skill, which every arm would get")

"""Apply an edit to a skill, or say why it is refused."""

import re
from collections.abc import Mapping

from skilleval.commands.evolve.result import Edit
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.text import shorten
from skilleval.inputs.revise import editable, revised
from skilleval.scoring.spelling import fold


class EditRefused(Exception):
    """An edit may not be made. The editor is shown the reason, so its wording is in cache keys."""


def size_of(skill: Skill) -> int:
    """Return the number of characters in the skill's instructions."""
    return sum(len(section.text) for section in skill.sections)


def apply_edit(skill: Skill, edit: Edit) -> Skill:
    """Return the edited skill. Only instructions change: never executors, description or files."""
    sections = editable(skill)
    if edit.section.lower() in ("executor", "function") and edit.section not in sections:
        raise EditRefused("executors are never edited")
    name = _section_meant(edit, sections)
    text = _edited_text(sections.get(name, ""), edit)
    try:
        edited = revised(skill, name, text)
    except InputError as error:
        raise EditRefused(f"it does not apply: {error.problems[0].message}") from None
    if editable(edited) == sections:
        raise EditRefused("it changes nothing")
    return edited


def _section_meant(edit: Edit, sections: Mapping[str, str]) -> str:
    """Return the name of the section to edit, which the editor may have misspelt or left out."""
    name: str | None = edit.section
    if name not in sections:
        names_by_slug = {_slug(known): known for known in sections}
        name = names_by_slug.get(_slug(edit.section))
    if edit.op == "append":
        last_section = list(sections)[-1] if sections else "rules"
        return name or edit.section or last_section
    if name is not None:
        return name
    with_old_text = [known for known, text in sections.items() if edit.old in text]
    return with_old_text[0] if len(with_old_text) == 1 else ""


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


def _edited_text(text: str, edit: Edit) -> str:
    if edit.op != "delete" and not edit.text.strip():
        raise EditRefused("it has no text")
    if edit.op in ("append", "insert") and fold(edit.text) in fold(text):
        raise EditRefused("the section says that already")
    if edit.op == "append":
        return f"{text}\n{edit.text.rstrip()}"
    matches = _matches(edit, text)
    if matches != 1:
        how_often = "more than once" if matches else "nowhere"
        quoted = shorten(edit.old, 40)
        raise EditRefused(f"it does not apply: '{quoted}' stands {how_often} in the section")
    before, _, after = text.partition(edit.old)
    if edit.op == "insert":
        return f"{before}{edit.old}\n{edit.text.rstrip()}{after}"
    if edit.op == "replace":
        return before + edit.text + after
    if not before or before.endswith("\n"):
        # Deleting a whole line must not leave an empty one.
        after = after.removeprefix("\n")
    return before + after


def _matches(edit: Edit, text: str) -> int:
    """Count the places in the text that the edit quotes. A blank quote matches nowhere."""
    return text.count(edit.old) if edit.old.strip() else 0


def corrected_by(earlier: Edit, later: Edit) -> Edit | None:
    """Return the earlier edit as the later one changes it, or None if that acts on other text."""
    if later.op == "append" or _matches(later, earlier.text) != 1:
        return None
    return replace(earlier, text=_edited_text(earlier.text, later))

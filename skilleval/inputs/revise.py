"""Put other text into a section of a skill, and leave the rest of its source as it is."""

import shutil
import textwrap
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.files import write_whole
from skilleval.core.inputs import FILE, Section, Skill
from skilleval.core.records import replace
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.rewrite import as_data, as_yaml
from skilleval.inputs.skill import FRONT_MATTER, parse_skill
from skilleval.inputs.yaml_file import parse_yaml


def editable(skill: Skill) -> dict[str, str]:
    """Return each section's text. Under `sections`, the heading is a key and no part of it."""
    if skill.layout != "sections":
        return {section.name: section.text for section in skill.sections}
    return {
        section.name: section.text.removeprefix(f"## {section.name}\n\n")
        for section in skill.sections
    }


def revised(skill: Skill, name: str, text: str) -> Skill:
    """Return the skill with this text in that section, which may be new. No text removes it."""
    text = text.strip("\n").rstrip()
    section = next((each for each in skill.sections if each.name == name), None)
    if skill.layout == "markdown":
        return _reread(skill, _in_markdown(skill.source, section, name, text))

    tree = parse_yaml(skill.source, Findings(Path(skill.path)))
    data = as_data(skill)
    if skill.layout == "instructions":
        mapping = tree
        key = "instructions"
        value = _in_markdown(str(tree[key]), section, name, text)
        data[key] = value
    else:
        mapping = tree.get("sections")
        key = name
        value = f"{text}\n" if text else ""
        texts = {**data.get("sections", {}), name: value}
        data["sections"] = {title: body for title, body in texts.items() if body.strip()}
    rewritten = _reread(skill, as_yaml(data))
    # Changing its lines alone keeps comments and layout. That is used if it reads back the same.
    with suppress(InputError, LookupError, AttributeError):
        patched = _reread(skill, _in_yaml(skill.source, mapping, key, value))
        if patched.hash == rewritten.hash:
            return patched
    return rewritten


def _in_yaml(source: str, mapping: Any, key: str, value: str) -> str:
    """Replace the lines of one key, or add them after the last key. No value removes the key."""
    lines = source.split("\n")
    anchor = key if key in mapping else list(mapping)[-1]
    first = mapping.lines[anchor] - 1
    last = mapping.ends[anchor]
    while last > first + 1 and not lines[last - 1].strip():
        last -= 1
    new_lines = []
    if value:
        indent = lines[first][: -len(lines[first].lstrip())]
        new_lines = textwrap.indent(as_yaml({key: value}), indent).rstrip("\n").split("\n")
    start = first if key in mapping else last
    lines[start:last] = new_lines
    return "\n".join(lines).rstrip("\n") + "\n"


def _in_markdown(source: str, section: Section | None, name: str, text: str) -> str:
    if section is None:
        heading = "" if text.startswith("#") else f"## {name}\n\n"
        return f"{source.rstrip()}\n\n{heading}{text}\n"
    lines = source.split("\n")
    first, last = section.span
    if text:
        lines[first:last] = ["\n".join(lines[first:last]).replace(section.text, text, 1)]
    else:
        del lines[first:last]
    return "\n".join(lines)


def _reread(skill: Skill, source: str) -> Skill:
    """Return the skill with a new source, in which only the instructions may differ."""
    new = parse_skill(source, Findings(Path(skill.path)))
    if _all_but_instructions(new) != _all_but_instructions(skill):
        raise InputError("it would change more than the skill's instructions")
    has_files = any(name != FRONT_MATTER for name in skill.file_hashes)
    content = digest(new.hash, skill.file_hashes) if has_files else new.hash
    return replace(skill, sections=new.sections, layout=new.layout, source=source, hash=content)


def _all_but_instructions(skill: Skill) -> tuple[object, ...]:
    return skill.name, skill.description, skill.executor, skill.settings, skill.examples


def write_folder(skill: Skill, source: str, folder: Path, dropped: Collection[str] = ()) -> None:
    """Write a SKILL.md with this source, and copy the skill's other files beside it."""
    for name in skill.file_hashes.keys() - {FRONT_MATTER}:
        if FILE + name in dropped:
            (folder / name).unlink(missing_ok=True)
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(skill.path).parent / name, folder / name)
    write_whole(folder / "SKILL.md", source.encode())

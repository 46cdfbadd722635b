"""A skill with other text in its sections, in the format of its source. All else stays as it is."""

import shutil
import textwrap
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.files import write_whole
from skilleval.core.inputs import FILE, Section, Skill
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.rewrite import as_data, as_yaml
from skilleval.inputs.skill import FRONT_MATTER, parse_skill
from skilleval.inputs.yaml_file import parse_yaml


def editable(skill: Skill) -> dict[str, str]:
    """Each section's text. Under `sections`, the heading is a key and no part of it."""
    keyed = skill.layout == "sections"
    return {s.name: s.text.removeprefix(f"## {s.name}\n\n" * keyed) for s in skill.sections}


def revised(skill: Skill, name: str, text: str) -> Skill:
    """With this text in that section, which may be new. An empty text removes it."""
    text = text.strip("\n").rstrip()
    section = next((each for each in skill.sections if each.name == name), None)
    if skill.layout == "markdown":
        return _reread(skill, _in_markdown(skill.source, section, name, text), None)
    tree = parse_yaml(skill.source, Findings(Path(skill.path)))
    data, lines = as_data(skill), skill.source.split("\n")
    if skill.layout == "instructions":
        data["instructions"] = _in_markdown(str(tree["instructions"]), section, name, text)
        holder, key, value = tree, "instructions", data["instructions"]
    else:
        texts = {**data.get("sections", {}), name: text + "\n"}
        data["sections"] = {key: each for key, each in texts.items() if each.strip()}
        holder, key, value = tree.get("sections"), name, text and text + "\n"
    whole = _reread(skill, as_yaml(data), None)
    # Changing its lines alone keeps comments and layout. That is used if it reads back the same.
    with suppress(InputError, LookupError, AttributeError):
        anchor = key if key in holder else list(holder)[-1]
        first, last = holder.lines[anchor] - 1, holder.ends[anchor]
        while last > first + 1 and not lines[last - 1].strip():
            last -= 1
        indent = lines[first][: -len(lines[first].lstrip())]
        new = (
            textwrap.indent(as_yaml({key: value}), indent).rstrip("\n").split("\n") if value else []
        )
        lines[first if key in holder else last : last] = new
        return _reread(skill, "\n".join(lines).rstrip("\n") + "\n", whole)
    return whole


def _in_markdown(source: str, section: Section | None, name: str, text: str) -> str:
    if section is None:
        heading = "" if text.startswith("#") else f"## {name}\n\n"
        return f"{source.rstrip()}\n\n{heading}{text}\n"
    lines, (first, last) = source.split("\n"), section.span
    own = "\n".join(lines[first:last]).replace(section.text, text, 1)
    return "\n".join([*lines[:first], *[own] * bool(text), *lines[last:]])


def _reread(skill: Skill, source: str, like: Skill | None) -> Skill:
    new = parse_skill(source, Findings(Path(skill.path)))
    rest = [(s.name, s.description, s.executor, s.settings, s.examples) for s in (skill, new)]
    if rest[0] != rest[1] or (like and like.hash != new.hash):
        raise InputError("it would change more than the skill's instructions")
    others = {name: each for name, each in skill.file_hashes.items() if name != FRONT_MATTER}
    content = digest(new.hash, skill.file_hashes) if others else new.hash
    return replace(skill, sections=new.sections, layout=new.layout, source=source, hash=content)


def write_folder(skill: Skill, source: str, folder: Path, dropped: Collection[str] = ()) -> None:
    """A SKILL.md with this source, and the skill's other files."""
    for name in skill.file_hashes.keys() - {FRONT_MATTER}:
        if FILE + name in dropped:
            (folder / name).unlink(missing_ok=True)
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(skill.path).parent / name, folder / name)
    write_whole(folder / "SKILL.md", source.encode())

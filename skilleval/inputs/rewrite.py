"""Remove sections from a skill, and keep the format and wording of its source."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from skilleval.core.errors import InputError
from skilleval.core.inputs import FILE, Skill
from skilleval.core.records import replace
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import head_of
from skilleval.inputs.imports import own_text, without_imports
from skilleval.inputs.markdown import split_sections
from skilleval.inputs.skill import parse_skill
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml


def less(skill: Skill, names: Collection[str]) -> Skill:
    """Return the skill without these sections and files, for an arm.

    Its source and hash are still those of the whole skill.
    """
    sections = tuple(section for section in skill.sections if section.name not in names)
    files = {path: text for path, text in skill.files.items() if FILE + path not in names}
    return replace(skill, sections=sections, files=files)


def source_without(skill: Skill, names: Collection[str]) -> str:
    """Return the text of a file that holds the skill without these sections."""
    wanted = [section.text for section in less(skill, names).sections]
    # Cutting lines keeps comments and layout. It is used if it reads back as what was tested.
    cut = _cut_lines(skill, names)
    if skill.kind == "instructions":
        return _instructions_without(skill, names, cut)
    if _reads_back(cut, skill, wanted):
        return cut
    if skill.layout == "markdown":
        return "\n".join([*_named_front_matter(skill), "\n\n".join(wanted), ""])
    # With flow style, folded text or aliases, no set of lines is the section.
    data = as_data(skill)
    if skill.layout == "instructions":
        data["instructions"] = "\n\n".join(wanted) + "\n"
    else:
        texts = data["sections"]
        data["sections"] = {name: text for name, text in texts.items() if name not in names}
    return as_yaml(data)


def _instructions_without(skill: Skill, names: Collection[str], cut: str) -> str:
    """An import that was dropped stays as a plain path, which is how it was tested."""
    head = head_of(skill.source)
    kept = less(skill, names)
    texts = [section.text for section in split_sections(cut.removeprefix(head))]
    if texts != [section.text for section in kept.sections]:
        cut = f"{head}{own_text(kept)}\n"
    return without_imports(cut, skill.written_in, skill.files.keys() - kept.files.keys())


def _reads_back(source: str, skill: Skill, texts: list[str]) -> bool:
    # It is read under another path, since a skill with no `name` takes its folder's.
    elsewhere = Path("?" + Path(skill.path).suffix)
    try:
        found = parse_skill(source, Findings(elsewhere))
    except InputError:
        return False
    return found.name == skill.name and [section.text for section in found.sections] == texts


def _named_front_matter(skill: Skill) -> list[str]:
    """Return the lines above the first section, with a `name` added if they have none."""
    start, _ = skill.sections[0].span
    lines = skill.source.split("\n")[:start]
    if any(line.startswith("name:") for line in lines):
        return lines
    lines = lines or ["---", "---"]
    fence = [line.strip() for line in lines].index("---")
    lines.insert(fence + 1, f"name: {json.dumps(skill.name)}")
    return lines


def as_data(skill: Skill) -> dict[str, Any]:
    """Return a YAML skill's source as data, with its texts as they were typed."""
    tree = parse_yaml(skill.source, Findings(Path(skill.path)))
    data = dict(typed(tree)) | {key: str(tree[key]) for key in tree if isinstance(tree[key], str)}
    if skill.examples:
        data["examples"] = list(skill.examples)
    if isinstance(tree.get("sections"), dict):
        data["sections"] = {name: str(text) for name, text in tree["sections"].items()}
    return data


def as_yaml(data: object, width: int = 100) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width)


def _cut_lines(skill: Skill, names: Collection[str]) -> str:
    lines = skill.source.split("\n")
    offset = 0
    if skill.layout == "instructions":
        tree = parse_yaml(skill.source, Findings(Path(skill.path)))
        offset = tree.lines.get("instructions", 0)
    cut: set[int] = set()
    previous_end = 0
    for section in skill.sections:
        first, last = section.span
        if section.name in names:
            if skill.layout == "sections":
                # A YAML comment right above a section is about it.
                while first > previous_end and lines[first - 1].lstrip().startswith("#"):
                    first -= 1
            if skill.layout == "instructions" and section is skill.sections[-1]:
                last -= 1  # The block's final newline starts no line of its own.
            cut.update(range(offset + first, offset + last))
        previous_end = last
    kept = [line for index, line in enumerate(lines) if index not in cut]
    return "\n".join(kept).rstrip("\n") + "\n"


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block."""


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_number(dumper: _Dumper, number: float) -> yaml.ScalarNode:
    return dumper.represent_float(float(number))


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(float, _represent_number)

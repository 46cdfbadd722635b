"""A skill less some sections, in the format and wording of its source."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from skilleval.core.errors import InputError
from skilleval.core.inputs import FILE, Skill
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import parse_skill
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml


def less(skill: Skill, names: Collection[str]) -> Skill:
    """For building an arm. Its source and hash are still the whole skill's."""
    files = {path: text for path, text in skill.files.items() if FILE + path not in names}
    return replace(
        skill, sections=tuple(s for s in skill.sections if s.name not in names), files=files
    )


def source_without(skill: Skill, names: Collection[str]) -> str:
    """Cutting lines keeps comments and layout. It is used if it reads back as what was tested."""
    wanted = [section.text for section in less(skill, names).sections]
    text = _cut_lines(skill, names)
    with suppress(InputError):
        # Under another path, since a skill with no `name` takes its folder's.
        found = parse_skill(text, Findings(Path("?" + Path(skill.path).suffix)))
        if (found.name, [section.text for section in found.sections]) == (skill.name, wanted):
            return text
    if skill.layout == "markdown":
        head = skill.source.split("\n")[: skill.sections[0].span[0]]
        if not any(line.startswith("name:") for line in head):
            head = head or ["---", "---"]
            head.insert(
                [line.strip() for line in head].index("---") + 1, f"name: {json.dumps(skill.name)}"
            )
        return "\n".join([*head, "\n\n".join(wanted), ""])
    # Flow style, folded text or aliases: no set of lines is the section.
    data = as_data(skill)
    if skill.layout == "instructions":
        data["instructions"] = "\n\n".join(wanted) + "\n"
    else:
        data["sections"] = {k: v for k, v in data["sections"].items() if k not in names}
    return as_yaml(data)


def as_data(skill: Skill) -> dict[str, Any]:
    """A YAML skill's source, with its texts as they were typed."""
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
    lines, offset, cut = skill.source.split("\n"), 0, set[int]()
    if skill.layout == "instructions":
        offset = parse_yaml(skill.source, Findings(Path(skill.path))).lines.get("instructions", 0)
    floor = 0
    for section in skill.sections:
        first, last = section.span
        if section.name in names:
            # A YAML comment right above a section is about it.
            while (
                skill.layout == "sections"
                and first > floor
                and lines[first - 1].lstrip()[:1] == "#"
            ):
                first -= 1
            if skill.layout == "instructions" and section is skill.sections[-1]:
                last -= 1  # The block's final newline starts no line of its own.
            cut.update(range(offset + first, offset + last))
        floor = last
    return "\n".join(line for n, line in enumerate(lines) if n not in cut).rstrip("\n") + "\n"


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, "|" if "\n" in text else None
    ),
)
_Dumper.add_multi_representer(float, lambda dumper, value: dumper.represent_float(float(value)))

"""Read a skill: a YAML file, or a SKILL.md."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from skilleval.core.inputs import Section, Skill
from skilleval.core.values import as_text, digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.markdown import split_sections
from skilleval.inputs.schemas import SKILL
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map, line_of, typed
from skilleval.inputs.validate import Checker
from skilleval.inputs.yaml_file import parse_yaml

# Other keys of the front matter steer an agent, unseen by a run. They stand among the files so.
FRONT_MATTER = "the front matter"
_DESCRIPTIVE = ("name", "description", "version", "license", "author", "metadata", "tags")
_NOT_THE_SKILL = ("SKILL.md", "evals", "reports", "node_modules")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)


def skill_file(path: Path) -> Path:
    return path / "SKILL.md" if path.is_dir() else path


def load_skill(findings: Findings) -> Skill:
    findings = findings.about(skill_file(findings.path))
    skill = parse_skill(read_text(findings), findings)
    if findings.path.name != "SKILL.md":
        return skill
    hashes, folder = dict(skill.file_hashes), findings.path.parent
    for path in findings.source.files(folder):
        parts = path.relative_to(folder).parts
        if parts[0] not in _NOT_THE_SKILL and not any(p.startswith((".", "__py")) for p in parts):
            # git may turn line ends on checkout, and that is no change.
            data = findings.source.read(path, MAX_BYTES).replace(b"\r\n", b"\n")
            hashes["/".join(parts)] = hashlib.sha256(data).hexdigest()
    return replace(skill, file_hashes=hashes)


def parse_skill(source: str, findings: Findings) -> Skill:
    layout: Literal["sections", "instructions", "markdown"]
    if findings.path.suffix.lower() == ".md":
        layout = "markdown"
        data, sections = _from_markdown(source, findings)
    else:
        data, sections = _from_yaml(source, findings)
        layout = "instructions" if "instructions" in data else "sections"
    if not sections and "executor" not in data and not findings.errors:
        fix = "Add `sections` or `instructions`." if layout != "markdown" else "Write some."
        findings.error(1, "The skill has no instructions.", fix)
    findings.raise_errors()
    name, description = data["name"].strip(), data.get("description", "").strip()
    return Skill(
        name=name,
        description=description,
        sections=sections,
        layout=layout,
        path=str(findings.path),
        source=source,
        hash=digest(name, description, [part.text for part in sections], data.get("executor")),
        executor=data.get("executor"),
        examples=tuple(data.get("examples", ())),
        priority=data.get("priority", 0.0),
        group=data.get("group"),
        file_hashes={FRONT_MATTER: digest(data["settings"])} if data.get("settings") else {},
    )


def _from_yaml(source: str, findings: Findings) -> tuple[dict[str, Any], tuple[Section, ...]]:
    tree = parse_yaml(source, findings)
    if tree is None:
        raise findings.fatal(1, "The file is empty.", "`skilleval init` writes a starter.")
    if isinstance(tree, Map) and "cases" in tree:
        fix = "The skill comes first: skilleval compare SKILL SUITE."
        raise findings.fatal(line_of(tree, "cases"), "This is a suite, not a skill.", fix)
    data = Checker(SKILL).read(tree, "the skill", findings, line=1)
    if "instructions" in data:
        if "sections" in data:
            message = "The skill has both `sections` and `instructions`."
            findings.error(line_of(tree, "instructions"), message, "Keep one.")
        return data, split_sections(data["instructions"])
    sections = []
    for name, text in data.get("sections", {}).items():
        first = tree["sections"].lines.get(name, tree.lines["sections"])
        span = (first - 1, tree["sections"].ends.get(name, first))
        sections.append(Section(name, f"## {name}\n\n" + text.strip("\n").rstrip(), span))
    return data, tuple(sections)


def _from_markdown(source: str, findings: Findings) -> tuple[dict[str, Any], tuple[Section, ...]]:
    path = findings.path
    data: dict[str, Any] = {
        "name": path.absolute().parent.name if path.name.upper() == "SKILL.MD" else path.stem
    }
    head = ""
    if found := _FRONT_MATTER.match(source):
        head = found[0]
        blank = "\n" * source.count("\n", 0, max(found.start(1), 0))
        tree = parse_yaml(blank + (found[1] or ""), findings)
        for key in ("name", "description"):
            if isinstance(tree, Map) and tree.get(key):
                data[key] = as_text(tree[key])
        if isinstance(tree, Map):
            data["settings"] = {key: typed(tree[key]) for key in tree if key not in _DESCRIPTIVE}
    return data, split_sections(source[len(head) :], head.count("\n"))

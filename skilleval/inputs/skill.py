"""Read a skill: a YAML file, a SKILL.md, or an AGENTS.md that takes a skill's place."""

from typing import Any, Literal

from skilleval.core.inputs import Section, Skill
from skilleval.core.text import encodable, listing, shorten
from skilleval.core.values import as_text, digest
from skilleval.inputs.discover import skill_file
from skilleval.inputs.executor import read_executor
from skilleval.inputs.findings import Findings
from skilleval.inputs.front_matter import read_front_matter
from skilleval.inputs.instructions import (
    is_named_as_instructions,
    is_written_as_a_skill,
    load_instructions,
)
from skilleval.inputs.markdown import split_sections
from skilleval.inputs.plugin_files import with_rest_of_plugin
from skilleval.inputs.schemas import SKILL
from skilleval.inputs.skill_files import with_files
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Map, line_of, typed
from skilleval.inputs.unused import is_empty, meant_key
from skilleval.inputs.validate import Checker
from skilleval.inputs.yaml_file import parse_yaml

# Other keys of the front matter steer an agent, unseen by a run.
# Their hash stands among those of the files, under this name.
FRONT_MATTER = "the front matter"
_DESCRIPTIVE = ("name", "description", "version", "license", "author", "metadata", "tags")
_KNOWN = (*_DESCRIPTIVE, "compatibility", "examples", "priority", "group")


def load_skill(findings: Findings, beside: Skill | None = None) -> Skill:
    """Load a skill. Any Markdown file counts as instructions `beside` another version that does."""
    findings = findings.about(skill_file(findings.path))
    if encodable(str(findings.path)) != str(findings.path):
        raise findings.fatal(
            None, "This path is not UTF-8, so no report could name it.", "Rename it."
        )
    source = read_text(findings)
    is_instructions = is_named_as_instructions(findings.path)
    if beside and beside.kind == "instructions" and findings.path.name != "SKILL.md":
        is_instructions = findings.path.suffix == ".md"
    if is_instructions and not is_written_as_a_skill(source, findings):
        return load_instructions(source, findings, parse_skill)
    skill = parse_skill(source, findings)
    if findings.path.name != "SKILL.md":
        return skill
    return with_rest_of_plugin(with_files(skill, findings))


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
    name = data["name"].strip()
    description = data.get("description", "").strip()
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
        settings=data.get("settings", {}),
        file_hashes={FRONT_MATTER: digest(data["settings"])} if data.get("settings") else {},
    )


def _from_yaml(source: str, findings: Findings) -> tuple[dict[str, Any], tuple[Section, ...]]:
    tree = parse_yaml(source, findings)
    if tree is None:
        raise findings.fatal(1, "The file is empty.", "`skilleval init` writes a starter.")
    if isinstance(tree, Map) and "cases" in tree:
        fix = "The skill comes first, and then the suite."
        raise findings.fatal(line_of(tree, "cases"), "This is a suite, not a skill.", fix)
    data = Checker(SKILL).read(tree, "the skill", findings, line=1)
    if "executor" in data:
        data["executor"] = read_executor(data["executor"], findings, line_of(tree, "executor"))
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
    default_name = path.absolute().parent.name if path.name.upper() == "SKILL.MD" else path.stem
    data: dict[str, Any] = {"name": default_name}
    keys, head = read_front_matter(source, findings)
    for key in ("name", "description", "group"):
        if keys.get(key):
            data[key] = as_text(keys[key])
    if isinstance(keys.get("examples"), list):
        data["examples"] = [as_text(example) for example in keys["examples"]]
    elif not is_empty(keys.get("examples")):
        findings.warn(
            line_of(keys, "examples"),
            "`examples` is not used, since it is not a list.",
            kind="unused_examples",
        )
    priority = typed(keys.get("priority"))
    if isinstance(priority, int | float):
        data["priority"] = float(priority)
    elif not is_empty(priority):
        message = "`priority` is not used, since it is not a number."
        findings.warn(line_of(keys, "priority"), message, kind="unused_priority")
    _name_keys_for_agents(keys, findings)
    data["settings"] = {key: typed(keys[key]) for key in keys if key not in _DESCRIPTIVE}
    return data, split_sections(source[len(head) :], head.count("\n"))


def _name_keys_for_agents(keys: dict[str, Any], findings: Findings) -> None:
    others = [key for key in keys if key not in _KNOWN]
    if not others:
        return
    names = listing([f"`{shorten(key)}`" for key in others], 50)
    message = f"Without --agent, these keys of the front matter have no effect: {names}."
    questions = []
    for key in others:
        if meant := meant_key(key, _KNOWN):
            questions.append(f"Did you mean '{meant}' for '{key}'?")
    findings.warn(line_of(keys, others[0]), message, " ".join(questions), kind="agent_only_keys")

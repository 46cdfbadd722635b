"""Read a folder of skills as one."""

from contextlib import suppress

from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill
from skilleval.core.values import digest
from skilleval.inputs.discover import distinct, found_in, kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.skill import load_skill


def load_pack(findings: Findings) -> Skill:
    """Load the skills in a folder as one. Copies of a skill for several agents count once."""
    folder = findings.path
    by_content: dict[str, Skill] = {}
    for file in distinct(found_in(folder)):
        if kind_of(file) == "skill":
            with suppress(InputError):
                skill = load_skill(findings.about(file))
                by_content.setdefault(skill.hash, skill)
    members = list(by_content.values())
    names = [member.name for member in members]
    for name in sorted({name for name in names if names.count(name) > 1}):
        findings.error(None, f"Two skills in this folder are named '{name}'.", "Rename one.")
    if not members and not findings.errors:
        findings.error(None, "This folder has no SKILL.md, and holds no skills.")
    findings.raise_errors()
    content = digest([(each.hash, each.examples, each.priority, each.group) for each in members])
    return Skill(
        name=folder.resolve().name,
        description="",
        sections=(),
        layout="pack",
        path=str(folder),
        source="",
        hash=content,
        members=tuple(members),
    )

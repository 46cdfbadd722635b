"""Read a folder of skills as one."""

from contextlib import suppress
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.text import encodable, listing
from skilleval.core.values import digest
from skilleval.inputs.discover import distinct, found_in, kind_of, plugins_in
from skilleval.inputs.findings import Findings
from skilleval.inputs.plugin import hashes_beside_skills, load_plugin
from skilleval.inputs.plugin_files import hashes_without_manifest
from skilleval.inputs.plugin_manifest import is_plugin
from skilleval.inputs.skill import load_skill


def load_pack(findings: Findings) -> Skill:
    """Load a plugin, or a plain folder of skills, as one."""
    if not is_plugin(findings.path):
        return _with_rest_of_plugins(_load_skills(findings))
    of_plugin = Findings(findings.path, opened=findings.opened)
    try:
        plugin = load_plugin(of_plugin)
    except InputError as error:
        if _holds_a_skill(findings.path):
            return _skills_of_broken_plugin(findings, error)
        findings.errors += of_plugin.errors
        raise
    findings.warnings += of_plugin.warnings
    if plugin.members:
        return plugin
    if not _holds_a_skill(findings.path):
        message = "This plugin has no skill, command or subagent, and no other part can be tested."
        raise findings.fatal(None, message)
    message = "Claude Code would load none of these skills with the plugin."
    fix = "They are tested together all the same. List their folders in the manifest's `skills`."
    findings.warn(None, message, fix, kind="skills_outside_plugin")
    pack = _load_skills(findings)
    return replace(pack, left_out=plugin.left_out, untested_files=plugin.untested_files)


def _holds_a_skill(folder: Path) -> bool:
    return any(kind_of(file) == "skill" for file in found_in(folder))


def _skills_of_broken_plugin(findings: Findings, error: InputError) -> Skill:
    pack = _load_skills(findings)
    message = f"This plugin does not load, so only its skills are tested: {error}"
    findings.warn(None, message, kind="broken_plugin")
    untested = hashes_without_manifest(findings.path)
    return replace(pack, left_out=("anything but its skills",), untested_files=untested)


def _with_rest_of_plugins(pack: Skill) -> Skill:
    """Name what a folder's plugins have besides their skills, so that a gate sees it change."""
    folder = Path(pack.path)
    names = []
    untested: dict[str, str] = {}
    for root in plugins_in(folder):
        place = encodable(root.relative_to(folder).as_posix())
        if hashes := hashes_beside_skills(root):
            names.append(place)
            untested |= {f"{place}/{name}": content for name, content in hashes.items()}
    if not names:
        return pack
    left_out = (f"anything but the skills of {listing(names)}",)
    return replace(pack, left_out=left_out, untested_files=untested)


def _load_skills(findings: Findings) -> Skill:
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

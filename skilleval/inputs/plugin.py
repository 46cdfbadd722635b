"""Read a plugin as one subject: its skills, commands and subagents together."""

import posixpath
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import Membership, Skill, SkillKind
from skilleval.core.records import replace
from skilleval.core.text import encodable, listing
from skilleval.core.values import digest
from skilleval.inputs.discover import distinct, found_in, kind_of
from skilleval.inputs.findings import Findings
from skilleval.inputs.plugin_files import (
    hashes_without_manifest,
    may_be_read,
    untested_hashes,
    with_shared_files,
)
from skilleval.inputs.plugin_manifest import (
    MANIFEST,
    is_plugin,
    markdown_files_of,
    own_paths,
    parts_never_tested,
    read_manifest,
    skill_files_of,
)
from skilleval.inputs.skill import load_skill, parse_skill
from skilleval.inputs.skill_files import hash_of_file
from skilleval.inputs.text_file import read_text

_PLACES: dict[str, SkillKind] = {"commands": "command", "agents": "subagent"}


def load_plugin(findings: Findings) -> Skill:
    """Load the plugin in a folder. It has no members if it has none of the three kinds."""
    root = findings.path
    manifest = read_manifest(root, findings)
    members = []
    for file, kind in _parts(root, manifest):
        with suppress(InputError):
            if part := _load_part(root, kind, findings.about(file)):
                place = file.relative_to(root).as_posix()
                plugin = Membership(manifest["name"], place, part.name, own_paths(manifest))
                members.append(with_shared_files(replace(part, plugin=plugin), root, findings))
    members = _with_distinct_names(members, findings)
    findings.raise_errors()
    others = _other_skills(members, findings) if members else {}
    left_out = parts_never_tested(root, manifest)
    return Skill(
        name=manifest["name"],
        description="",
        sections=(),
        layout="pack",
        path=str(root),
        source="",
        hash=digest([(each.hash, each.examples, each.priority, each.group) for each in members]),
        members=tuple(members),
        kind="plugin",
        left_out=tuple(left_out),
        untested_files=untested_hashes(root, manifest, members) | others,
    )


def hashes_beside_skills(root: Path) -> dict[str, str]:
    """Hash each file of a plugin that can change what it does, and is in none of its skills."""
    if not is_plugin(root):
        return {}
    try:
        plugin = load_plugin(Findings(root))
    except InputError:
        return hashes_without_manifest(root)
    hashes = {
        name: content
        for name, content in plugin.untested_files.items()
        if posixpath.basename(name) != "SKILL.md"
    }
    if not plugin.left_out:
        del hashes[MANIFEST]  # It only names the plugin.
    for part in plugin.members:
        assert part.plugin is not None
        if part.kind != "skill":
            hashes[part.plugin.path] = part.hash
        home = posixpath.dirname(part.plugin.path)
        for name, content in part.file_hashes.items():
            if name.startswith("../"):
                hashes[posixpath.normpath(posixpath.join(home, name))] = content
    return hashes


def _parts(root: Path, manifest: dict[str, Any]) -> list[tuple[Path, SkillKind]]:
    parts: list[tuple[Path, SkillKind]] = []
    parts += [(file, "skill") for file in sorted(distinct(skill_files_of(root, manifest)))]
    for key, kind in _PLACES.items():
        parts += [(file, kind) for file in markdown_files_of(root, manifest, key)]
    return parts


def _load_part(root: Path, kind: SkillKind, findings: Findings) -> Skill | None:
    file = findings.path
    if kind == "skill":
        return load_skill(findings)
    if encodable(str(file)) != str(file) or not may_be_read(file, root):
        message = "The model is not given this file: it links to a private one, or is misnamed."
        findings.about(root).warn(None, f"{encodable(str(file))}: {message}", kind="withheld_files")
        return None
    # Agents tolerate an empty file here, so it stops no other part.
    source = read_text(findings)
    if not source.strip():
        findings.warn(None, "This file is empty, and is left out.", kind="empty_plugin_part")
        return None
    of_part = Findings(file, findings.errors)
    part = parse_skill(source, of_part)
    # Nearly every command has keys such as `argument-hint`, and they are no mistake.
    findings.warnings += [each for each in of_part.warnings if each.kind != "agent_only_keys"]
    name = _command_name(file, root) if kind == "command" else part.name
    return replace(part, kind=kind, name=name, hash=digest(part.hash, name, part.file_hashes))


def _command_name(file: Path, root: Path) -> str:
    """Return what a user types for a command, which is its path within commands/."""
    usual = root / "commands"
    if not file.is_relative_to(usual):
        return file.stem
    return ":".join(file.relative_to(usual).with_suffix("").parts)


def _with_distinct_names(members: list[Skill], findings: Findings) -> list[Skill]:
    """Add its kind to the name of a command or a subagent that shares it with another part."""
    counts = Counter(member.name for member in members)
    named = []
    for member in members:
        if counts[member.name] > 1 and member.kind != "skill":
            named.append(replace(member, name=f"{member.name}-{member.kind}"))
        else:
            named.append(member)
    for name, number in Counter(member.name for member in named).items():
        if number > 1:
            findings.error(None, f"Two parts of this plugin are named '{name}'.", "Rename one.")
    return named


def _other_skills(members: list[Skill], findings: Findings) -> dict[str, str]:
    """Name the skills in the folder that are no part of the plugin, and return their hashes."""
    root = findings.path
    loaded = {Path(member.path).resolve() for member in members}
    others = {}
    for file in distinct(found_in(root)):
        if kind_of(file) == "skill" and file.resolve() not in loaded:
            name = encodable(file.relative_to(root).as_posix())
            others[name] = hash_of_file(file) or ""
            with suppress(InputError):
                others[name] = load_skill(Findings(file)).hash
    if others:
        names = listing(list(others))
        message = f"Claude Code would not load these skills with the plugin: {names}."
        fix = "They are left out. To include one, list its folder under `skills` in the manifest."
        findings.warn(None, message, fix, kind="skills_outside_plugin")
    return others

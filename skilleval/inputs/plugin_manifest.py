"""Read a plugin's manifest, and find its parts where Claude Code finds them."""

import os
import re
from pathlib import Path
from typing import Any

from skilleval.core.files import is_litter
from skilleval.core.text import shorten
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.text_file import read_text
from skilleval.inputs.walk import walk

MANIFEST = ".claude-plugin/plugin.json"
# These keys say where the parts lie that go into a trial.
PATH_KEYS = ("skills", "commands", "agents")
# These keys change nothing that a model meets.
_DESCRIPTIVE = (
    *("$schema", "displayName", "version", "description", "author", "homepage", "repository"),
    *("license", "keywords", "metadata", "category", "tags", "logo", "links"),
)
# No trial has these parts. Each has a key in the manifest, and a usual place.
_NEVER_TESTED = (
    ("its hooks", "hooks", "hooks/hooks.json"),
    ("its MCP servers", "mcpServers", ".mcp.json"),
    ("its language servers", "lspServers", ".lsp.json"),
    ("its output styles", "outputStyles", "output-styles"),
    ("its monitors", "monitors", "monitors"),
    ("its workflows", "workflows", "workflows"),
    ("its settings", "settings", "settings.json"),
    ("the programs in its bin/", "bin", "bin"),
)
# Claude Code would start or apply whatever lay in these places.
ACTIVE_PLACES = tuple(place for _, _, place in _NEVER_TESTED)
_NAME = re.compile(r"\w[\w.-]{0,99}")


def is_plugin(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def read_manifest(root: Path, findings: Findings) -> dict[str, Any]:
    """Return the keys that have an effect. Those of `PATH_KEYS` name paths within the plugin."""
    findings = findings.about(root / MANIFEST)
    data = parse_json(read_text(findings), findings)
    if not isinstance(data, dict):
        raise findings.fatal(1, "This is not a JSON object.", 'Write {"name": "my-plugin"}.')
    name = data.get("name")
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        fix = "Give it one of letters, digits and hyphens."
        raise findings.fatal(None, "The plugin has no usable `name`.", fix)
    manifest = {key: value for key, value in data.items() if key not in _DESCRIPTIVE}
    for key in PATH_KEYS:
        # An object defines commands in the manifest itself, and those are left out.
        if key in manifest and not (key == "commands" and isinstance(manifest[key], dict)):
            manifest[key] = _paths(key, manifest[key], root, findings)
    return manifest


def _paths(key: str, value: Any, root: Path, findings: Findings) -> list[str]:
    paths = []
    for entry in value if isinstance(value, list) else [value]:
        if not isinstance(entry, str) or "\0" in entry:
            fix = 'Write a path such as "./extra", or a list of them.'
            raise findings.fatal(None, f"`{key}` holds something that is no path.", fix)
        relative = Path(os.path.normpath(entry))
        if relative.is_absolute() or ".." in relative.parts:
            message = f"`{key}` names '{shorten(entry)}', which lies outside the plugin."
            raise findings.fatal(None, message, "Move it in.")
        if os.path.exists(root / relative):  # noqa: PTH110 (a name that is too long is no error)
            paths.append("./" + relative.as_posix().removesuffix("."))
        else:
            message = f"`{key}` names '{shorten(entry)}', which does not exist."
            findings.warn(None, message, "Mend the path.", kind="missing_plugin_part")
    return paths


def own_paths(manifest: dict[str, Any]) -> dict[str, list[str]]:
    """Return the places that the manifest names for skills, commands and subagents."""
    return {key: manifest[key] for key in PATH_KEYS if isinstance(manifest.get(key), list)}


def skill_files_of(root: Path, manifest: dict[str, Any]) -> list[Path]:
    """Return each SKILL.md. The manifest's paths add to skills/, and no search goes deeper."""
    files: list[Path] = []
    if "skills" not in manifest and not (root / "skills").is_dir():
        files += root.glob("SKILL.md")
    for place in ("skills", *manifest.get("skills", ())):
        folder = root / place
        if folder.name == "SKILL.md":
            folder = folder.parent
        if (folder / "SKILL.md").is_file():
            files.append(folder / "SKILL.md")
        else:
            files += sorted(folder.glob("*/SKILL.md"))
    return list(dict.fromkeys(files))


def markdown_files_of(root: Path, manifest: dict[str, Any], key: str) -> list[Path]:
    """Return the commands or the subagents. The manifest's paths replace the usual folder."""
    places = manifest.get(key, [key])
    if isinstance(places, dict):
        return []
    files: list[Path] = []
    for place in places:
        path = root / place
        files += walk(path, lambda folder: folder.name == "evals") if path.is_dir() else [path]
    named = [file for file in dict.fromkeys(files) if file.suffix == ".md" and not is_litter(file)]
    return [file for file in named if file.is_file()]


def parts_never_tested(root: Path, manifest: dict[str, Any]) -> list[str]:
    """Name the parts that are no skill, command or subagent."""
    names = []
    for name, key, place in _NEVER_TESTED:
        if manifest.get(key) or (root / place).exists():
            names.append(name)
    known = {"name", *own_paths(manifest), *(key for _, key, _ in _NEVER_TESTED)}
    names += [f"`{shorten(key)}` in its manifest" for key in manifest if key not in known]
    return names

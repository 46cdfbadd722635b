"""Find the plugin, Tessl tile or skill that encloses a folder of cases, and the skills in it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.files import is_within
from skilleval.core.text import listing
from skilleval.inputs.data_file import read_tree
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.case_tree import cases_in, folders_above
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.text_file import text_if_readable

CLAUDE_MANIFESTS = (".claude-plugin/plugin.json", "plugin.json")
TESSL_MANIFESTS = (".tessl-plugin/plugin.json", "tile.json")
_DEEPEST_SKILL = 4
_HIDDEN_SKILLS = (".claude/skills", ".agents/skills")


def json_object_in(path: Path) -> dict[str, Any]:
    """Return a file's JSON object. It is empty if the file is missing or holds something else."""
    with suppress(InputError):
        if isinstance(data := parse_json(text_if_readable(path), Findings(path)), dict):
            return data
    return {}


def manifest_of(package: Path, names: tuple[str, ...]) -> dict[str, Any]:
    return next(filter(None, (json_object_in(package / name) for name in names)), {})


def warn_of_broken_manifests(package: Path, names: tuple[str, ...], findings: Findings) -> None:
    """Say so if one cannot be read, since the suite is then read as if there were none."""
    for path in filter(Path.is_file, (package / name for name in names)):
        try:
            read_tree(Findings(path))
        except InputError as error:
            problem = error.problems[0]
            message = f"{problem.message} The suite is read without this manifest."
            findings.about(path).warn(problem.line, message, "Mend it.", kind="broken_manifest")


def package_around(suite: Path, names: tuple[str, ...]) -> Path | None:
    """Return the nearest folder above that has one of these manifests, or is a skill."""
    for folder in folders_above(suite):
        if any((folder / name).is_file() for name in (*names, "SKILL.md")):
            return folder
    return None


def skills_in(package: Path, suite: Path, names: tuple[str, ...]) -> list[Path]:
    """Return each SKILL.md that the package lists or has in the usual places, or else any."""
    places = _listed_skills(manifest_of(package, names).get("skills"))
    if names == CLAUDE_MANIFESTS or not places:
        # For Claude Code, the manifest only adds to the usual places.
        places += ["SKILL.md", "skills"]
    found = [skill for place in places for skill in _skills_at(package, place, suite)]
    if not found:
        places = [".", *_HIDDEN_SKILLS]
        found = [skill for place in places for skill in _skills_at(package, place, suite)]
    return list({skill.resolve(): skill for skill in found}.values())


def _listed_skills(given: Any) -> list[str]:
    """Read a path, a list of paths, or a tile's mapping of names to `{path: ...}`."""
    entries = list(given.values()) if isinstance(given, dict) else given
    if not isinstance(entries, list):
        entries = [entries]
    paths = [each.get("path") if isinstance(each, dict) else each for each in entries]
    return [path for path in paths if isinstance(path, str)]


def _skills_at(package: Path, place: str, suite: Path) -> list[Path]:
    path = Path(os.path.normpath(package / place))
    if not is_within(path, package):
        return []
    if path.name == "SKILL.md":
        return [path]
    folders = cases_in(path, lambda folder: (folder / "SKILL.md").is_file(), _DEEPEST_SKILL)
    # A skill within the suite is a file of one of its cases.
    return [folder / "SKILL.md" for folder in folders if not is_within(folder, suite)]


def warn_of_untested(parts: list[str], findings: Findings) -> None:
    """Name the parts of a package that its own tool would give the agent, and no trial has."""
    if parts:
        message = f"Its own tool also gives the agent {listing(parts)}, which no trial here has."
        fix = "A case that depends on them scores lower than it does there."
        findings.warn(None, message, fix, kind="untested_parts")

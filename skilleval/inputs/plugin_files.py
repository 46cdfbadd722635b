"""Sort a plugin's other files into those that its parts share, and those that no trial tests."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skilleval.core.contents import pack
from skilleval.core.errors import InputError
from skilleval.core.files import read_start
from skilleval.core.inputs import Skill
from skilleval.core.records import replace
from skilleval.core.text import encodable, listing
from skilleval.core.values import digest
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_BYTES, MAX_REFERENCE
from skilleval.inputs.plugin_manifest import (
    ACTIVE_PLACES,
    MANIFEST,
    PATH_KEYS,
    is_plugin,
    markdown_files_of,
    own_paths,
    parts_never_tested,
    read_manifest,
    skill_files_of,
)
from skilleval.inputs.skill_files import (
    files_beside,
    hash_of_file,
    is_set_aside,
    why_not_offered,
)
from skilleval.inputs.text_file import to_text

_FROM_THE_ROOT = re.compile(r"""\$\{?CLAUDE_PLUGIN_ROOT\}?["']?/([\w./-]{0,200}\w)""")
_UPWARD = re.compile(r"(?<![\w./])(?:\.\./){1,9}[\w./-]{0,200}\w")
# These hold the parts themselves, or tell of the plugin. They are shared only file by file.
_NOT_SHARED_WHOLE = ("skills", "commands", "agents", "docs", "tests", "test")
# A hook or a server is taken to use every file but these, unless it names them.
_ABOUT_THE_PLUGIN = re.compile(r"(docs|tests?|evals)/.*|[^/]*\.md|LICEN[CS]E[^/]*")


def may_be_read(file: Path, root: Path) -> bool:
    """Tell whether a file may go to a model: it is no suite, and no link to a private file."""
    return why_not_offered(file, root, size=0) is None


def with_shared_files(member: Skill, root: Path, findings: Findings) -> Skill:
    """Add the plugin's files that a part names, under their paths from the part's own folder.

    A real agent also gets the rest of their top folders, since a script may need its neighbours.
    """
    home = Path(member.path).parent
    named = _named_files(member, root)
    files = dict(member.files)
    assets = dict(member.assets)
    hashes = {}
    withheld = []
    for path in (*named, *_neighbours(named, root)):
        name = Path(os.path.relpath(path, home)).as_posix()
        if not name.startswith("../"):
            # A command's neighbours lie in its own folder, and are shared like any other file.
            name = f"../{home.name}/{name}"
        data = read_start(path, MAX_REFERENCE + 1)
        is_offered = _is_offered(path, root)
        if path in named and (content_hash := hash_of_file(path)):
            hashes[name] = content_hash
        if path in named and not is_offered:
            withheld.append(encodable(path.relative_to(root).as_posix()))
        elif path in named:
            try:
                files[name] = to_text(data, Findings(path))
            except InputError:
                assets[name] = pack(data)
        elif is_offered:
            assets[name] = pack(data)
    if withheld:
        message = f"'{member.name}' points to {listing(withheld)}, which the model is not given."
        findings.warn(None, message, kind="withheld_files")
    return replace(
        member,
        files=files,
        assets=assets,
        file_hashes={**member.file_hashes, **hashes},
        hash=digest(member.hash, hashes) if hashes else member.hash,
    )


def _named_files(member: Skill, root: Path) -> list[Path]:
    home = Path(member.path).parent
    words = "\n".join([member.source, *member.files.values()])
    places = [root / found for found in _FROM_THE_ROOT.findall(words)]
    places += [home / found for found in _UPWARD.findall(words)]
    files = set()
    for place in places:
        inside = Path(os.path.relpath(place, root))
        if not inside.parts or ".." in inside.parts:
            continue
        files.update(_files_at(root / inside))
    if member.kind == "skill":
        files = {file for file in files if not file.is_relative_to(home)}
    return sorted(files - {Path(member.path)})


def _neighbours(named: Sequence[Path], root: Path) -> list[Path]:
    tops = {path.relative_to(root).parts[0] for path in named}
    files = [file for top in tops.difference(_NOT_SHARED_WHOLE) for file in _files_at(root / top)]
    return sorted(set(files).difference(named))


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        files = files_beside(Findings(path / "SKILL.md"))
        return [file for file in files if encodable(str(file)) == str(file)]
    return [path] if path.is_file() else []


def _is_offered(path: Path, root: Path) -> bool:
    inside = path.relative_to(root)
    if is_set_aside(inside) or any(inside.is_relative_to(place) for place in ACTIVE_PLACES):
        return False
    return why_not_offered(path, root, path.stat().st_size) is None


def with_rest_of_plugin(skill: Skill) -> Skill:
    """Name what is left out where a plugin has a SKILL.md at its top, and so is read as a skill."""
    root = Path(skill.path).parent
    if not is_plugin(root):
        return skill
    try:
        manifest = read_manifest(root, Findings(root))
    except InputError:
        return skill  # The skill does not need it.
    left_out = parts_never_tested(root, manifest)
    for key, name in (("commands", "its commands"), ("agents", "its subagents")):
        if markdown_files_of(root, manifest, key):
            left_out.append(name)
    if set(skill_files_of(root, manifest)) - {Path(skill.path)}:
        left_out.append("its other skills")
    if not left_out:
        return skill
    # A file that the model may read is still not tested as a command or as a hook.
    hashes = hashes_at(root, (*PATH_KEYS, "hooks", *ACTIVE_PLACES))
    hashes[MANIFEST] = digest(manifest)
    return replace(skill, left_out=tuple(left_out), untested_files=hashes)


def hashes_at(root: Path, places: Sequence[str]) -> dict[str, str]:
    """Hash these files of a plugin, and all the files in these folders."""
    files = [file for place in places for file in _files_at(root / place)]
    return {encodable(os.path.relpath(file, root)): hash_of_file(file) or "" for file in files}


def hashes_without_manifest(root: Path) -> dict[str, str]:
    """Hash what may be a part of a plugin that does not load, other than its skills."""
    hashes = hashes_at(root, (MANIFEST, "commands", "agents"))
    for file in _files_of_code(root, {}, ()):
        name = encodable(file.relative_to(root).as_posix())
        folders = file.relative_to(root).parents
        if not any((root / folder / "SKILL.md").is_file() for folder in folders):
            hashes[name] = hash_of_file(file) or ""
    return hashes


def untested_hashes(
    root: Path, manifest: dict[str, Any], members: Sequence[Skill]
) -> dict[str, str]:
    """Hash the files that can change what the plugin does, and whose change no trial could show."""
    rest = {key: value for key, value in manifest.items() if key not in own_paths(manifest)}
    hashes = {MANIFEST: digest(rest)}
    given = set()
    neighbours: set[str] = set()
    for member in members:
        home = Path(member.path).parent
        given.add(os.path.normpath(member.path))
        given.update(os.path.normpath(home / name) for name in member.file_hashes)
        neighbours.update(os.path.normpath(home / name) for name in member.assets)
    files = [Path(name) for name in neighbours]
    if parts_never_tested(root, manifest):
        files += _files_of_code(root, rest, members)
    for path in files:
        if os.path.normpath(path) not in given and (content_hash := hash_of_file(path)):
            hashes[encodable(Path(os.path.relpath(path, root)).as_posix())] = content_hash
    return dict(sorted(hashes.items()))


def _files_of_code(root: Path, manifest: dict[str, Any], members: Sequence[Skill]) -> list[Path]:
    """Return every file that a hook or a server might use. Only running it could tell."""
    active = [file for place in ACTIVE_PLACES for file in _files_at(root / place)]
    active += _files_at(root / "hooks")
    words = str(manifest)
    for file in active:
        words += read_start(file, MAX_BYTES).decode(errors="replace")
    skills = [Path(member.path).parent for member in members if member.kind == "skill"]
    files = list(active)
    for path in _files_at(root):
        inside = path.relative_to(root)
        is_idle = is_set_aside(inside) or _ABOUT_THE_PLUGIN.fullmatch(inside.as_posix())
        is_in_a_skill = any(path.is_relative_to(folder) for folder in skills)
        is_code = not (is_idle or is_in_a_skill) and may_be_read(path, root)
        if is_code or (f"/{inside.as_posix()}" in words and inside.as_posix() != MANIFEST):
            files.append(path)
    return files

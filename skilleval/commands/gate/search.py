"""Find the skills that a gate must look at, and read the change of each."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skilleval.commands.gate.options import GateOptions
from skilleval.commands.gate.plugins import changes_beside_skills
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.experiment.change import Change, change_since_path
from skilleval.experiment.change_reader import ChangeReader
from skilleval.experiment.subject import load_subject
from skilleval.inputs.discover import (
    distinct,
    files_in,
    found_in,
    is_pack,
    kind_of,
    near_cwd,
    skill_file,
)
from skilleval.inputs.findings import Findings
from skilleval.inputs.foreign import foreign_suite
from skilleval.inputs.instructions import FILE_NAMES
from skilleval.inputs.pairing import Namesakes, Pair, pair_up
from skilleval.inputs.plugin_manifest import is_plugin
from skilleval.inputs.skill import load_skill
from skilleval.inputs.snapshot import Snapshot

_NO_SKILL = "These paths hold no skill to gate. Name the skills, then their suites."


@dataclass
class Found:
    changes: list[Change]
    # Whether the result is a list of skills, even if there is only one in it.
    is_many: bool = False
    warnings: list[Notice] = field(default_factory=list)


def _pack(paths: Sequence[Path]) -> Pair:
    if len(paths) > 2 or not is_pack(paths[0]):
        raise InputError("--pack takes one folder of skills, and then its suite.")
    return Pair(paths[0], paths[1] if paths[1:] else None, is_named=True)


def _is_one_subject(paths: Sequence[Path], options: GateOptions) -> bool:
    """Tell whether a folder is gated whole. A plugin with no skills always is."""
    if options.pack:
        return True
    if len(paths) != 2 or not is_plugin(paths[0]) or not is_pack(paths[0]):
        return False
    has_skills = any(kind_of(file) == "skill" for file in found_in(paths[0]))
    return not has_skills and kind_of(skill_file(paths[1])) == "suite"


def changes_since_path(paths: Sequence[Path], options: GateOptions, settings: Settings) -> Found:
    """Read the one change that a skill's path or a run folder can be compared with."""
    folders = {}
    if _is_one_subject(paths, options):
        pairs = [_pack(paths)]
    elif len(paths) == 1 and is_plugin(paths[0]) and is_plugin(Path(options.against)):
        pairs = [Pair(paths[0], None)]
    else:
        folders = {path: distinct(files_in(path)) for path in paths if is_pack(path)}
        pairs = pair_up(paths, folders)
    if not pairs:
        raise InputError(_NO_SKILL)
    if len(pairs) > 1:
        raise InputError("Several skills are gated against a git ref, not against one skill.")
    subject = load_subject(pairs[0].skill, pairs[0].suite, settings)
    change = change_since_path(subject, Path(options.against), settings)
    return Found([change], is_many=bool(folders))


def changes_since_ref(
    paths: Sequence[Path], options: GateOptions, settings: Settings, snapshot: Snapshot
) -> Found:
    """Read every change before any is run, so that a typo in the last costs nothing."""
    _check_named_files(paths, snapshot)
    reader = ChangeReader(snapshot, settings, Namesakes([]), options.accept_suite)
    if _is_one_subject(paths, options):
        return Found([reader.read(_pack(paths))])
    found = Found([])
    old_folders = _old_folders(paths, snapshot)
    folders = {
        path: _files_to_gate(path, old_folders.get(path, ()), snapshot, found.warnings)
        for path in paths
        if is_pack(path) or path in old_folders
    }
    old_suites = Namesakes(file for files in old_folders.values() for file in files)
    pairs = _each_once(pair_up(paths, folders), snapshot)
    pairs += _plugins_that_lost_their_suite(pairs, old_suites, snapshot)
    beside_skills = list(changes_beside_skills(list(folders), pairs, snapshot, found.warnings))
    if not pairs and not beside_skills:
        raise InputError(" ".join([_NO_SKILL, *found.warnings]))
    found.is_many = len(pairs) > 1 or bool(folders)
    reader = replace(reader, old_suites=old_suites, is_one_of_many=found.is_many)
    for pair in pairs:
        try:
            found.changes.append(reader.read(pair))
        except InputError as error:
            if not found.is_many or not _was_broken_already(pair.skill, snapshot):
                raise
            text = f"This skill is unchanged, and does not load: {error}"
            found.warnings.append(Notice("broken_skill", text))
    found.changes = _without_parts_of_plugins(_with_shadows_named(found.changes))
    found.changes += beside_skills
    found.warnings += _ungated_instructions(list(folders), pairs, snapshot)
    found.warnings += _unused_suites(folders, pairs)
    return found


def _plugins_that_lost_their_suite(
    pairs: Sequence[Pair], old_suites: Namesakes, snapshot: Snapshot
) -> list[Pair]:
    """A change that removes a plugin's suite is still held to it."""
    gated = {pair.skill.resolve() for pair in pairs}
    plugins = (snapshot.current(old.resolve()) for old in old_suites.plugins)
    return [Pair(near_cwd(each), None) for each in plugins if each.is_dir() and each not in gated]


def _without_parts_of_plugins(changes: Sequence[Change]) -> list[Change]:
    """Leave out each skill that has no suite of its own, and is gated with its plugin."""
    members = {Path(each.path).resolve() for change in changes for each in change.skill.members}
    return [
        change
        for change in changes
        if change.subject or change.warnings or Path(change.skill.path).resolve() not in members
    ]


def _old_folders(paths: Sequence[Path], snapshot: Snapshot) -> dict[Path, list[Path]]:
    """Return the skills and suites that each of the paths held at the ref, if it was a folder.

    A folder of skills stays one, even if the change puts a SKILL.md at its top.
    """
    folders = {}
    for path in paths:
        old = snapshot.old(path)
        if path.is_dir() and is_pack(old) and (files := found_in(old)):
            folders[path] = files
    return folders


def _files_to_gate(
    folder: Path, old_files: Sequence[Path], snapshot: Snapshot, warnings: list[Notice]
) -> list[Path]:
    """Return what the folder holds now, and each skill that it held and that still has a file."""
    files = found_in(folder) if old_files else files_in(folder)
    outside = [file for file in files if _has_no_history(file, folder, snapshot)]
    if outside:
        text = (
            "These skills were not gated, since git ignores them or they lie outside the "
            f"repository: {listing([str(file.parent) for file in outside])}."
        )
        warnings.append(Notice("skills_not_gated", text))
    files = [file for file in files if file not in outside]
    for old in old_files:
        file = folder / old.relative_to(snapshot.old(folder))
        if kind_of(old) != "skill" or not snapshot.holds(old):
            continue
        if not file.exists():
            warnings.append(Notice("deleted_skill", f"The skill {file} was deleted or moved."))
        elif kind_of(file) == "suite":
            load_skill(Findings(file))  # Raises: it cannot be both.
        elif file not in files:
            # A skill that was gutted until it no longer looks like one must not slip by.
            files.append(file)
    return files


def _has_no_history(file: Path, folder: Path, snapshot: Snapshot) -> bool:
    """Tell whether this is a skill that was only installed here, as agents' dot folders hold."""
    if kind_of(file) != "skill" or snapshot.old(file).resolve() != file.resolve():
        return False
    is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return is_hidden or not file.resolve().is_relative_to(folder.resolve())


def _each_once(pairs: Sequence[Pair], snapshot: Snapshot) -> list[Pair]:
    """Gate a skill once, however many links lead to it. A link that was repointed is a change."""
    kept: dict[tuple[Path, Path | None, Path | None], Pair] = {}
    for pair in pairs:
        old = snapshot.old(pair.skill)
        before = old.resolve() if snapshot.holds(old) else None
        suite = pair.suite.resolve() if pair.suite else None
        kept.setdefault((pair.skill.resolve(), before, suite), pair)
    with_history = {real for real, before, _ in kept if before}
    with_suite = {(real, before) for real, before, suite in kept if suite}
    return [
        pair
        for (real, before, suite), pair in kept.items()
        if (before or real not in with_history) and (suite or (real, before) not in with_suite)
    ]


def _was_broken_already(skill: Path, snapshot: Snapshot) -> bool:
    """Tell whether the skill's file is unchanged, and loads neither now nor at the ref."""
    if skill.is_dir() or snapshot.differs(skill):
        return False
    for version in (skill, snapshot.old(skill)):
        with suppress(InputError):
            load_skill(Findings(version))
            return False
    return True


def _check_named_files(paths: Sequence[Path], snapshot: Snapshot) -> None:
    """Refuse a suite that became something else, or the reverse: the paths would pair anew."""
    for path in paths:
        old = snapshot.old(path)
        was_a_suite = (old.is_file() or foreign_suite(old)) and kind_of(old) == "suite"
        if was_a_suite and kind_of(skill_file(path)) == "skill":
            message = f"This was a suite at {snapshot.ref}, and is none any more."
        elif kind_of(skill_file(old)) == "skill" and old.exists() and kind_of(path) == "suite":
            message = f"This was a skill at {snapshot.ref}, and is a suite now."
        else:
            continue
        raise InputError(Problem(message, "Give the new one another name.", str(path)))


def _with_shadows_named(changes: Sequence[Change]) -> list[Change]:
    """An agent may load a new skill in place of an old one of the same name."""
    older = {change.skill.name: change.skill for change in changes if change.previous.skill}
    named = []
    for change in changes:
        other = older.get(change.skill.name)
        if change.previous.skill or other is None or other.hash == change.skill.hash:
            named.append(change)
            continue
        reason = f"It has the name of {other.path}, and may take its place. Gate it against that."
        named.append(replace(change, untested=(*change.untested, reason)))
    return named


def _ungated_instructions(
    folders: Sequence[Path], pairs: Sequence[Pair], snapshot: Snapshot
) -> list[Notice]:
    gated = {pair.skill.resolve() for pair in pairs}
    files = distinct(folder / name for folder in folders for name in FILE_NAMES)
    edited = [str(file) for file in files if file.resolve() not in gated and snapshot.differs(file)]
    if not edited:
        return []
    text = f"{listing(edited)} changed, and was not gated. To gate it, name it and then its suite."
    return [Notice("instructions_not_gated", text)]


def _unused_suites(folders: Mapping[Path, Sequence[Path]], pairs: Sequence[Pair]) -> list[Notice]:
    used = {pair.suite.resolve() for pair in pairs if pair.suite}
    found = Namesakes(file for files in folders.values() for file in files)
    # A skill's other suites may lie outside the folders.
    unnamed = (pair.skill for pair in pairs if pair.suite and not pair.is_named)
    others = [suite for skill in unnamed for suite in found.finder.suites_of(skill)[1:]]
    suites = distinct([*found.suites, *others])
    unused = [str(near_cwd(file)) for file in suites if file.resolve() not in used]
    if not unused:
        return []
    return [Notice("unused_suite", f"No skill was gated on the suite {listing(unused)}.")]

"""The version that a change is compared with: at a git ref, at a path, or in a saved run."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.inputs import Skill, noun_for
from skilleval.core.model_spec import tested_spec
from skilleval.core.observer import current_observer
from skilleval.core.plugins import program_in
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing, shorten
from skilleval.experiment.measuring import version_of
from skilleval.experiment.subject import Subject, load_subject
from skilleval.inputs.discover import is_pack, kind_of, skill_file
from skilleval.inputs.findings import Findings
from skilleval.inputs.git import names_a_ref
from skilleval.inputs.instructions import is_named_as_instructions
from skilleval.inputs.pack import load_pack
from skilleval.inputs.skill import load_skill
from skilleval.inputs.snapshot import Snapshot
from skilleval.runs.folder import LATEST, RunFolder, means_latest, project_runs, with_latest

# These runs hold the edited skill. Were one of them `latest`, a second try would find no change.
_TESTS_OF_A_CHANGE = ("gate", "changes")


class Previous(Struct, frozen=True):
    # None where the skill is new.
    skill: Skill | None
    warnings: tuple[Notice, ...] = ()
    # Each is a reason why a comparison with it cannot earn a pass.
    untested: tuple[str, ...] = ()


def is_a_ref(against: str | Path, near: Path) -> bool:
    """Tell whether --against names a git ref. A change could add a file of a ref's name."""
    if means_latest(Path(against)):
        return names_a_ref(str(against), near)
    if isinstance(against, Path):
        return not against.exists()
    return not Path(against).exists() or names_a_ref(against, near)


def is_a_run(path: Path) -> bool:
    return (path / "manifest.json").is_file() or (path.is_file() and path.name in RunFolder.FILES)


def previous_at_path(path: Path, subject: Subject, settings: Settings) -> Previous:
    """Read the old version from a run folder, a skill, or a folder of skills."""
    if means_latest(path):
        return _from_latest(path, subject, settings)
    if is_a_run(path):
        return _from_run(RunFolder.open(path), subject, settings)
    if subject.skill.members and is_pack(path):
        return Previous(load_pack(Findings(path)))
    return Previous(load_skill(Findings(path), beside=subject.skill))


def latest_before_the_edit(path: Path, skill: Skill) -> Path:
    """Put in place of `latest` the newest run of another version of this skill, if there is one.

    The project's very newest run is often of the edited skill itself, or of an unrelated one.
    """
    if path == Path(LATEST):
        for folder in project_runs():
            if _holds_another_version(folder, skill):
                return folder.path
    return with_latest(path, _TESTS_OF_A_CHANGE)


def _holds_another_version(folder: RunFolder, skill: Skill) -> bool:
    heading = folder.heading()
    if heading is None or heading.skill is None or heading.skill.name != skill.name:
        return False
    if heading.question.command in _TESTS_OF_A_CHANGE:
        return False
    saved = folder.manifest().skill
    return saved is not None and bool(saved.hash) and version_of(saved) != version_of(skill)


def _from_latest(path: Path, subject: Subject, settings: Settings) -> Previous:
    run = latest_before_the_edit(path, subject.skill)
    current_observer().say(f"The old version is the one in the run {run}.")
    previous = _from_run(RunFolder.open(run), subject, settings)
    if previous.skill is None or previous.skill.name == subject.skill.name:
        return previous
    reason = (
        f"`latest` is a run of another skill, {previous.skill.name}. If that is the old version, "
        f"give --against {run}."
    )
    return replace(previous, untested=(reason,))


def _from_run(folder: RunFolder, subject: Subject, settings: Settings) -> Previous:
    saved = folder.manifest()
    where = str(folder.path)
    if saved.skill is None or saved.parameters is None:
        raise InputError(Problem("This run holds no skill.", "Name a run of `compare`.", where))
    if saved.suite.hash != subject.suite.hash:
        message = (
            f"This run used another suite ('{saved.suite.name}' v{saved.suite.version}, whose "
            f"content differs from that of {subject.suite.path})."
        )
        fix = (
            "Run `compare` on the old skill with this suite, and name that run; or give the "
            "old skill's path or a git ref to --against."
        )
        raise InputError(Problem(message, fix, where))
    model_then = saved.parameters.model
    model_now = tested_spec(settings).name
    if model_now and model_now != model_then:
        message = f"This run used another model ({model_then}, not {model_now})."
        flag = "it the agent" if settings.agent or program_in(model_then) else "--model"
        fix = f"Give {flag} {model_then}, or give --against a skill's path or a git ref."
        raise InputError(Problem(message, fix, where))
    return Previous(as_it_is_read_now(saved.skill, subject.skill))


def as_it_is_read_now(saved: Skill, skill: Skill) -> Skill:
    """An older run holds an AGENTS.md as a skill, which a real agent would not always read."""
    name = Path(saved.path).name
    if skill.kind == "instructions" and saved.kind == "skill" and name == Path(skill.path).name:
        return replace(saved, kind="instructions", written_in=name)
    return saved


def previous_at_ref(snapshot: Snapshot, skill: Skill) -> Previous:
    """Read the skill as the ref has it. One that was moved is followed."""
    bare = "so it is gated against bare"
    try:
        old = skill_at_ref(snapshot, skill)
    except InputError as error:
        cause = shorten(snapshot.named(str(error)), 200)
        reason = f"The skill does not load at {snapshot.ref}, {bare}: {cause}"
        return Previous(None, untested=(reason,))
    if old:
        return Previous(old)
    warning = Notice(
        "new_skill", f"The {noun_for(skill.kind)} is new since {snapshot.ref}, {bare}."
    )
    # It may be one of these under a new name, and beating bare is a lower bar.
    is_like_it = is_named_as_instructions if skill.kind == "instructions" else _is_skill
    gone = [f"{path.parent.name}/{path.name}" for path in snapshot.gone if is_like_it(path)]
    if not gone:
        return Previous(None, (warning,))
    reason = f"It may replace {listing(gone)}, which is gone. Gate it against that too."
    return Previous(None, (warning,), (reason,))


def skill_at_ref(snapshot: Snapshot, skill: Skill) -> Skill | None:
    """Return the ref's version of a skill or a pack, or None if it has none."""
    old = _old_pack(snapshot, skill) if skill.members else _old_skill(snapshot, skill)
    return _with_ignored_files(old, skill) if old else None


def _with_ignored_files(old: Skill, new: Skill) -> Skill:
    """Give the old version the files that both have, and that git ignores.

    In the copy those are links out of the skill, which the model is not offered.
    """
    if old.members:
        successors = {each.path: skill for skill, each in with_predecessors(new, old) if each}
        members = [_with_ignored_files(e, successors.get(e.path, e)) for e in old.members]
        return replace(old, members=tuple(members))
    files = {}
    # A plugin's part also has the neighbours of the files that it shares, which it does not hash.
    assets = {
        name: content
        for version in (new, old)
        for name, content in version.assets.items()
        if name not in version.file_hashes
    }
    for name, content in old.file_hashes.items():
        is_offered = name in old.files or name in old.assets
        source = new if not is_offered and new.file_hashes.get(name) == content else old
        if name in source.files:
            files[name] = source.files[name]
        elif name in source.assets:
            assets[name] = source.assets[name]
    return replace(old, files=files, assets=assets)


def with_predecessors(new: Skill, old: Skill) -> list[tuple[Skill, Skill | None]]:
    """Pair each skill of the new version with the one that it was.

    In a pack, skills with new names take the places of those that are gone, in order.
    """
    if not new.members:
        return [(new, old)]
    by_name = {each.name: each for each in old.each}
    names = {each.name for each in new.members}
    gone = iter([each for each in old.each if each.name not in names])
    return [(each, by_name.get(each.name) or next(gone, None)) for each in new.members]


def _old_pack(snapshot: Snapshot, pack: Skill) -> Skill | None:
    """A pack that was moved is found by where its skills were."""
    folder = snapshot.old(Path(pack.path))
    if folder.resolve() == Path(pack.path).resolve():
        return None  # git ignores it, so it has no older version.
    if not folder.is_dir():
        members = filter(None, (_old_skill(snapshot, each) for each in pack.members))
        homes = [_folder_above(Path(each.path)) for each in members]
        if not homes:
            return None
        folder = Path(os.path.commonpath(homes))
    return load_pack(Findings(folder))


def _folder_above(skill: Path) -> Path:
    return skill.parent.parent if skill.name == "SKILL.md" else skill.parent


def _old_skill(snapshot: Snapshot, skill: Skill) -> Skill | None:
    def is_the_same(old: Path) -> bool:
        return _is_skill(old) and load_skill(Findings(old)).name == skill.name

    path = _former_path(snapshot, Path(skill.path), is_the_same)
    return load_skill(Findings(path)) if path else None


def former_suite(
    snapshot: Snapshot, path: Path, name: str | None, settings: Settings
) -> Path | None:
    """Return the file at the ref that became this suite, whose name is given if it has one."""

    def is_the_same(old: Path) -> bool:
        if name is None or kind_of(old) != "suite":
            return False
        lenient = Settings(
            skip_missing=True, metrics=settings.metrics, environments=settings.environments
        )
        return load_subject(None, old, lenient).suite.name == name

    return _former_path(snapshot, path, is_the_same)


def _former_path(
    snapshot: Snapshot, path: Path, is_the_same: Callable[[Path], bool]
) -> Path | None:
    """A file that was moved is not new. Otherwise moving a skill would dodge its gate."""
    if snapshot.holds(snapshot.old(path)):
        return snapshot.old(path)
    # Names come before git's guess, which goes by likeness and may pair two short files wrongly.
    for old in snapshot.gone:
        with suppress(InputError):
            if old.suffix == path.suffix and is_the_same(old):
                return old
    return snapshot.renamed_from(path)


def _is_skill(path: Path) -> bool:
    if path.suffix in (".yaml", ".yml"):
        return kind_of(path) == "skill"
    return skill_file(path).name == "SKILL.md" and skill_file(path).is_file()

"""Store the result of a gate over many skills beside their runs, and read it again."""

import re
import time
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.commands.gate.result import Gates, gates_of
from skilleval.commands.gate.status import reports_in
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.files import write_whole
from skilleval.experiment.results import as_json, from_json
from skilleval.runs.folder import LATEST, RunFolder, means_latest, slug, with_latest

GATES_FORMAT = 1
_FILE = "gates.json"
_RUN_AGAIN = "Run the gate again: finished calls are cached."
_NO_LIST = Notice(
    "no_list_of_skills",
    "This folder does not say which skills were gated together, so this report is made of the "
    "gates that it holds. It may lack a skill, or include one from an earlier gate.",
)


class _Stamp(Struct, frozen=True):
    format: int
    # This is the time at which the file was written.
    written: float


class _Stored(_Stamp, frozen=True):
    # These name each skill's run folder, in the order of the result's skills.
    folders: tuple[str, ...]
    # It is None until the gate has ended.
    result: dict[str, Any] | None


def many_as_json(gates: Gates) -> dict[str, Any]:
    return {**as_json(gates), "skills": [as_json(report) for report in gates.skills]}


def store(out: Path, folders: list[str], gates: Gates | None) -> None:
    """Write the result. A gate first writes None, so that a kill leaves no earlier verdict."""
    file = out / _FILE
    if file.exists() and not _is_ours(file):
        message = "A gate would overwrite this, and it is not from an earlier gate."
        raise InputError(Problem(message, "Name another --out.", str(file)))
    result = many_as_json(gates) if gates else None
    stored = _Stored(GATES_FORMAT, time.time(), tuple(folders), result)
    write_whole(file, encode(stored, pretty=True))


def _is_ours(file: Path) -> bool:
    try:
        decode(file.read_bytes(), _Stamp)
    except (OSError, *Unreadable):
        return False
    return True


def saved_gates(path: Path) -> dict[str, Any] | None:
    """Return the result of the gate over many skills that `path` names, if it names one."""
    folder = _folder_named(path)
    own_run = RunFolder(folder).heading()
    file = folder / _FILE
    if own_run and not _is_ours(file):
        return None
    if not file.is_file():
        gates = _from_runs_alone(folder)
    else:
        stored = _read(file)
        # One --out may have served both kinds of command, and then the later one counts.
        is_outdated = own_run is not None and own_run.started > stored.written
        gates = None if is_outdated else _with_runs_in(folder, stored)
    if gates is None:
        return None
    return {**gates, "command": "gate", "run": str(folder)}


def _folder_named(path: Path) -> Path:
    """Return the folder. After a gate over many skills, `latest` is all of it, not its last run."""
    if path.name == _FILE:
        return with_latest(path).parent
    folder = with_latest(path)
    file = folder.parent / _FILE
    if not (path == Path(LATEST) and means_latest(path) and _is_ours(file)):
        return folder
    stored = _read(file)
    started_since = stored.result is not None and RunFolder(folder).started() > stored.written
    return folder.parent if folder.name in stored.folders and not started_since else folder


def _read(file: Path) -> _Stored:
    try:
        data = file.read_bytes()
        if (found := decode(data, _Stamp).format) > GATES_FORMAT:
            message = f"This gate is in format {found}, from a newer skilleval."
            raise InputError(Problem(message, "Upgrade skilleval.", str(file)))
        return decode(data, _Stored)
    except Unreadable as error:
        fix = f"Delete it. {_RUN_AGAIN}"
        raise InputError(Problem(f"This file is damaged: {error}.", fix, str(file))) from None


def _with_runs_in(folder: Path, stored: _Stored) -> dict[str, Any]:
    """Return the stored result, with each skill's run where it is now. The folder may move."""
    if stored.result is None:
        message = "This gate is still running or did not finish, so it has no verdict."
        raise InputError(Problem(message, _RUN_AGAIN, str(folder)))
    if not all(re.fullmatch(r"[\w-]+", name) for name in stored.folders):
        message = "This file is damaged: it names a run outside its own folder."
        raise InputError(Problem(message, _RUN_AGAIN, str(folder / _FILE)))
    # Reading it into its record refuses a damaged one.
    gates = from_json(stored.result, Gates)
    result = many_as_json(gates_of(reports_in(stored.result), gates.warnings))
    for report, name in zip(result["skills"], stored.folders, strict=False):
        if report["run"]:
            report["run"] = str(folder / name)
    return result


def _from_runs_alone(folder: Path) -> dict[str, Any] | None:
    """Put together a gate from a release that stored only each skill's own run."""
    runs = [RunFolder(file.parent) for file in sorted(folder.glob("*/manifest.json"))]
    if not runs or not all(map(_is_a_gate_named_for_its_skill, runs)):
        return None
    skills = []
    for run in runs:
        report = run.report(dict[str, Any])
        if report is None:
            message = "This skill's gate did not finish, so the folder has no verdict."
            raise InputError(Problem(message, _RUN_AGAIN, str(run.path)))
        skills.append({**report, "run": str(run.path)})
    return many_as_json(gates_of(reports_in({"skills": skills}), [_NO_LIST]))


def _is_a_gate_named_for_its_skill(run: RunFolder) -> bool:
    """Tell such a run from those in reports/, which are named for their time."""
    heading = run.heading()
    if heading is None or heading.skill is None or heading.question.command != "gate":
        return False
    return bool(re.fullmatch(rf"{re.escape(slug(heading.skill.name))}(-\d+)?", run.path.name))

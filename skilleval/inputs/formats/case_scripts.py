"""Turn a script that lies in a case's folder into a set-up command.

Such a script finds its fixtures by its own path. So the files around it are put in the workspace,
and the command moves them out of it before the script starts. The model never sees them.
"""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from skilleval.core.files import is_within, read_start
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.case_tree import entries_of, require_within
from skilleval.inputs.references import CannotRun
from skilleval.inputs.setup import SCRIPT_SUFFIXES

_LENT = ".suite-files"
_SECONDS = 120
_BYTES_SEARCHED = 200_000
# These hold tasks, graders and earlier answers, which a script must not copy to the model.
_NEVER_LENT = (
    *("prompt.md", "case.yaml", "graders", "mocks", "results"),
    *("task.md", "criteria.json", "rubric.json", "scenario.json", "capability.txt"),
)
_PATH_UPWARD = re.compile(r"(?<![\w.])\.\.(?:/[\w.@+-]+)+")


def add_script(row: CaseRow, script: Path, case: Path, suite: Path) -> None:
    """Have the case run this script in its workspace, before the agent starts."""
    require_within(script, suite)
    top = suite.resolve()
    script = script.resolve()
    for path in _files_needed(script, case.resolve(), top):
        row.copied_files[f"{_LENT}/{path.relative_to(top).as_posix()}"] = path
    name = shlex.quote(script.relative_to(top).as_posix())
    command = f'lent="$(mktemp -d)/suite"; mv {_LENT} "$lent"; bash "$lent"/{name}'
    row.setdefault("setup", []).append({"command": command, "timeout": _SECONDS})


def _files_needed(script: Path, case: Path, top: Path) -> list[Path]:
    """Return the case's own files, and those around it whose names a script gives."""
    needed = dict.fromkeys([script, *_lendable(case)])
    around = [
        entry
        for folder in case.parents
        if folder.is_relative_to(top)
        for entry in entries_of(folder)
        if not case.is_relative_to(entry) and entry.name not in _NEVER_LENT
    ]
    waiting = [script]
    searched = set()
    while waiting:
        current = waiting.pop()
        if current in searched:
            continue
        searched.add(current)
        text = _text_of(current)
        _refuse_paths_outside(text, current, top)
        for entry in around:
            if _names(text, f"/{entry.name}") and is_within(entry, top):
                needed |= dict.fromkeys(_lendable(entry) if entry.is_dir() else [entry])
        waiting += [each for each in _scripts_among(list(needed)) if _names(text, each.name)]
    return list(needed)


def _lendable(folder: Path, depth: int = 3) -> list[Path]:
    """Return what a folder holds, without the tasks and graders of any case in it."""
    entries = entries_of(folder)
    if any(entry.name in ("prompt.md", "case.yaml", "task.md") for entry in entries):
        return [each for each in entries if each.name not in _NEVER_LENT and not _is_a_run(each)]
    within = {each: _lendable(each, depth - 1) for each in entries if depth and each.is_dir()}
    if all(paths == [each] for each, paths in within.items()):
        return [folder]
    return [path for entry in entries for path in within.get(entry, [entry])]


def _is_a_run(path: Path) -> bool:
    """Tell whether a file is a transcript that the case names as its baseline or its history."""
    if path.suffix != ".jsonl":
        return False
    keys = [path.with_name("case.yaml"), *path.with_name("graders").glob("*.md")]
    pattern = rf"(baseline|history)_file:\W*{re.escape(path.name)}"
    return any(re.search(pattern, _text_of(each)) for each in keys)


def _scripts_among(paths: list[Path]) -> list[Path]:
    files = [file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])]
    return [file for file in files if file.suffix in SCRIPT_SUFFIXES]


def _text_of(path: Path) -> str:
    with suppress(OSError, ValueError):
        return read_start(path, _BYTES_SEARCHED).decode(errors="replace")
    return ""


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"{re.escape(name)}(?![\w.-])", text))


def _refuse_paths_outside(text: str, script: Path, top: Path) -> None:
    for line in text.splitlines():
        # Only a path that starts from the script's own folder, or from a variable, can be one.
        if line.lstrip().startswith("#") or "$" not in line:
            continue
        for written in _PATH_UPWARD.findall(line):
            path = script.parent / written
            if is_within(path, Path(top.anchor)) and not is_within(path, top):
                raise CannotRun(f"its set-up script reads {written}, outside the suite's folder")

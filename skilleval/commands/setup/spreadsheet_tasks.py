"""Read the tasks of SpreadsheetBench Verified, and name those that cannot be graded."""

import hashlib
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.errors import InputError
from skilleval.core.text import count, listing
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.text_file import read_text

TASKS = 400
KINDS = {"Cell-Level Manipulation": "cell-level", "Sheet-Level Manipulation": "sheet-level"}
_NO_WORK = "the untouched workbook already passes"
_BAD_RANGE = "the benchmark's own checker cannot read the answer's range"
_NO_WAY = "the benchmark's checker fails even the right values once LibreOffice has saved them"
_NO_VALUE = "the golden workbook has a formula that was never calculated"
_EXCLUDED = "the data itself marks the task as one to exclude"
# benchmarks/spreadsheetbench/graders.py finds these.
LEFT_OUT = {
    **dict.fromkeys(["13-1", "54196"], _NO_WORK),
    **dict.fromkeys(["283-32", "73-45", "130-9", "49300", "45944"], _BAD_RANGE),
    **dict.fromkeys(["22-47", "341-40"], _NO_WAY),
    **dict.fromkeys(["524-31"], _NO_VALUE),
    **dict.fromkeys(["56225", "56274"], _EXCLUDED),
}
# The fingerprint of the copy on which those were found.
CHECKED_COPY = "9e76e32d279c6fff5c558357d127f100626f131dc426ad8c65b798dc089affe7"

_KEYS = ("id", "instruction", "instruction_type", "answer_position")
_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_INPUT = "*init*.xlsx"
_GOLDEN = "*golden.xlsx"
_FIX = "Name a whole copy of spreadsheetbench_verified_400 with --data."


class Task(Struct, frozen=True):
    id: str
    instruction: str
    kind: str
    # The answer's ranges, as the benchmark writes them.
    answer_position: str
    input: Path
    golden: Path


def read_tasks(folder: Path) -> list[Task]:
    """Return all the tasks, or raise InputError if the data is another set, or a part of it."""
    findings = Findings(folder / "dataset.json")
    if not findings.path.is_file():
        raise InputError(f"{folder} has workbooks, but no dataset.json to list the tasks. {_FIX}")
    listed = parse_json(read_text(findings), findings)
    if not isinstance(listed, list):
        raise findings.fatal(None, "This is not a list of tasks.", _FIX)
    entries = [_checked(entry, number, findings) for number, entry in enumerate(listed, 1)]
    ids = {entry["id"] for entry in entries}
    if len(entries) != TASKS or len(ids) != TASKS:
        message = (
            f"SpreadsheetBench Verified has {TASKS} tasks, and this lists {len(entries)}, with "
            f"{count(len(ids), 'different id')}."
        )
        raise findings.fatal(None, message, _FIX)
    tasks = []
    incomplete = []
    for entry in entries:
        home = folder / "spreadsheet" / entry["id"]
        given = _workbook(home, _INPUT)
        golden = _workbook(home, _GOLDEN)
        if given is None or golden is None:
            incomplete.append(entry["id"])
            continue
        kind = KINDS[entry["instruction_type"]]
        place = entry["answer_position"]
        tasks.append(Task(entry["id"], entry["instruction"], kind, place, given, golden))
    if incomplete:
        raise InputError(
            f"A workbook is missing or damaged for {count(len(incomplete), 'task')} "
            f"({listing(incomplete)}). skilleval looked for one {_INPUT} and one {_GOLDEN} in "
            f"each task's folder under {folder / 'spreadsheet'}. {_FIX}"
        )
    return tasks


def _checked(entry: Any, number: int, findings: Findings) -> dict[str, str]:
    """Return the keys of a task that we use, as text."""
    texts = {}
    for key in _KEYS:
        value = entry.get(key) if isinstance(entry, dict) else None
        if not isinstance(value, str | int) or not str(value).strip():
            raise findings.fatal(None, f"Task number {number} has no `{key}`.", _FIX)
        texts[key] = str(value)
    # An id becomes the name of a folder.
    if not _ID.fullmatch(texts["id"]):
        raise findings.fatal(None, f"The `id` of task number {number} is not like 13-1.", _FIX)
    if texts["instruction_type"] not in KINDS:
        message = f"The `instruction_type` of task number {number} is not {' or '.join(KINDS)}."
        raise findings.fatal(None, message, _FIX)
    return texts


def _workbook(home: Path, pattern: str) -> Path | None:
    """Find a task's workbook by a pattern, since six tasks name theirs unlike the rest."""
    # Excel and macOS leave files with such names beside a workbook.
    found = [path for path in home.glob(pattern) if not path.name.startswith(("~$", "."))]
    if len(found) == 1 and zipfile.is_zipfile(found[0]):
        return found[0]
    return None


def fingerprint(tasks: Sequence[Task]) -> str:
    """Return a hash of all that decides the tasks' grades."""
    whole = hashlib.sha256()
    for task in tasks:
        whole.update(f"{task.id} {task.answer_position}".encode())
        whole.update(task.input.read_bytes())
        whole.update(task.golden.read_bytes())
    return whole.hexdigest()


def ranges_of(task: Task) -> list[str]:
    """Return a task's ranges, without the stray quotes that the benchmark's checker ignores."""
    ranges = []
    for part in task.answer_position.split(","):
        sheet, _, cells = part.strip().rpartition("!")
        sheet = sheet.strip("'").replace("'", "''")
        cells = cells.strip("'")
        ranges.append(f"'{sheet}'!{cells}" if sheet else cells)
    return ranges

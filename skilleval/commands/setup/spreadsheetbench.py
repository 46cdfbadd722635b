"""Set SpreadsheetBench Verified up: copy its workbooks beside a suite of workspace cases."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skilleval.commands.setup.records import Installed, SetupRequest
from skilleval.commands.setup.spreadsheet_tasks import (
    CHECKED_COPY,
    LEFT_OUT,
    Task,
    fingerprint,
    ranges_of,
    read_tasks,
)
from skilleval.core.errors import InputError
from skilleval.core.extras import needs_extra
from skilleval.core.files import write_whole
from skilleval.environments.benchmark_data import DataSource, data_folder
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text
from skilleval.render.yaml_text import yaml_text
from skilleval.scoring.spreadsheet import parse_range

SOURCE = DataSource(
    title="SpreadsheetBench",
    licence="CC BY-SA 4.0",
    credit=(
        "Ma and others, SpreadsheetBench (arXiv:2406.14991), whose Verified set was made with "
        "Shortcut.AI, https://github.com/RUCKBReasoning/SpreadsheetBench"
    ),
    archives=(
        "https://raw.githubusercontent.com/RUCKBReasoning/SpreadsheetBench/"
        "49b73a94775fb489063f60ca1865e3a650079a79/data/spreadsheetbench_verified_400.tar.gz",
    ),
    marker="spreadsheet/*/*golden.xlsx",
)
_SYSTEM = "You work on the files in your working folder. Python has openpyxl."
_REQUEST = """\
{instruction}

The workbook is input.xlsx. Carry out the request in it, even if it asks for advice or a macro, \
and save the result as output.xlsx. The answer belongs in {place}. Only the values of those cells \
are checked, after LibreOffice has recalculated any formulas."""
# This file names the user's own copies of the data, which hold the golden workbooks too.
_HIDE_LIST = "copied-from.txt"


def set_up(request: SetupRequest) -> Installed:
    source = data_folder(SOURCE, request.data)
    tasks = read_tasks(source)
    kept = [task for task in tasks if task.id not in LEFT_OUT]
    # A suite may only name files that lie in its own folder.
    folder = request.out.with_name(f"{request.out.stem}-data")
    suite = {
        "format": 1,
        "name": "spreadsheetbench-verified",
        "version": 1,
        "system": _SYSTEM,
        "workspace": True,
        "cases": [_case(task, folder.name) for task in kept],
    }
    _copy_workbooks(kept, source, folder)
    left_out = list(_left_out(tasks))
    heading = [f"The tasks' licence is {SOURCE.licence}.", f"Credit: {SOURCE.credit}", *left_out]
    text = "".join(f"# {line}\n" for line in heading) + yaml_text(suite)
    notes = (f"The suite has {len(kept)} of the {len(tasks)} tasks.", *left_out, *_cautions(tasks))
    return Installed(SOURCE.title, folder, text, SOURCE.licence, SOURCE.credit, notes)


def _case(task: Task, folder: str) -> dict[str, Any]:
    ranges = ranges_of(task)
    try:
        places = [_in_words(*parse_range(text)) for text in ranges]
    except InputError as error:
        raise InputError(f"The `answer_position` of task {task.id} is wrong: {error}") from None
    metric = {
        "type": "spreadsheet",
        "path": "output.xlsx",
        "golden": f"{folder}/golden/{task.id}.xlsx",
        "cells": ranges,
        "hide_list": f"{folder}/{_HIDE_LIST}",
    }
    return {
        "id": task.id,
        "tags": [task.kind],
        "input": _REQUEST.format(instruction=task.instruction.strip(), place=", and ".join(places)),
        "files_from": f"{folder}/inputs/{task.id}",
        "files": ["input.xlsx"],
        "metrics": {"cells": metric},
    }


def _in_words(sheet: str, cells: str) -> str:
    # The benchmark takes the golden workbook's first sheet, which the model cannot see.
    return f'{cells} of the sheet "{sheet}"' if sheet else f"{cells} of the first sheet"


def _copy_workbooks(tasks: Sequence[Task], source: Path, folder: Path) -> None:
    for task in tasks:
        write_whole(folder / "inputs" / task.id / "input.xlsx", task.input.read_bytes())
        write_whole(folder / "golden" / f"{task.id}.xlsx", task.golden.read_bytes())
    hide_list = folder / _HIDE_LIST
    earlier = read_text(Findings(hide_list)).splitlines() if hide_list.exists() else []
    copies = dict.fromkeys([*earlier, str(source)])
    write_whole(hide_list, "".join(f"{copy}\n" for copy in copies).encode())


def _left_out(tasks: Sequence[Task]) -> Iterator[str]:
    ids_by_reason = defaultdict(list)
    for task in tasks:
        if task.id in LEFT_OUT:
            ids_by_reason[LEFT_OUT[task.id]].append(task.id)
    for reason, ids in ids_by_reason.items():
        yield f"Left out, because {reason}: {', '.join(ids)}."


def _cautions(tasks: Sequence[Task]) -> Iterator[str]:
    yield (
        "Formulas are recalculated with LibreOffice, where some that work in Excel fail. That "
        "favours a skill that writes values."
    )
    if fingerprint(tasks) != CHECKED_COPY:
        yield (
            "This copy's workbooks or ranges differ from those on which we checked the grades, so "
            "some of its other tasks may be impossible, or pass with no work."
        )
    if shutil.which("soffice") is None:
        yield "A run needs LibreOffice, which is not installed: apt install libreoffice-calc."
    if find_spec("openpyxl") is None:
        yield needs_extra("A run", "workbook")

"""The `spreadsheet` metric, which compares cells of the agent's workbook with a golden one."""

import json
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skilleval.core.contents import changed, content_of, pack
from skilleval.core.errors import InputError
from skilleval.core.extras import needs_extra
from skilleval.core.inputs import Case
from skilleval.core.schema import TEXT, TEXTS, about, record
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Score, Transcript
from skilleval.inputs.findings import Findings
from skilleval.inputs.text_file import read_text
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric
from skilleval.scoring.suite_files import required_file
from skilleval.tools.sandbox_records import SandboxCommand

if TYPE_CHECKING:
    from skilleval.tools.sandbox import Sandbox

CHECK = Path(__file__).with_name("spreadsheet_check.py")
_DEFAULT_SECONDS = 120
_CELLS = re.compile(r"([A-Z]{1,3})([1-9][0-9]{0,6})(?::([A-Z]{1,3})([1-9][0-9]{0,6}))?")
# This succeeds only if LibreOffice can open a workbook and save it again.
_TRIAL_RUN = """
import pathlib, sys, tempfile, openpyxl, check
with tempfile.TemporaryDirectory() as name:
    empty = pathlib.Path(name, "empty.xlsx")
    openpyxl.Workbook().save(empty)
    complaint = check.recalculate([empty], empty.parent / "saved")
    if not (empty.parent / "saved" / empty.name).exists():
        sys.exit(complaint or "it saved nothing")
"""


class Spreadsheet(Metric):
    """Passes if every cell in the ranges has the golden value, once formulas are recalculated."""

    needs_answer = False
    needs_workspace = True
    needs_sandbox = True
    OPTIONS = record(
        ["path", "golden", "cells"],
        path=about(TEXT, "The workbook that the agent must leave in the working folder."),
        golden=about(TEXT, "The workbook with the right values, relative to the suite."),
        cells=about(TEXTS, "Ranges such as Totals!B2:D9. With no sheet, it is the first one."),
        timeout=about({"type": "integer", "minimum": 1}, "In seconds; 120 if left out."),
        hide_list=about(TEXT, "A file that names, one a line, other folders with the answers."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._ranges = [parse_range(text) for text in options["cells"]]
        if not self._ranges:
            raise InputError("`cells` is empty, so any workbook would pass.")
        self._golden = required_file(folder, options["golden"])
        self.files.append(self._golden)

    def off_limits(self) -> list[Path]:
        # The list is not one of `files`: it differs between machines, and decides no score.
        if "hide_list" not in self.options:
            return []
        listed = required_file(self.folder, self.options["hide_list"])
        names = [line.strip() for line in read_text(Findings(listed)).splitlines()]
        return [listed.parent / name for name in names if name]

    @classmethod
    async def check_machine(cls, sandbox: "Sandbox") -> None:
        if find_spec("openpyxl") is None:
            raise InputError(needs_extra("This suite", "workbook"))
        words = ("python", "-c", _TRIAL_RUN)
        ran = await sandbox.run(SandboxCommand(words, _program(), seconds=_DEFAULT_SECONDS))
        if ran.code:
            cause = "there is no soffice" if "FileNotFoundError" in ran.err else ran.fault
            raise InputError(
                "This suite needs LibreOffice to recalculate formulas, and it does not run in the "
                f"sandbox: {cause}. Install your system's own package, as with `apt install "
                "libreoffice-calc`. The sandbox cannot see a snap, a flatpak or /opt."
            )

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        path = self.options["path"]
        answer = content_of(changed(case.files, transcript.files), path.removeprefix("./"))
        if answer is None:
            return Score(0.0, f"there is no {path}")
        # None of the agent's other files is there, so none can take the place of a module.
        files = {"answer.xlsx": answer, "golden.xlsx": pack(self._golden.read_bytes())}
        request = {"answer": "answer.xlsx", "golden": "golden.xlsx", "ranges": self._ranges}
        ran = await context.run(
            ("python", "check.py"),
            files=files | _program(),
            stdin=json.dumps(request),
            seconds=self.options.get("timeout", _DEFAULT_SECONDS),
        )
        if ran.code:
            reason = f"the workbooks could not be compared: {ran.fault}"
            if ran.timed_out:
                reason += "; `timeout` allows more"
            return Score(None, reason)
        result = json.loads(ran.out)
        if result["score"]:
            return Score(1.0)
        return Score(0.0, encodable(shorten(f"{path}: {result['evidence']}", 300)))


def parse_range(text: str) -> tuple[str, str]:
    """Return the name of a range's sheet, which is empty for the first, and its cells."""
    sheet, _, cells = text.strip().rpartition("!")
    if sheet.startswith("'") and sheet.endswith("'"):
        sheet = sheet[1:-1].replace("''", "'")
    corners = _CELLS.fullmatch(cells)
    if corners is None:
        raise InputError(f"'{shorten(text)}' is no range. Write it like B2:D9 or Totals!B2.")
    left, top, right, bottom = corners.groups()
    if right and ((len(left), left) > (len(right), right) or int(top) > int(bottom)):
        raise InputError(f"The range '{shorten(text)}' must start at its top left cell.")
    return sheet, cells


def _program() -> dict[str, str]:
    return {"check.py": CHECK.read_text(encoding="utf-8")}

"""Read the lines of a log, of which a crash or a running program may have cut some off."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import json_records, parse_json
from skilleval.inputs.limits import ENOUGH_ERRORS
from skilleval.inputs.text_file import to_text

# A record, with the number of its line.
Row = tuple[int, dict[str, Any]]
# An export may be indented JSON, or one array on one line.
_ONE_DOCUMENT = re.compile(r"\s*(?:[\[{][ \t]*\n|\[[^\n]*+\s*\Z)")


def rows_of(data: bytes, findings: Findings) -> tuple[list[Row], list[int]]:
    """Return the records, and the numbers of the lines that hold none."""
    text = _text_of(data, findings).replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    if _ONE_DOCUMENT.match(text):
        return _rows_of_document(text, findings.path)
    rows: list[Row] = []
    broken: list[int] = []
    for number, line in enumerate(text.split("\n"), 1):
        # A crash can leave NULs, and a byte order mark stands where two files were joined.
        content = line.strip("\ufeff\0\x1a \t,")
        if not content:
            continue
        record = _record_in(content, findings.path)
        if record is not None:
            rows.append((number, record))
            continue
        broken.append(number)
        if len(broken) >= ENOUGH_ERRORS and not rows:
            break
    return rows, broken


def _rows_of_document(text: str, path: Path) -> tuple[list[Row], list[int]]:
    findings = Findings(path)
    rows: list[Row] = [(record.line or 1, record) for record in json_records(text, findings)]
    return rows, [problem.line or 1 for problem in findings.errors]


def _record_in(line: str, path: Path) -> dict[str, Any] | None:
    try:
        value = parse_json(line, Findings(path))
    except InputError:
        return None
    if isinstance(value, list):
        return {"messages": value}
    return value if isinstance(value, dict) else None


def _text_of(data: bytes, findings: Findings) -> str:
    """Decode a log. Half a character at the end of a cut line is no sign of another encoding."""
    is_utf16 = b"\0" in data[:4]
    if not is_utf16:
        with suppress(UnicodeDecodeError):
            return data.decode()
    if is_utf16 or any(map(_is_whole_and_not_utf8, data.split(b"\n"))):
        return to_text(data, findings)
    return data.decode(errors="replace")


def _is_whole_and_not_utf8(line: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        line.decode()
        return False
    try:
        json.loads(line.decode("latin-1"), strict=False)
    except (ValueError, RecursionError):
        return False
    return True

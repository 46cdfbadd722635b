"""Read the lines of a log, of which a crash or a running program may have cut some off."""

import json
from contextlib import suppress
from typing import Any

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.limits import ENOUGH_ERRORS
from skilleval.inputs.text_file import to_text

# A record, with the number of its line.
Row = tuple[int, dict[str, Any]]


def rows_of(data: bytes, findings: Findings) -> tuple[list[Row], list[int]]:
    """Return the records, and the numbers of the lines that hold none."""
    rows: list[Row] = []
    broken: list[int] = []
    for number, line in enumerate(_text_of(data, findings).split("\n"), 1):
        # A crash can leave NULs, and a byte order mark stands where two files were joined.
        text = line.strip("\ufeff\0\x1a \t\r,")
        if text in ("", "[", "]"):
            continue
        record = _record_in(text, findings)
        if record is not None:
            rows.append((number, record))
            continue
        broken.append(number)
        if len(broken) >= ENOUGH_ERRORS and not rows:
            break
    return rows, broken


def _record_in(line: str, findings: Findings) -> dict[str, Any] | None:
    try:
        value = parse_json(line, Findings(findings.path))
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

"""Parse JSON and JSON Lines into trees."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from skilleval.core.text import encodable
from skilleval.core.values import Written
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_DEPTH
from skilleval.inputs.tree import Map

# Commas and brackets between records are passed over, so an array of records reads too.
_BETWEEN = re.compile(r"[\s,\[\]]*")
_TOO_DEEP = f"The nesting is deeper than the limit of {MAX_DEPTH} levels."
# Each failure scans the text from its start for a line number, so many would be slow.
_MOST_FAILURES = 100


class _RefusedJson(ValueError):
    """The text is valid JSON, but cannot be used."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise _RefusedJson(f"Duplicate key '{key}'.")
        found[key] = value
    return found


def _number(text: str) -> Any:
    return Written(text) if math.isfinite(float(text)) else text


# pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=_number,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
)


def _checked(value: Any, depth: int = 0) -> Any:
    """Refuse a value that is nested too deeply, and make its texts encodable."""
    if depth > MAX_DEPTH:
        raise _RefusedJson(_TOO_DEEP)
    if isinstance(value, dict):
        return {_checked(key): _checked(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_checked(item, depth + 1) for item in value]
    return encodable(value) if isinstance(value, str) and not value.isascii() else value


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, _RefusedJson):
        return str(error)
    return f"This is not valid JSON: {getattr(error, 'msg', error)}."


def parse_json(text: str, findings: Findings, line: int | None = None) -> Any:
    """Parse one JSON value. `line` is where it stands, if it is a part of a file."""
    try:
        return _checked(_DECODER.decode(text))
    except (ValueError, RecursionError) as error:
        raise findings.fatal(line or getattr(error, "lineno", None), _cause(error)) from None


def json_records(text: str, findings: Findings) -> Iterator[Map]:
    """Yield each JSON object in the text. A broken one is reported, and reading goes on."""
    line = 1
    previous_start = 0
    position = 0
    failures = 0
    while (start := _next_record(text, position)) < len(text):
        line += text.count("\n", previous_start, start)
        previous_start = start
        try:
            value, position = _DECODER.raw_decode(text, start)
            if not isinstance(value, dict):
                raise _RefusedJson("This is not a JSON object.")
            record = Map(line)
            record.update(_checked(value))
        except (ValueError, RecursionError) as error:
            findings.error(line, _cause(error), "Write one JSON object on each line.")
            failures += 1
            if failures >= _MOST_FAILURES:
                raise findings.failure() from None
            position = text.find("\n{", start)
            if position < 0:
                return
        else:
            yield record


def _next_record(text: str, position: int) -> int:
    gap = _BETWEEN.match(text, position)
    return gap.end() if gap else position

"""Turn a command's record into the JSON that it returns and stores, and back."""

import copy
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from skilleval.analysis.report import Report
from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.records import replace

T = TypeVar("T")

# Every report of format 1 has these keys, whichever command made it. The list never grows: the
# keys of a new command stand in its own reports alone.
_FORMAT_1_KEYS: Mapping[str, Any] = {
    "sections": [],
    "trim": None,
    "gate": None,
    "trigger": None,
    "triggers": {},
    "changes": [],
    "evolve": None,
    "extract": None,
    "domains": {},
    "negative_transfer": None,
    "matrix": None,
}


def as_json(record: Any) -> Any:
    """Return a record as plain data. Each warning's kind stands in a list beside the warnings."""
    data = json.loads(encode(record))
    if hasattr(record, "warnings"):
        data["warning_kinds"] = [warning.kind for warning in record.warnings]
    if isinstance(record, Report):
        for key, empty in _FORMAT_1_KEYS.items():
            data.setdefault(key, copy.copy(empty))
    return data


def from_json(result: Mapping[str, Any], kind: type[T]) -> T:
    """Read a result back into a record, which leaves out the keys that it has no field for."""
    try:
        record: Any = decode(encode(result), kind)
    except Unreadable as error:
        fix = "Run the command again: the cache restores it at no cost."
        where = str(result.get("run") or "")
        raise InputError(Problem(f"This report is damaged: {error}.", fix, where)) from None
    if kinds := result.get("warning_kinds"):
        record = replace(record, warnings=tuple(map(Notice, kinds, record.warnings)))
    typed: T = record
    return typed

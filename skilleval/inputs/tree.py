"""Parsed values that remember their lines, and how they were typed."""

import math
import re
from typing import Any

from skilleval.core.values import Written

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Plain(str):
    """An unquoted scalar. It stays text until a schema asks for a number or a boolean."""

    __slots__ = ()


class Map(dict[str, Any]):
    """A mapping that knows its own line, and that of each key."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}
        # The last line of each value; YAML only.
        self.ends: dict[str, int] = {}


class Seq(list[Any]):
    """A list that knows its own line, and that of each item."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[int, int] = {}


def line_of(value: Any, *path: Any) -> int | None:
    """Return the line of what stands at `path`, or of the nearest thing above it."""
    line: int | None = getattr(value, "line", None)
    for key in path:
        line = getattr(value, "lines", {}).get(key, line)
        try:
            value = value[key]
        except (LookupError, TypeError):
            break
    return line


def typed(value: Any) -> Any:
    """Return plain data, by JSON's rules and not YAML 1.1's: `no`, `010` and `12:30` stay text."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Plain):
        return value
    if value.lower() in _WORDS:
        return _WORDS[value.lower()]
    if number := _NUMBER.fullmatch(value):
        _, fraction, exponent = number.groups()
        if not fraction and not exponent:
            return int(value)
        if math.isfinite(float(value)):
            return Written(str(value))
    return str(value)

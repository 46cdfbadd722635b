"""Take values out of a parsed file. Whatever is left in a mapping afterwards had no effect."""

import math
import re
from collections.abc import Sequence
from typing import Any

from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.references import CannotRun
from skilleval.inputs.tree import Plain, typed
from skilleval.inputs.unused import UnusedKeys, is_empty, loss_from

_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?(ms|s|m|h|)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}


class Keys:
    """One mapping of a file. Each method raises CannotRun for a value of the wrong kind."""

    def __init__(self, tree: Any, what: str) -> None:
        if not isinstance(tree, dict) and not is_empty(typed(tree)):
            raise CannotRun(f"{what} must be a mapping, and is '{shorten(as_text(tree), 30)}'")
        given = tree if isinstance(tree, dict) else {}
        self.rest = {str(key): value for key, value in given.items() if not _is_null(value)}

    def __contains__(self, key: str) -> bool:
        return key in self.rest

    def take(self, key: str) -> Any:
        return self.rest.pop(key, None)

    def mapping(self, key: str) -> "Keys":
        return Keys(self.take(key), f"`{key}`")

    def entries(self, key: str) -> list[Any]:
        """Return a list. A single value stands for a list of one."""
        value = self.take(key)
        if value is None:
            return []
        return value if isinstance(value, list) else [value]

    def text(self, key: str) -> str:
        """Return a value as it was typed, or an empty text if there is none."""
        value = self.take(key)
        return "" if value is None else _text(value, key)

    def required(self, key: str) -> str:
        text = self.text(key)
        if not text.strip():
            raise CannotRun(f"it has no `{key}`")
        return text

    def texts(self, key: str) -> list[str]:
        return [_text(entry, key) for entry in self.entries(key)]

    def sentences(self, key: str) -> list[str]:
        """Return a list of prose. YAML takes an unquoted sentence with a colon for a mapping."""
        sentences = []
        for entry in self.entries(key):
            if isinstance(entry, dict) and len(entry) == 1:
                sentences += [f"{start}: {as_text(end)}" for start, end in entry.items()]
            else:
                sentences.append(_text(entry, key))
        return sentences

    def flag(self, key: str, default: bool = False) -> bool:
        value = typed(self.take(key))
        if value is None:
            return default
        if not isinstance(value, bool):
            raise CannotRun(f"`{key}` must be true or false")
        return value

    def number(self, key: str) -> float | None:
        given = self.take(key)
        if given is None:
            return None
        # A number may stand in quotes.
        value = typed(Plain(as_text(given)))
        if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
            raise CannotRun(f"`{key}` must be a number of 0 or more")
        return float(value)

    def whole_number(self, key: str) -> int | None:
        value = self.number(key)
        if value is not None and not value.is_integer():
            raise CannotRun(f"`{key}` must be a whole number")
        return None if value is None else int(value)

    def seconds(self, key: str, default: int) -> int:
        """Read a duration such as 90, `90s` or `5m`."""
        text = self.text(key).strip()
        if not text:
            return default
        found = _DURATION.fullmatch(text)
        if not found:
            raise CannotRun(f"`{key}` must be a duration, such as 90s or 5m")
        return max(1, math.ceil(float(found[1]) * _SECONDS_IN[found[2]]))

    def refuse_rest(self) -> None:
        """Refuse a check with a key that we do not know, since it may change what is meant."""
        for key in self.rest:
            raise CannotRun(f"`{shorten(key)}` is not supported")

    def name_rest(
        self, unused: UnusedKeys, place: str, line: int | None, known: Sequence[str] = ()
    ) -> list[str]:
        """Name the keys that are left, and return what a case lacks without them."""
        losses = []
        for key, value in self.rest.items():
            unused.add(key, place, line, known)
            if loss := loss_from(key, typed(value), known):
                losses.append(loss)
        return losses


def _is_null(value: Any) -> bool:
    return not isinstance(value, dict | list) and typed(value) is None


def _text(value: Any, key: str) -> str:
    if isinstance(value, dict | list):
        raise CannotRun(f"`{key}` must hold text; put it in quotes")
    return str(value)

"""JSON in an answer: strictly the whole of it, or wherever it stands."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from skilleval.core.values import Written

_FENCE = re.compile(r"```[^\n`]{0,20}\n(.*?)```", re.DOTALL)
# An escaped quote starts no string, or a line full of them would be searched from each one.
_BRACKETS = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"|[{}\[\]]')
_MAX_DEPTH = 100


def _refuse(word: str) -> Any:
    raise ValueError(f"{word} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse, parse_float=Written)


def parse_strict(text: str) -> Any:
    """Raises ValueError unless the whole text is one JSON value."""
    if _end(text, 0, whole=True) is None:
        raise ValueError("nested too deeply")
    return _DECODER.decode(text.strip())


def find_json(text: str, keys: tuple[str, ...] = (), kind: type = dict) -> Any:
    """The answer's JSON object or list, or None.

    Fenced values come before those in prose. The first that is a `kind` and has one of `keys` wins,
    so that a "[1]" or a "{}" in the prose is not taken for the answer. Values are never compared:
    an answer that offers several guesses gets only its first.
    """
    found = [value for part in (*_FENCE.findall(text), text) for value in json_values(part)]
    fitting: list[Any] = [value for value in found if isinstance(value, kind)]
    keyed = [value for value in fitting if isinstance(value, dict) and set(keys) & set(value)]
    return next(iter(keyed or [value for value in fitting if value] or fitting or found), None)


def json_values(text: str) -> Iterator[Any]:
    position = 0
    for start in islice(re.finditer(r"""\{\s*["'}]|\[""", text), 1000):
        if start.start() < position:
            continue
        end = _end(text, start.start())
        try:
            yield _DECODER.decode(text[start.start() : end or start.end()])
        except ValueError:
            if start[0] == "[":
                continue
        # The inside of a broken object is a fragment, not the answer.
        position = end or len(text)


def _end(text: str, start: int, whole: bool = False) -> int | None:
    """Where the bracket at `start` closes. None if it never does, or nests past the limit."""
    depth = 0
    for token in _BRACKETS.finditer(text, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth > _MAX_DEPTH:
            return None
        if depth <= 0 and not whole:
            return token.end()
    return len(text) if whole else None


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each scalar, with a path such as `items.0.name`."""
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}" if path else str(key))
    else:
        yield path, value


def is_empty(value: Any) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())

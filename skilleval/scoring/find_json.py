"""Read the JSON in an answer: strictly as the whole of it, or wherever it stands."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from skilleval.core.values import Written

_FENCE = re.compile(r"```[^\n`]{0,20}\n(.*?)```", re.DOTALL)
# An escaped quote starts no string, or a line full of them would be searched from each one.
_BRACKETS = re.compile(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"|[{}\[\]]')
_VALUE_START = re.compile(r"""\{\s*["'}]|\[""")
_MAX_DEPTH = 100
_MOST_STARTS = 1000


def _refuse(word: str) -> Any:
    raise ValueError(f"{word} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse, parse_float=Written)


def parse_strict(text: str) -> Any:
    """Return the JSON value that is the whole text, or raise ValueError."""
    if any(depth > _MAX_DEPTH for _, depth in _depths(text, 0)):
        raise ValueError("nested too deeply")
    return _DECODER.decode(text.strip())


def find_json(text: str, keys: tuple[str, ...] = (), kind: type = dict) -> Any:
    """Return the answer's JSON object or list, or None if it has none.

    Fenced values come before those in prose. The first that is a `kind` and has one of `keys` wins,
    so that a "[1]" or a "{}" in the prose is not taken for the answer. Values are never compared:
    an answer that offers several guesses gets only its first.
    """
    parts = [*_FENCE.findall(text), text]
    found = [value for part in parts for value in json_values(part)]
    of_kind: list[Any] = [value for value in found if isinstance(value, kind)]
    filled = [value for value in of_kind if value]
    with_key = [value for value in filled if isinstance(value, dict) and value.keys() & set(keys)]
    for candidates in (with_key, filled, of_kind, found):
        if candidates:
            return candidates[0]
    return None


def json_values(text: str) -> Iterator[Any]:
    """Yield each outermost JSON object or list in a text."""
    position = 0
    for opening in islice(_VALUE_START.finditer(text), _MOST_STARTS):
        if opening.start() < position:
            continue
        end = _end_of_brackets(text, opening.start())
        try:
            yield _DECODER.decode(text[opening.start() : end or opening.end()])
        except ValueError:
            # A bracket in prose may have a value inside it.
            if opening[0] == "[":
                continue
        # The inside of a broken object is a fragment, not the answer.
        position = end or len(text)


def _end_of_brackets(text: str, start: int) -> int | None:
    """Return where the bracket at `start` closes, or None if it never does or nests too deeply."""
    for end, depth in _depths(text, start):
        if depth > _MAX_DEPTH:
            return None
        if depth <= 0:
            return end
    return None


def _depths(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Yield the end of each bracket outside a string, and how many brackets are open there."""
    depth = 0
    for token in _BRACKETS.finditer(text, start):
        if token[0] in "{[":
            depth += 1
            yield token.end(), depth
        elif token[0] in "}]":
            depth -= 1
            yield token.end(), depth


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each scalar, and each empty list or object, with a path such as `items.0.name`."""
    if not isinstance(value, dict | list) or not value:
        yield path, value
        return
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield from leaves(child, f"{path}.{key}" if path else str(key))


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value in ([], {})

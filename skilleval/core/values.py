"""JSON-like values: their text and their hashes."""

import dataclasses
import hashlib
import json
from functools import cache
from typing import Any, Self


class Written(float):
    """A number that remembers how it was typed, so that `1.10` can stay `1.10`."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Written):
        return value.text
    return json.dumps(value, ensure_ascii=False)


@cache
def _defaults(kind: Any) -> list[tuple[str, Any]]:
    return [
        (f.name, f.default if f.default_factory is dataclasses.MISSING else f.default_factory())
        for f in dataclasses.fields(kind)
    ]


def _fields(record: Any) -> dict[str, Any]:
    # Fields at their default are left out, so that adding one to a record changes no hash.
    kind: Any = type(record)
    return {n: value for n, usual in _defaults(kind) if (value := getattr(record, n)) != usual}


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_fields)


def digest(*parts: Any) -> str:
    return hashlib.sha256(_CANONICAL.encode(parts).encode()).hexdigest()


def derive_seed(*parts: Any) -> int:
    """A seed of 31 bits, which every provider takes."""
    return int(digest(*parts)[:8], 16) >> 1

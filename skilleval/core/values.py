"""Turn JSON-like values into text and into hashes."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from typing import Any, Self

from msgspec import structs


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


def _hashed_fields(record_type: Any) -> Sequence[Any]:
    if not dataclasses.is_dataclass(record_type):
        return structs.fields(record_type)
    return [each for each in dataclasses.fields(record_type) if each.metadata.get("hashed", True)]


@cache
def _defaults(record_type: Any) -> dict[str, Any]:
    defaults = {}
    for field in _hashed_fields(record_type):
        if callable(field.default_factory):
            defaults[field.name] = field.default_factory()
        else:
            defaults[field.name] = field.default
    return defaults


def _fields(record: Any) -> dict[str, Any]:
    """Return the fields that are not at their default, so that a new field changes no hash."""
    record_type: Any = type(record)
    fields = {}
    for name, default in _defaults(record_type).items():
        value = getattr(record, name)
        if value != default:
            fields[name] = value
    return fields


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_fields)


def digest(*parts: Any) -> str:
    return hashlib.sha256(_CANONICAL.encode(parts).encode()).hexdigest()


def derive_seed(*parts: Any) -> int:
    """Return a seed of 31 bits, which every provider accepts."""
    return int(digest(*parts)[:8], 16) >> 1

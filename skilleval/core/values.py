"""JSON-like values: their text and their hashes."""

import dataclasses
import hashlib
import json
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


def _fields(record: Any) -> dict[str, Any]:
    # Fields at their default are left out, so that adding one to a record changes no hash.
    found = {}
    for field in dataclasses.fields(record):
        factory = field.default_factory
        default = field.default if factory is dataclasses.MISSING else factory()
        if getattr(record, field.name) != default:
            found[field.name] = getattr(record, field.name)
    return found


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_fields)
    return hashlib.sha256(text.encode()).hexdigest()


def derive_seed(*parts: Any) -> int:
    """A seed of 31 bits, which every provider takes."""
    return int(digest(*parts)[:8], 16) >> 1

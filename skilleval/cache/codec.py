"""Turn records into JSON and back, checking their types on the way in."""

from typing import Any, TypeVar

import msgspec

from skilleval.core.errors import Notice

T = TypeVar("T")

Unreadable = (msgspec.MsgspecError, UnicodeError, RecursionError)


def _plain(value: Any) -> Any:
    """Convert our subclasses of plain types, such as those that remember lines and spelling."""
    for kind in (int, float, str):
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(f"cannot store a {type(value).__name__}")


def _from_plain(kind: type, value: Any) -> Any:
    # A warning is stored as its text alone, so it comes back without a kind.
    if kind is Notice and isinstance(value, str):
        return Notice("", value)
    raise TypeError(f"expected a {kind.__name__}")


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def encode(record: Any, *, pretty: bool = False) -> bytes:
    data = _ENCODER.encode(record)
    if pretty:
        return msgspec.json.format(data, indent=2) + b"\n"
    return data


def decode(data: bytes | str, kind: type[T]) -> T:
    return msgspec.json.decode(data, type=kind, dec_hook=_from_plain)

"""Read the HTTP headers that a user adds to requests. Their values are secrets."""

import json
import re
from collections.abc import Mapping, Sequence

from skilleval.core.errors import InputError, Problem

# A flag gives "Name: value" texts. From Python, they may also be one such text, or a mapping.
GivenHeaders = Sequence[str] | Mapping[str, str] | None

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CREDENTIALS = re.compile(r"[A-Za-z-]+ +(?P<token>\S+)")
# These describe the request's own bytes, so another value would break it.
_SET_BY_THE_CLIENT = ("content-length", "content-type", "content-encoding", "transfer-encoding")

# Every value that this process has read is kept here, so that any text can be cleared of them.
_values_read: set[str] = set()


def read_headers(flag: str, given: GivenHeaders) -> dict[str, str]:
    """Return the headers by their names. An error repeats no part of what was given."""
    headers: dict[str, str] = {}
    for name, value in _pairs(flag, given):
        _check(flag, name, value)
        if name.lower() in map(str.lower, headers):
            message = f"{flag} gives the same header twice."
            raise InputError(Problem(message, "Give it once, with commas between its values."))
        headers[name] = value
        _values_read.add(value)
    return headers


def header_values() -> list[str]:
    """Return every header's value, in each form in which a server may repeat it."""
    forms = set()
    for value in _values_read:
        forms.add(value)
        # A server may name only the token, without the scheme before it.
        if credentials := _CREDENTIALS.fullmatch(value):
            forms.add(credentials["token"])
    escaped = {json.dumps(form)[1:-1] for form in forms}
    return sorted(forms | escaped, key=len, reverse=True)


def _pairs(flag: str, given: GivenHeaders) -> list[tuple[str, str]]:
    if given is None:
        return []
    if isinstance(given, Mapping):
        if not all(isinstance(part, str) for pair in given.items() for part in pair):
            raise _malformed(flag)
        return [(name, value.strip(" \t")) for name, value in given.items()]
    lines = [given] if isinstance(given, str) else given
    if not isinstance(lines, Sequence):
        raise _malformed(flag)
    pairs = []
    for line in lines:
        if not isinstance(line, str) or ":" not in line:
            raise _malformed(flag)
        name, _, value = line.partition(":")
        pairs.append((name.strip(" \t"), value.strip(" \t")))
    return pairs


def _malformed(flag: str) -> InputError:
    message = f"{flag} takes a header's name, a colon and its value."
    return InputError(Problem(message, f'Write it like {flag} "X-Gateway-Key: $GATEWAY_KEY".'))


def _check(flag: str, name: str, value: str) -> None:
    if not (name + value).isascii():
        message = f"{flag} holds a character that is not ASCII, and a header cannot carry it."
        raise InputError(Problem(message, "Use unaccented Latin letters, digits and punctuation."))
    if not (name + value).isprintable():
        message = f"{flag} holds a line break or another control character."
        raise InputError(Problem(message, f"Remove it, and give one {flag} for each header."))
    if not _NAME.fullmatch(name):
        raise _malformed(flag)
    if not value or value.lower() in ("bearer", "basic"):
        message = f"{flag} gives a header with no value."
        fix = "Put quotes around the whole header. If its value is a variable, set that variable."
        raise InputError(Problem(message, fix))
    if name.lower() in _SET_BY_THE_CLIENT:
        message = f"{flag} cannot set {name}, which skilleval sets to fit each request."
        raise InputError(Problem(message, "Leave it out."))

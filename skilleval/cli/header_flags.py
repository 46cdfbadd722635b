"""Keep the values of --header and its like out of what the command line prints."""

import re
from collections.abc import Iterator, Sequence

from skilleval.core.headers import read_headers

_HEADER_FLAG = re.compile(r"--([a-z]+-)?header")


def check_headers(arguments: Sequence[str]) -> None:
    """Refuse a malformed header before the arguments are parsed.

    A shell splits a header that has no quotes, and the parser would print the stray words.
    """
    for _, flag, header in _headers_in(arguments):
        read_headers(flag, header)


def without_headers(arguments: Sequence[str]) -> list[str]:
    """Return the arguments with a placeholder for each header."""
    shown = list(arguments)
    for position, _, header in _headers_in(arguments):
        name = header.partition(":")[0]
        shown[position] = shown[position].removesuffix(header) + f"{name}: [key]"
    return shown


def _headers_in(arguments: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the position of each header among the arguments, its flag and the header itself."""
    for position, word in enumerate(arguments):
        flag, equals, header = word.partition("=")
        if not _HEADER_FLAG.fullmatch(flag):
            continue
        if equals:
            yield position, flag, header
        elif position + 1 < len(arguments):
            yield position + 1, flag, arguments[position + 1]

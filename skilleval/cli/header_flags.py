"""Keep the values of --header and its like out of what the command line prints."""

import re
from collections.abc import Iterator, Sequence

from skilleval.core.headers import read_headers

_HEADER_FLAG = re.compile(r"--([a-z]+-)?header")


def check_headers(arguments: Sequence[str]) -> None:
    """Refuse a malformed header before the arguments are parsed.

    A shell splits a header that has no quotes, and the parser would print the stray words.
    """
    for flag, header in _headers_in(arguments):
        read_headers(flag, header)


def is_header_flag(flag: str) -> bool:
    return bool(_HEADER_FLAG.fullmatch(flag))


def _headers_in(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each header among the arguments, after its flag."""
    for position, word in enumerate(arguments):
        flag, equals, header = word.partition("=")
        if not is_header_flag(flag):
            continue
        if equals:
            yield flag, header
        elif position + 1 < len(arguments):
            yield flag, arguments[position + 1]

"""The two streams. With --json, standard output holds the result and nothing else."""

import codecs
import io
import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from skilleval.core.text import visible

if TYPE_CHECKING:
    from rich.console import Console

_ASCII = {"→": ">", "─": "-", "│": "|", "┼": "+", "●": "o", "±": "~", "…": "."}
warned: set[str] = set()


def _nearest(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_ASCII.get(c, "?") for c in error.object[error.start : error.end]), error.end


def allow_any_text() -> None:
    """A stream that is not UTF-8, as on Windows, must not end a run that was paid for."""
    codecs.register_error("skilleval", _nearest)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="skilleval")


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    print(visible(text), file=sys.stderr)


def warn(text: str) -> None:
    """Print a warning once, since one that was told before a run is in its report too."""
    if text not in warned:
        warned.add(text)
        say(f"Warning: {text}")


def out(text: str) -> None:
    print(visible(text))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        out(line)


def print_json(result: Any) -> None:
    # As ASCII, so that no text in it acts on a terminal or depends on its encoding.
    print(json.dumps(result, indent=2))


def print_document(pieces: Iterable[str]) -> None:
    """Print a file's content, which is UTF-8 whatever the terminal is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    sys.stdout.writelines(pieces)

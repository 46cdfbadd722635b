"""Match a user's pattern against a model's text, within a time limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from types import SimpleNamespace

import regex

from skilleval.core.errors import InputError, SkillevalError
from skilleval.core.text import shorten

_SECONDS = 2.0
# A pattern that has run out of time once gets only this much, or it would hold up every trial.
# That is still enough for the texts on which it does not backtrack.
_SECONDS_ONCE_SLOW = 0.02
_slow_patterns: set[str] = set()
# The `regex` library writes out a repeat such as x{500} in full, which no time limit stops.
_MOST_UNROLLED = 200_000
_TOKEN = regex.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{(?P<least>[0-9]{1,12})(?:,[0-9]*)?\}|.", regex.DOTALL
)


class BadPattern(ValueError):
    """A pattern cannot be compiled. The message says why."""


class PatternTooSlow(SkillevalError):
    """A pattern ran out of time, so nobody knows whether it matches."""

    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"the pattern '{shorten(pattern)}' ran out of time; simplify it, for example by "
            "removing a repeat that stands inside another"
        )


def compile_pattern(pattern: str, flags: int = 0) -> regex.Pattern[str]:
    """Compile a user's pattern, or raise BadPattern."""
    if _is_too_large(pattern):
        raise BadPattern("its counts are too large")
    try:
        return regex.compile(pattern, flags)
    except RecursionError:
        raise BadPattern("it is nested too deeply") from None
    except (regex.error, ValueError, OverflowError) as error:
        raise BadPattern(str(error)) from None


def valid_pattern(pattern: str, flags: int = 0) -> regex.Pattern[str]:
    """Compile a metric's pattern, or raise InputError."""
    try:
        return compile_pattern(pattern, flags)
    except BadPattern as error:
        raise InputError(f"'{shorten(pattern)}' is not a valid pattern: {error}.") from None


@lru_cache(maxsize=1024)
def _is_too_large(pattern: str) -> bool:
    """Tell whether writing out its repeats would add too much to a pattern."""
    if "{" not in pattern:
        return False
    size = 0
    added = 0
    # This is the size of what a count would repeat here.
    last = 0
    group_starts = []
    for token in _TOKEN.finditer(pattern):
        if token["least"]:
            copies = last * max(int(token["least"]) - 1, 0)
            size += copies
            added += copies
            last += copies
            if added > _MOST_UNROLLED:
                return True
        elif token[0] == "(":
            group_starts.append(size)
        elif token[0] == ")" and group_starts:
            last = size - group_starts.pop()
        elif token[0] not in "?:*+|":
            size += 1
            # With the flag x, a space may stand between a group and its count.
            last = max(last, 1) if token[0].isspace() else 1
    return False


def search(pattern: str, text: str, flags: int = 0) -> regex.Match[str] | None:
    """Work as `re.search` does, but raise PatternTooSlow where that would hang."""
    with _time_limit(pattern) as seconds:
        return regex.search(pattern, text, flags, timeout=seconds)


def count_matches(pattern: str, text: str) -> int:
    """Count the matches that do not overlap, or raise PatternTooSlow."""
    with _time_limit(pattern) as seconds:
        return sum(1 for _ in regex.finditer(pattern, text, timeout=seconds))


@contextmanager
def _time_limit(pattern: str) -> Iterator[float]:
    if _is_too_large(pattern):
        raise PatternTooSlow(pattern)
    try:
        yield _SECONDS_ONCE_SLOW if pattern in _slow_patterns else _SECONDS
    except TimeoutError:
        _slow_patterns.add(pattern)
        raise PatternTooSlow(pattern) from None


def limit_schema_patterns() -> None:
    """Make jsonschema match its patterns with `search`.

    It has no setting for this. Overriding its keywords is not enough: `unevaluatedProperties`
    calls `re` by itself, and a `$ref` to a schema with `$schema` drops every override.
    """
    for name in ("_keywords", "_legacy_keywords", "_utils"):
        module = import_module(f"jsonschema.{name}")
        vars(module)["re"] = SimpleNamespace(search=search)

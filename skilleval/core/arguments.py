"""Match a tool call's arguments against those that a mock or a check asks for."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.core.patterns import BadPattern, compile_pattern, search
from skilleval.core.text import shorten
from skilleval.core.values import as_text

CONTAINS = "$contains"
REGEX = "$regex"
# It stands for an argument that a call does not have, since null is a value.
MISSING = object()


def argument_at(arguments: Any, path: str) -> Any:
    """Return the argument at a dotted path such as `to.city` or `ids.0`, or else MISSING."""
    value = arguments
    for key in path.split("."):
        if isinstance(value, list):
            value = {str(place): item for place, item in enumerate(value)}
        if not isinstance(value, Mapping) or key not in value:
            return MISSING
        value = value[key]
    return value


def matches(wanted: Any, given: Any) -> bool:
    """Tell whether a value is as wanted. A mapping may have more keys than the wanted one.

    Raise PatternTooSlow if a pattern runs out of time.
    """
    if isinstance(wanted, Mapping):
        if isinstance(given, Mapping):
            return all(key in given and matches(wanted[key], given[key]) for key in wanted)
        return _is_text_test(wanted) and given is not None and _passes(wanted, as_text(given))
    if isinstance(wanted, list):
        if not isinstance(given, list) or len(given) != len(wanted):
            return False
        return all(map(matches, wanted, given))
    if isinstance(wanted, str) or isinstance(given, str):
        # An author who writes `id: 7` also means the text "7".
        return as_text(wanted) == as_text(given)
    if isinstance(wanted, bool) != isinstance(given, bool):
        return False
    return bool(wanted == given)


def _is_text_test(wanted: Mapping[str, Any]) -> bool:
    return bool(wanted) and wanted.keys() <= {CONTAINS, REGEX}


def _passes(test: Mapping[str, Any], text: str) -> bool:
    if REGEX in test and not search(as_text(test[REGEX]), text):
        return False
    return all(part.casefold() in text.casefold() for part in _parts(test))


def _parts(test: Mapping[str, Any]) -> list[str]:
    parts = test.get(CONTAINS, [])
    return [as_text(part) for part in (parts if isinstance(parts, list) else [parts])]


def faults_in(wanted: Any) -> Iterator[str]:
    """Say what is wrong with the tests of text among the wanted arguments."""
    if isinstance(wanted, list):
        for item in wanted:
            yield from faults_in(item)
    if not isinstance(wanted, Mapping):
        return
    if REGEX in wanted:
        pattern = as_text(wanted[REGEX])
        try:
            compile_pattern(pattern)
        except BadPattern as error:
            yield f"The pattern '{shorten(pattern)}' is not a regular expression: {error}."
    if CONTAINS in wanted and not (_parts(wanted) and all(_parts(wanted))):
        yield f"`{CONTAINS}` is empty, so any text would match."
    for value in wanted.values():
        yield from faults_in(value)

"""The options of `tool_used`, which is both a metric and a typed assertion."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from skilleval.core.schema import BOOLEAN, TEXT, about, record
from skilleval.core.values import as_text

_MATCH = about({"type": "object"}, "The arguments that a call must have to count.")
_COUNT = {"type": "integer", "minimum": 0}
_ENTRY = {**record(["name"], name=TEXT, match=_MATCH), "type": [*TEXT["type"], "object"]}
CALL_OPTIONS = record(
    ["tools"],
    tools=about(
        {"type": ["array", "string", "number"], "items": _ENTRY},
        "Names, or {name, match}. * matches any letters. `name:text` asks that its arguments hold "
        "the text.",
    ),
    match=_MATCH,
    in_order=about(BOOLEAN, "In this order, with any other calls between."),
    negate=about(BOOLEAN, "Passes if none of them was called."),
    times=about(_COUNT, "Each was called exactly so often."),
    min=about(_COUNT, "Each was called at least so often; 1 if left out."),
    max=about(_COUNT, "Each was called at most so often."),
)


class WantedCall(Struct, frozen=True):
    """One entry of `tools`."""

    name: str
    # This text must stand somewhere in the arguments.
    text: str
    match: Mapping[str, Any]

    def __str__(self) -> str:
        label = f"{self.name}:{self.text}" if self.text else self.name
        return f"{label} with {as_text(self.match)}" if self.match else label


def wanted_calls(options: Mapping[str, Any]) -> list[WantedCall]:
    wanted = []
    for entry in options["tools"]:
        keys = entry if isinstance(entry, Mapping) else {"name": entry}
        name, _, text = keys["name"].partition(":")
        match = {**options.get("match", {}), **keys.get("match", {})}
        wanted.append(WantedCall(name.strip(), text.strip(), match))
    return wanted


def bounds(options: Mapping[str, Any]) -> tuple[int, int | None]:
    """Return how often each entry must be called at least, and how often it may be at most."""
    if options.get("negate"):
        return 0, 0
    if "times" in options:
        return options["times"], options["times"]
    most = options.get("max")
    return options.get("min", 0 if most == 0 else 1), most


def in_words(options: Mapping[str, Any]) -> str:
    """Say what the check asks for, as in "calls refund at most 2 times"."""
    names = [str(each) for each in wanted_calls(options)]
    least, most = bounds(options)
    if most == 0:
        return f"never calls {' or '.join(names)}"
    text = "calls " + (", then " if options.get("in_order") else " and ").join(names)
    if most is None:
        return text if least == 1 else f"{text} at least {least} times"
    if least == most:
        return f"{text} once" if most == 1 else f"{text} {most} times"
    return f"{text} {least} to {most} times"

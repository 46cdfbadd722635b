"""Translate Vally's `tool-calls` grader, whose names and arguments are regular expressions."""

from collections.abc import Sequence
from typing import Any

from skilleval.core.arguments import REGEX
from skilleval.core.patterns import PatternTooSlow, search
from skilleval.inputs.dialects.javascript import with_flags_to_python
from skilleval.inputs.formats.copilot.checks import Written, combined
from skilleval.inputs.formats.copilot.keys import Keys
from skilleval.inputs.formats.copilot.tools import OURS, our_tools, with_scripts
from skilleval.inputs.references import CannotRun

# Claude Code's name for the argument is the second.
_PATH_ARGUMENTS = ("path", "file_path")


def read_tool_calls(config: Keys, skill_files: Sequence[str]) -> Written:
    """Return one check for the whole grader. `skill_files` are paths within the skill's folder."""
    parts = []
    for entry in config.entries("required"):
        keys = _keys_of(entry)
        least = keys.whole_number("min_count") or 1
        calls = _required_calls(keys, skill_files)
        if least > 1 and len({call["name"] for call in calls}) > 1:
            raise CannotRun("`min_count` over several tools is not supported")
        if least == 1:
            calls = _with_scripts(calls)
        each_way = [{"type": "tool_used", "tools": [call], "min": least} for call in calls]
        parts.append(combined(each_way, "any"))
    for entry in config.entries("disallowed"):
        calls = _with_scripts(_calls(_keys_of(entry), is_forbidden=True))
        parts.append({"type": "tool_used", "tools": calls, "negate": True})
    steps = [_required_calls(_keys_of(each), skill_files) for each in config.entries("sequence")]
    if steps:
        parts.append(_in_order(steps))
    config.refuse_rest()
    if not parts:
        raise CannotRun("it names no tool")
    return combined(parts)


def _with_scripts(calls: list[Written]) -> list[Written]:
    if any(call["match"] for call in calls):
        return calls
    return [{"name": tool} for tool in with_scripts([call["name"] for call in calls])]


def _keys_of(entry: Any) -> Keys:
    return Keys({"name": entry} if isinstance(entry, str) else entry, "an entry")


def _in_order(steps: list[list[Written]]) -> Written:
    if any(len({call["name"] for call in calls}) > 1 for calls in steps):
        raise CannotRun("a step of its `sequence` names several tools")
    orders = [[calls[0] for calls in steps]]
    if any(len(calls) > 1 for calls in steps):
        orders.append([calls[-1] for calls in steps])
    checks = [{"type": "tool_used", "tools": order, "in_order": True} for order in orders]
    return combined(checks, "any")


def _required_calls(keys: Keys, skill_files: Sequence[str]) -> list[Written]:
    calls = _calls(keys, is_forbidden=False)
    for test in calls[0]["match"].values():
        if any(_finds(test[REGEX], name) for name in skill_files):
            raise CannotRun("it asks for one of the skill's own files, which no baseline has")
    return calls


def _calls(keys: Keys, is_forbidden: bool) -> list[Written]:
    """Return each call of ours that an entry can stand for."""
    name = with_flags_to_python(keys.required("name"))
    arguments = keys.mapping("args")
    patterns = {}
    for argument in ("command", "path"):
        if pattern := keys.text(argument) or arguments.text(argument):
            patterns[argument] = {REGEX: with_flags_to_python(pattern)}
    arguments.refuse_rest()
    keys.refuse_rest()
    names = [each for each in OURS if _finds(name, each)]
    # Whoever forbids creating a certain file means that it is not to be written.
    tools = our_tools(names, is_forbidden and "path" not in patterns)
    if "path" not in patterns:
        return [{"name": tool, "match": patterns} for tool in tools]
    path = patterns.pop("path")
    return [
        {"name": tool, "match": patterns | {argument: path}}
        for tool in tools
        for argument in _PATH_ARGUMENTS
    ]


def _finds(pattern: str, text: str) -> bool:
    try:
        return bool(search(pattern, text))
    except PatternTooSlow as error:
        raise CannotRun(str(error)) from None

"""Read a model's tool call: strictly, or mending what can be mended."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from skilleval.core.calls import Tool, ToolCall
from skilleval.core.errors import CallFailed
from skilleval.core.patterns import PatternTooSlow, limit_schema_patterns
from skilleval.core.text import closest, listing
from skilleval.core.values import as_text


class MalformedCall(Exception):
    pass


def read_call(call: ToolCall, tools: Mapping[str, Tool], repair: bool) -> tuple[str, Any, bool]:
    """The tool's name, its arguments, and whether either was mended."""
    try:
        return call.name, _valid(call.name, _parsed(call.arguments), tools), False
    except MalformedCall:
        name = closest(call.name, tuple(tools), 0.8)
        if not repair or name is None:
            raise
    return name, _valid(name, _mended(call.arguments, tools[name].parameters), tools), True


def call_in_prose(text: str, tools: Sequence[Tool]) -> ToolCall | None:
    """A call that was written as the answer, in one of the forms that models are trained on."""
    bare = re.sub(r"</?tool_call>|```\w*", "", text).strip()
    names = [tool.name for tool in tools]
    if (found := re.fullmatch(r"([\w-]+)\((.*)\)", bare, re.DOTALL)) and found[1] in names:
        return ToolCall("call", found[1], found[2])
    value = _loosely(bare) if bare.startswith("{") else None
    if isinstance(value, dict) and value.get("name") in names:
        for key in ("arguments", "parameters"):
            if key in value:
                return ToolCall("call", value["name"], as_text(value[key]))
    return None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        raise MalformedCall("the arguments are not valid JSON") from None


def _valid(name: str, arguments: Any, tools: Mapping[str, Tool]) -> Any:
    if name not in tools:
        raise MalformedCall(f"there is no tool '{name}'; use {listing(list(tools), 12, 'or')}")
    if not isinstance(arguments, dict):
        raise MalformedCall("the arguments must be a JSON object")
    limit_schema_patterns()
    validator = Draft202012Validator(tools[name].parameters, registry=Registry())
    try:
        fault = best_match(validator.iter_errors(arguments))
    except PatternTooSlow as error:
        # The model is not at fault, so its trial is left unscored.
        raise CallFailed(f"in the parameters of the tool '{name}', {error}") from None
    if fault:
        raise MalformedCall(fault.message)
    return arguments


def _loosely(text: str) -> Any:
    import json_repair

    with suppress(ValueError, RecursionError):
        return json_repair.loads(text)
    return None


def _mended(text: str, schema: Mapping[str, Any]) -> Any:
    properties, required = schema.get("properties", {}), schema.get("required", ())
    value = _loosely(text)
    if not isinstance(value, dict):
        return {required[0]: text.strip().strip("\"'")} if len(required) == 1 else value
    mended = {}
    for given, item in value.items():
        key = closest(given, tuple(properties), 0.7) or given
        wanted = properties[key] if isinstance(properties.get(key), dict) else {}
        mended[key] = item
        if isinstance(item, str) and (choices := wanted.get("enum")):
            mended[key] = closest(item, tuple(map(str, choices)), 0.8) or item
        elif wanted.get("type") == "string":
            mended[key] = as_text(item)
        elif isinstance(item, str) and "type" in wanted:
            with suppress(MalformedCall):
                mended[key] = _parsed(item)
    return mended

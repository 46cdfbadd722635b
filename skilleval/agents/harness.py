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

# How alike two names must be, from 0 to 1, for one to be taken as a misspelling of the other.
_LIKENESS_OF_NAMES = 0.8
_LIKENESS_OF_KEYS = 0.7
_TOOLS_LISTED = 12


class MalformedCall(Exception):
    """A call that cannot be read. The model is shown the reason, so that is in cache keys."""


def read_call(call: ToolCall, tools: Mapping[str, Tool], repair: bool) -> tuple[str, Any, bool]:
    """Return the tool's name, its arguments, and whether either was mended."""
    try:
        return call.name, _valid(call.name, _parsed(call.arguments), tools), False
    except MalformedCall:
        name = closest(call.name, tuple(tools), _LIKENESS_OF_NAMES)
        if not repair or name is None:
            raise
    arguments = _mended(call.arguments, tools[name].parameters)
    return name, _valid(name, arguments, tools), True


def call_in_prose(text: str, tools: Sequence[Tool]) -> ToolCall | None:
    """Find a call that was written as the answer, in a form that models are trained on."""
    bare = re.sub(r"</?tool_call>|```\w*", "", text).strip()
    names = [tool.name for tool in tools]
    like_code = re.fullmatch(r"([\w-]+)\((.*)\)", bare, re.DOTALL)
    if like_code and like_code[1] in names:
        return ToolCall("call", like_code[1], like_code[2])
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
        known = listing(list(tools), _TOOLS_LISTED, "or")
        raise MalformedCall(f"there is no tool '{name}'; use {known}")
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
    """Parse text that is nearly JSON, or return None."""
    import json_repair

    with suppress(ValueError, RecursionError):
        return json_repair.loads(text)
    return None


def _mended(text: str, schema: Mapping[str, Any]) -> Any:
    """Return the arguments that the model most likely meant."""
    properties = schema.get("properties", {})
    required = schema.get("required", ())
    arguments = _loosely(text)
    if not isinstance(arguments, dict):
        if len(required) == 1:
            # The model gave the one value that is needed, without its name.
            return {required[0]: text.strip().strip("\"'")}
        return arguments
    mended = {}
    for given, value in arguments.items():
        key = closest(given, tuple(properties), _LIKENESS_OF_KEYS) or given
        mended[key] = _mended_value(value, properties.get(key))
    return mended


def _mended_value(value: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return value
    if isinstance(value, str) and schema.get("enum"):
        choices = tuple(str(choice) for choice in schema["enum"])
        return closest(value, choices, _LIKENESS_OF_NAMES) or value
    if schema.get("type") == "string":
        return as_text(value)
    if isinstance(value, str) and "type" in schema:
        with suppress(MalformedCall):
            return _parsed(value)
    return value

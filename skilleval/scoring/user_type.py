"""Check a type of metric that a user wrote, before a suite relies on it."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match

from skilleval.core.errors import InputError
from skilleval.core.schema import Schema, record
from skilleval.core.text import shorten
from skilleval.core.values import digest
from skilleval.scoring.metric import Metric

# Every metric of a suite has these keys.
_RESERVED = ("type", "weight", "strata")
_ONE_OPTION = {"$ref": "#/$defs/option"}
_OPTIONS_BY_NAME = {"type": "object", "additionalProperties": _ONE_OPTION}
# The reader of suites takes the schemas that fit this one. It must know the type of each value,
# since YAML does not say whether `10` is a number or a text.
_SUPPORTED = {
    **record(
        type={"const": "object"},
        description={},
        properties=_OPTIONS_BY_NAME,
        required={},
        additionalProperties={"const": False},
    ),
    "$defs": {
        "option": {
            "type": "object",
            "required": ["type"],
            "properties": {
                "type": {"enum": ["string", "number", "integer", "boolean", "array", "object"]},
                "items": _ONE_OPTION,
                "properties": _OPTIONS_BY_NAME,
                "additionalProperties": {"anyOf": [{"const": False}, _ONE_OPTION]},
                "$ref": False,
            },
            "if": {"properties": {"type": {"const": "array"}}, "required": ["type"]},
            "then": {"required": ["items"]},
        }
    },
}


class UserType:
    """A subclass of Metric, or an instance of one, under the name that suites give as `type`."""

    def __init__(self, name: str, given: Any, package: str | None = None) -> None:
        """`package` is the name and version of the installed package that registers it."""
        self.name = name
        self._given = given
        kind = given if isinstance(given, type) else type(given)
        _check_class(name, kind, given)
        self.kind = kind
        # An instance is set up already, so a suite can give it no options.
        self.options = _checked_options(name, kind.OPTIONS) if given is kind else record()
        self.version = digest(name, package, _source_of(kind))

    def create(self, options: Mapping[str, Any], folder: Path) -> Metric:
        if isinstance(self._given, Metric):
            return self._given
        schemas = self.options["properties"]
        defaults = {key: each["default"] for key, each in schemas.items() if "default" in each}
        metric: Metric = self._given({**defaults, **options}, folder)
        return metric


def _check_class(name: str, kind: type, given: Any) -> None:
    if not issubclass(kind, Metric):
        raise InputError(
            f"The metric type '{name}' is {shorten(repr(given))}. "
            "It must be a subclass of skilleval.Metric, or an instance of one."
        )
    method = "`score(self, case, transcript, context)`"
    if kind.score is Metric.score:
        raise InputError(f"The metric type '{name}' has no method {method}. Add it.")
    try:
        inspect.signature(kind.score).bind("self", "case", "transcript", "context")
    except TypeError:
        raise InputError(f"The metric type '{name}' must declare its method as {method}.") from None


def _checked_options(name: str, options: Any) -> Schema:
    try:
        Draft202012Validator.check_schema(options)
    except SchemaError as error:
        reason = shorten(error.message, 200)
        raise InputError(f"`OPTIONS` of the type '{name}' is no JSON Schema: {reason}.") from None
    fault = best_match(Draft202012Validator(_SUPPORTED).iter_errors(options))
    if fault:
        raise InputError(
            f"`OPTIONS` of the type '{name}' cannot be used, at {fault.json_path}: "
            f"{shorten(fault.message, 200)}. List the options under `properties`, and give each "
            "one `type`, and each array its `items`."
        )
    properties = options.get("properties", {})
    for key in _RESERVED:
        if key in properties:
            raise InputError(
                f"The type '{name}' has an option `{key}`, a key that every metric has. Rename it."
            )
    return record(options.get("required", ()), **properties)


def _source_of(kind: type) -> str:
    try:
        return inspect.getsource(kind)
    except (OSError, TypeError):
        # A class that was typed at a prompt has no source.
        return kind.__qualname__

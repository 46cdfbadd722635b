"""Hold a tree to a schema, and say what is wrong in plain words."""

import math
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from msgspec import Struct

from skilleval.core.schema import Schema
from skilleval.core.text import closest, shorten, suggest
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.tree import Plain, line_of, typed

_TRUE = ("true", "yes", "y", "on", "1", "x")
_FALSE = ("false", "no", "n", "off", "0")
_TYPE_NAMES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping of keys to values",
}


class _Fault(Struct, frozen=True):
    message: str
    fix: str = ""
    # The way from the place of the schema's error down to the key that is at fault.
    below: tuple[str, ...] = ()


class Checker:
    def __init__(self, schema: Schema, labels: Mapping[str, str] | None = None) -> None:
        """`labels` maps a key of the schema to the word that the user's file has for it."""
        self._schema = schema
        self._labels = labels or {}
        self._validator = Draft202012Validator(schema)

    def read(
        self, tree: Any, what: str, findings: Findings, line: int | None = None
    ) -> dict[str, Any]:
        """Return the valid keys of a mapping as plain data, and report every other key."""
        data = _coerce(tree, self._schema)
        invalid = set()
        for error in self._validator.iter_errors(data):
            path = list(error.absolute_path)
            if path:
                invalid.add(path[0])
            for fault in _explain(error, what, self._labels):
                findings.error(line_of(tree, *path, *fault.below) or line, fault.message, fault.fix)
        if not isinstance(data, dict):
            return {}
        known = self._schema["properties"]
        return {key: value for key, value in data.items() if key in known and key not in invalid}


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, Plain) and not value.strip())


def _coerce(value: Any, schema: Schema) -> Any:
    """Read each scalar as the type that the schema asks for there."""
    types = schema.get("type")
    if types is None or value is None:
        return value
    if isinstance(types, str):
        types = [types]
    if isinstance(value, dict):
        return _coerce_mapping(value, schema)
    if isinstance(value, list):
        return [_coerce(item, schema.get("items", {})) for item in value]
    if "array" in types and "string" in types and schema.get("items"):
        return [_coerce(value, schema["items"])]
    return _coerce_scalar(as_text(value), types, schema)


def _coerce_mapping(mapping: dict[str, Any], schema: Schema) -> Any:
    known = schema.get("properties", {})
    other = schema.get("additionalProperties") or {}
    if not known and not other:
        return typed(mapping)
    return {
        key: _coerce(value, known.get(key, other))
        for key, value in mapping.items()
        if key not in known or not _is_left_out(value, known[key])
    }


def _is_left_out(value: Any, schema: Schema) -> bool:
    """Tell whether a key has no value, which is as good as leaving it out."""
    if is_blank(value):
        return True
    # Where text is asked for, `null` may be the very text. For an optional key it means none.
    is_free_text = "pattern" in schema or "type" not in schema
    return isinstance(value, Plain) and not is_free_text and typed(value) is None


def _coerce_scalar(text: str, types: list[str], schema: Schema) -> Any:
    """Return the text as one of these types. Text that is none is left for the validator."""
    word = unicodedata.normalize("NFKC", text).strip().lower()
    if "string" in types:
        return word if word in schema.get("enum", ()) else text
    if "boolean" in types:
        if word in _TRUE or word in _FALSE:
            return word in _TRUE
        return text
    try:
        number = float(word)
    except ValueError:
        return text
    if not math.isfinite(number):
        return text
    if "integer" in types and number.is_integer():
        return int(number)
    return number


def _explain(error: ValidationError, what: str, labels: Mapping[str, str]) -> Iterator[_Fault]:
    """Put a schema's error into plain words. One error may stand for several faults."""
    keys = ".".join(part for part in error.absolute_path if isinstance(part, str))
    place = f"`{labels.get(keys, keys)}` of {what}" if keys else what
    subject = place[0].upper() + place[1:]
    rule: Any = error.validator_value
    value: Any = error.instance
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        for key in value:
            if key not in schema["properties"]:
                message = f"Unknown key '{shorten(key)}' in {place}."
                yield _Fault(message, suggest(key, schema["properties"]), below=(key,))
    elif error.validator == "required":
        for key in _missing_keys(value, rule, schema):
            yield _Fault(f"{subject} has no `{labels.get(key, key)}`.", "Add it.")
    elif error.validator == "enum" and keys == "format":
        message = f"This file is in format {value}, which is unknown here."
        yield _Fault(message, "Upgrade skilleval.")
    elif error.validator == "enum":
        shown = shorten(as_text(value))
        yield _Fault(f"{subject} cannot be '{shown}'.", suggest(shown, map(str, rule)))
    elif error.validator == "type":
        wanted = rule if isinstance(rule, str) else rule[0]
        message = f"{subject} must be {_TYPE_NAMES[wanted]}, not '{shorten(as_text(value), 40)}'."
        yield _Fault(message, "Put it in quotes." if wanted == "string" else "")
    elif error.validator in ("pattern", "minItems"):
        yield _Fault(f"{subject} is empty.", "Fill it in.")
    else:
        yield _Fault(f"{subject}: {shorten(error.message, 200)}.")


def _missing_keys(mapping: dict[str, Any], required: list[str], schema: Schema) -> list[str]:
    missing = [key for key in required if key not in mapping]
    if schema.get("additionalProperties") is not False:
        return missing
    # A misspelt key is one fault, and is reported as unknown.
    known = tuple(schema.get("properties", ()))
    meant = {closest(key, known) for key in mapping if key not in known}
    return [key for key in missing if key not in meant]

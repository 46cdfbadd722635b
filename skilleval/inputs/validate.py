"""Hold a tree to a schema, and say what is wrong in plain words."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from skilleval.core.schema import Schema
from skilleval.core.text import closest, shorten, suggest
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.tree import Plain, line_of, typed

_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on", "1", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0"), False
)
_KINDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping of keys to values",
}


class Checker:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._validator = Draft202012Validator(schema)

    def read(
        self, tree: Any, what: str, findings: Findings, line: int | None = None
    ) -> dict[str, Any]:
        """The valid keys of a mapping, as plain data. Every other key is an error."""
        data = _coerce(tree, self._schema)
        invalid = set()
        for error in self._validator.iter_errors(data):
            path = list(error.absolute_path)
            invalid.update(path[:1])
            for key, message, fix in _explain(error, what):
                findings.error(line_of(tree, *path, *key) or line, message, fix)
        if not isinstance(data, dict):
            return {}
        known = self._schema["properties"]
        return {key: value for key, value in data.items() if key in known and key not in invalid}


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, Plain) and not value.strip())


def _coerce(value: Any, schema: Schema) -> Any:
    """Read each scalar as the type that the schema asks for there."""
    kinds = schema.get("type")
    if kinds is None:
        return value
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        if not known and not other:
            return typed(value)
        # A key with no value is as good as left out.
        return {
            key: _coerce(item, known.get(key, other))
            for key, item in value.items()
            if key not in known or not _left_out(item, known[key])
        }
    if isinstance(value, list):
        return [_coerce(item, schema.get("items", {})) for item in value]
    if value is None:
        return None
    if "array" in kinds and "string" in kinds and schema.get("items"):
        return [_coerce(value, schema["items"])]
    return _scalar(as_text(value), kinds, schema)


def _left_out(value: Any, schema: Schema) -> bool:
    # Where text is asked for, `null` may be the very text; for an optional key it means none.
    free_text = "pattern" in schema or "type" not in schema
    return is_blank(value) or (isinstance(value, Plain) and not free_text and typed(value) is None)


def _scalar(text: str, kinds: list[str], schema: Schema) -> Any:
    word = unicodedata.normalize("NFKC", text).strip().lower()
    if "string" in kinds:
        return word if word in schema.get("enum", ()) else text
    if "boolean" in kinds:
        return _BOOLEANS.get(word, text)
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            return int(number) if "integer" in kinds and number.is_integer() else number
    return text


def _explain(error: ValidationError, what: str) -> Iterator[tuple[list[str], str, str]]:
    """For each fault: the key below the error's place, the cause, and the fix."""
    keys = ".".join(part for part in error.absolute_path if isinstance(part, str))
    place = f"`{keys}` of {what}" if keys else what
    subject = place[0].upper() + place[1:]
    rule: Any = error.validator_value
    value: Any = error.instance
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        for key in value:
            if key not in schema["properties"]:
                message = f"Unknown key '{shorten(key)}' in {place}."
                yield [key], message, suggest(key, schema["properties"])
    elif error.validator == "required":
        known = tuple(schema.get("properties", ()))
        closed = schema.get("additionalProperties") is False
        # A misspelt key is one fault, and is reported as unknown.
        meant = {closest(key, known) for key in value if key not in known} if closed else set()
        for key in rule:
            if key not in value and key not in meant:
                yield [], f"{subject} has no `{key}`.", "Add it."
    elif error.validator == "enum" and keys == "format":
        yield [], f"This file is in format {value}, which is unknown here.", "Upgrade skilleval."
    elif error.validator == "enum":
        shown = shorten(as_text(value))
        yield [], f"{subject} cannot be '{shown}'.", suggest(shown, map(str, rule))
    elif error.validator == "type":
        kind = rule if isinstance(rule, str) else rule[0]
        fix = "Put it in quotes." if kind == "string" else ""
        yield [], f"{subject} must be {_KINDS[kind]}, not '{shorten(as_text(value), 40)}'.", fix
    elif error.validator in ("pattern", "minItems"):
        yield [], f"{subject} is empty.", "Fill it in."
    else:
        yield [], f"{subject}: {shorten(error.message, 200)}.", ""

"""Metrics on the answer's format. They are strict: a fence or a word of prose fails them."""

import re
import warnings
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.patterns import PatternTooSlow, limit_schema_patterns
from skilleval.core.schema import BOOLEAN, about, record
from skilleval.core.text import shorten
from skilleval.core.trials import Score
from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import typed
from skilleval.inputs.yaml_file import parse_yaml
from skilleval.scoring.find_json import find_json, leaves, parse_strict
from skilleval.scoring.rule import Rule


class JsonValid(Rule):
    def grade(self, case: Case, answer: str) -> Score:
        try:
            parse_strict(answer)
        except ValueError as error:
            return Score(0.0, f"is not JSON alone: {error}")
        return Score(1.0)


class JsonSchema(Rule):
    OPTIONS = record(
        ["schema"],
        schema=about({"type": ["object", "string"]}, "A JSON Schema, or the path of one."),
        find=about(BOOLEAN, "Look for the JSON inside fences or prose."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        schema = options["schema"]
        if isinstance(schema, str):
            findings = Findings(folder / schema)
            self.files.append(findings.path)
            parse = parse_json if findings.path.suffix.lower() == ".json" else parse_yaml
            schema = typed(parse(read_text(findings), findings))
            findings.raise_errors()
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise InputError("This is not a JSON Schema.")
        schema = _spell_null(schema)
        kind = validator_for(schema, Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            raise InputError(f"The schema is not valid: {shorten(error.message, 200)}.") from None
        for path, value in leaves(schema):
            if path.endswith("$ref") and isinstance(value, str) and not value.startswith("#"):
                raise InputError(f"The $ref '{value}' leads outside the schema. Copy it to $defs.")
        kind = extend(kind, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
        limit_schema_patterns()
        formats = FormatChecker(())
        formats.checkers.update(kind.FORMAT_CHECKER.checkers)
        formats.checks("regex")(_is_pattern)
        # Without a registry of its own, jsonschema would open any address that a $ref names.
        self._validator = kind(schema, registry=Registry(), format_checker=formats)
        self._kind = list if schema.get("type") == "array" else dict

    def grade(self, case: Case, answer: str) -> Score:
        try:
            value = parse_strict(answer)
        except ValueError as error:
            value = find_json(answer, kind=self._kind) if self.options.get("find") else None
            if value is None:
                return Score(0.0, f"is not JSON alone: {error}")
        try:
            fault = best_match(self._validator.iter_errors(value))
        except PatternTooSlow as error:
            return Score(None, str(error))
        except (Unresolvable, RecursionError) as error:
            return Score(None, f"a $ref of the schema leads nowhere: {shorten(str(error))}")
        return (
            Score(0.0, f"{fault.json_path}: {shorten(fault.message, 120)}") if fault else Score(1)
        )


def _is_pattern(value: object) -> bool:
    """Check `format: regex`. The pattern is only compiled, and never run."""
    if not isinstance(value, str):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(value)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    """In floating point, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _spell_null(schema: Any) -> Any:
    """In YAML, `type: [string, null]` holds a null where JSON Schema wants the word."""
    if isinstance(schema, list):
        return [_spell_null(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    spelled = {
        key: value if key in ("const", "enum") else _spell_null(value)
        for key, value in schema.items()
    }
    if isinstance(spelled.get("type"), list):
        spelled["type"] = ["null" if kind is None else kind for kind in spelled["type"]]
    elif spelled.get("type", "") is None:
        spelled["type"] = "null"
    return spelled

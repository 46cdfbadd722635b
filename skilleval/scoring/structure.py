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
from skilleval.inputs.data_file import read_tree
from skilleval.inputs.findings import Findings
from skilleval.inputs.tree import typed
from skilleval.scoring.answer_metric import AnswerMetric
from skilleval.scoring.find_json import find_json, leaves, parse_strict


class JsonValid(AnswerMetric):
    """Passes if the whole answer is one JSON value."""

    def grade(self, case: Case, answer: str) -> Score:
        try:
            parse_strict(answer)
        except ValueError as error:
            return Score(0.0, f"is not JSON alone: {error}")
        return Score(1.0)


class JsonSchema(AnswerMetric):
    """Passes if the answer is JSON that fits a schema."""

    OPTIONS = record(
        ["schema"],
        schema=about({"type": ["object", "string"]}, "A JSON Schema, or the path of one."),
        find=about(BOOLEAN, "Look for the JSON inside fences or prose."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        schema = options["schema"]
        if isinstance(schema, str):
            self.files.append(folder / schema)
            schema = _read_schema(folder / schema)
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise InputError("This is not a JSON Schema.")
        schema = _spell_null(schema)
        self._validator = _validator_of(schema)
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
        if fault:
            return Score(0.0, f"{fault.json_path}: {shorten(fault.message, 120)}")
        return Score(1)


def _read_schema(path: Path) -> Any:
    findings = Findings(path)
    schema = typed(read_tree(findings))
    findings.raise_errors()
    return schema


def _validator_of(schema: dict[str, Any]) -> Any:
    """Check a user's schema, and return a validator that neither hangs nor opens an address."""
    draft = validator_for(schema, Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        raise InputError(f"The schema is not valid: {shorten(error.message, 200)}.") from None
    for path, value in leaves(schema):
        if path.endswith("$ref") and isinstance(value, str) and not value.startswith("#"):
            raise InputError(f"The $ref '{value}' leads outside the schema. Copy it to $defs.")
    draft = extend(draft, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    limit_schema_patterns()
    formats = FormatChecker(())
    formats.checkers.update(draft.FORMAT_CHECKER.checkers)
    formats.checks("regex")(_is_pattern)
    # Without a registry of its own, jsonschema would open any address that a $ref names.
    return draft(schema, registry=Registry(), format_checker=formats)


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
    """Check `multipleOf` exactly. In floating point, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _spell_null(schema: Any) -> Any:
    """Write "null" where YAML read a null, as it does in `type: [string, null]`."""
    if isinstance(schema, list):
        return [_spell_null(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    spelled = dict(schema)
    for key, value in schema.items():
        # These two hold data, and not schemas.
        if key not in ("const", "enum"):
            spelled[key] = _spell_null(value)
    if isinstance(spelled.get("type"), list):
        spelled["type"] = ["null" if kind is None else kind for kind in spelled["type"]]
    elif "type" in spelled and spelled["type"] is None:
        spelled["type"] = "null"
    return spelled

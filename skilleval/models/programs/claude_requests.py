"""Put a reasoning effort, extra JSON and headers in the variables that Claude Code reads."""

import json
import os
from typing import Any

from skilleval.core.errors import InputError, Problem
from skilleval.core.model_spec import ModelSpec
from skilleval.core.request_options import read_extra_body
from skilleval.models.programs.claude_login import HEADERS_VARIABLE, Login

_BODY_VARIABLE = "CLAUDE_CODE_EXTRA_BODY"


def request_variables(spec: ModelSpec, login: Login) -> dict[str, str]:
    variables = {}
    if spec.reasoning_effort:
        # This variable wins over its --effort flag.
        variables["CLAUDE_CODE_EFFORT_LEVEL"] = spec.reasoning_effort
        # Else it sends no effort to a model whose name it does not know.
        variables["CLAUDE_CODE_ALWAYS_ENABLE_EFFORT"] = "1"
    if spec.reasoning_effort or spec.extra_body:
        variables[_BODY_VARIABLE] = json.dumps(_body(spec))
    if spec.headers:
        variables[HEADERS_VARIABLE] = _headers(spec, login.value(HEADERS_VARIABLE))
    return variables


def _body(spec: ModelSpec) -> dict[str, Any]:
    """Return the fields to add to each request, the effort among them.

    Claude Code silently lowers a level that it thinks the model lacks, but not one given here.
    """
    body = read_extra_body(_BODY_VARIABLE, os.environ.get(_BODY_VARIABLE) or None)
    body.update(spec.extra_body)
    if not spec.reasoning_effort:
        return body
    output = body.get("output_config", {})
    if not isinstance(output, dict) or "effort" in output:
        message = f"`output_config` in the extra body would override {spec.effort_option}."
        fix = f"Give the effort once. See {spec.body_option} and {_BODY_VARIABLE}."
        raise InputError(Problem(message, fix))
    body["output_config"] = {**output, "effort": spec.reasoning_effort}
    return body


def _headers(spec: ModelSpec, own: str) -> str:
    """Add the headers to those of its login, replacing any of the same name."""
    replaced = {name.lower() for name in spec.headers}
    lines = [line for line in own.splitlines() if _name_in(line) not in replaced]
    lines += [f"{name}: {value}" for name, value in spec.headers.items()]
    return "\n".join(lines)


def _name_in(line: str) -> str:
    return line.partition(":")[0].strip().lower()

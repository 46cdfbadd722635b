"""Check a skill's executor, and work out its parameters."""

import ast
from typing import Any
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator, SchemaError

from skilleval.core.text import shorten
from skilleval.inputs.findings import Findings

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_TYPES |= {"list": "array", "dict": "object"}


def read_executor(executor: dict[str, Any], findings: Findings, line: int | None) -> dict[str, Any]:
    """The code is parsed and never run."""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    other_key = "function" if executor["type"] == "http" else "url"
    if other_key in executor:
        message = f"`{other_key}` is not used by an executor of type {executor['type']}."
        findings.warn(line, message, "Remove it, or change the type.", kind="unused_executor_key")
    if executor["type"] == "http":
        address = urlsplit(executor["url"].replace("[", "").replace("]", ""))
        if address.scheme not in ("http", "https") or not address.netloc or "@" in address.netloc:
            findings.error(line, "`url` must be an http or https address, with no password in it.")
    else:
        try:
            kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
            body = ast.parse(executor["function"]).body
            runs = [node for node in body if isinstance(node, kinds) and node.name == "run"]
            if runs:
                parameters = _from_signature(runs[-1].args)
            else:
                findings.error(line, "`function` defines no run().", "Name the function run.")
        except (SyntaxError, ValueError) as error:
            findings.error(line, f"`function` is not valid Python: {error}.")
    parameters = {"type": "object", **executor.get("parameters", parameters)}
    try:
        Draft202012Validator.check_schema(parameters)
    except SchemaError as error:
        findings.error(line, f"`parameters` is not a valid JSON Schema: {shorten(error.message)}.")
    if "'$ref'" in repr(parameters):
        findings.error(line, "`parameters` has a $ref, which many models refuse.", "Write it out.")
    return {**executor, "parameters": parameters}


def _from_signature(given: ast.arguments) -> dict[str, Any]:
    required = [arg.arg for arg in given.args[: len(given.args) - len(given.defaults)]]
    required += [a.arg for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not d]
    properties: dict[str, Any] = {}
    for arg in given.args + given.kwonlyargs:
        name = ast.unparse(arg.annotation).partition("[")[0] if arg.annotation else ""
        properties[arg.arg] = {"type": _TYPES[name]} if name in _TYPES else {}
        if name == "list":
            properties[arg.arg]["items"] = {}
    return {"type": "object", "properties": properties, "required": required}

"""Check a skill's executor, and work out its parameters."""

import ast
from typing import Any
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator, SchemaError

from skilleval.core.text import shorten
from skilleval.inputs.findings import Findings

# This maps a Python annotation to its type in JSON Schema.
_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


def read_executor(executor: dict[str, Any], findings: Findings, line: int | None) -> dict[str, Any]:
    """Return the executor with its `parameters`. Its code is parsed, and never run."""
    is_http = executor["type"] == "http"
    other_key = "function" if is_http else "url"
    if other_key in executor:
        message = f"`{other_key}` is not used by an executor of type {executor['type']}."
        findings.warn(line, message, "Remove it, or change the type.", kind="unused_executor_key")
    inferred: dict[str, Any] = {"properties": {}}
    if is_http:
        _check_url(executor["url"], findings, line)
    elif signature := _signature_of_run(executor["function"], findings, line):
        inferred = _parameters_from(signature)
    parameters = {"type": "object", **executor.get("parameters", inferred)}
    _check_parameters(parameters, findings, line)
    return {**executor, "parameters": parameters}


def _check_url(url: str, findings: Findings, line: int | None) -> None:
    # urlsplit raises an error for brackets that do not hold an IPv6 address.
    address = urlsplit(url.replace("[", "").replace("]", ""))
    if address.scheme not in ("http", "https") or not address.netloc or "@" in address.netloc:
        findings.error(line, "`url` must be an http or https address, with no password in it.")


def _signature_of_run(code: str, findings: Findings, line: int | None) -> ast.arguments | None:
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError) as error:
        findings.error(line, f"`function` is not valid Python: {error}.")
        return None
    for node in reversed(module.body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == "run":
            return node.args
    findings.error(line, "`function` defines no run().", "Name the function run.")
    return None


def _check_parameters(parameters: dict[str, Any], findings: Findings, line: int | None) -> None:
    try:
        Draft202012Validator.check_schema(parameters)
    except SchemaError as error:
        findings.error(line, f"`parameters` is not a valid JSON Schema: {shorten(error.message)}.")
    if "'$ref'" in repr(parameters):
        findings.error(line, "`parameters` has a $ref, which many models refuse.", "Write it out.")


def _parameters_from(signature: ast.arguments) -> dict[str, Any]:
    without_default = len(signature.args) - len(signature.defaults)
    required = [argument.arg for argument in signature.args[:without_default]]
    for argument, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
        if default is None:
            required.append(argument.arg)
    arguments = signature.args + signature.kwonlyargs
    properties = {argument.arg: _schema_of(argument) for argument in arguments}
    return {"properties": properties, "required": required}


def _schema_of(argument: ast.arg) -> dict[str, Any]:
    if argument.annotation is None:
        return {}
    name = ast.unparse(argument.annotation).partition("[")[0]
    if name == "list":
        return {"type": _TYPES[name], "items": {}}
    return {"type": _TYPES[name]} if name in _TYPES else {}

"""Record what the user typed, without its secrets, for advice to repeat."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from skilleval.cli.header_flags import is_header_flag
from skilleval.core.invocation import Invocation
from skilleval.models.keys import is_secret, redact

# These choose only how one result is printed.
_NOT_REPEATED = ("--json", "--full", "--debug")
_LOGIN_IN_ADDRESS = re.compile(r"://[^\s/]*@")
# A program may take a secret in any way, so whatever could be one counts.
_SECRET_IN_COMMAND = re.compile(
    r"auth|pass|pwd|bearer|cookie|header"
    r"|\s(?:-u ?\S+:|--user|(?-i:-H))"
    r"|://\S*\?"  # This is an address with a query.
    r"|(?<![a-z0-9])(?=[a-z]*[0-9])[a-z0-9]{20}",  # This word looks generated.
    re.IGNORECASE,
)


def invocation_of(context: typer.Context) -> Invocation:
    arguments: list[str] = []
    options: list[tuple[str, str | None]] = []
    withheld: list[str] = []
    for parameter, value in _typed_values(context):
        flag = parameter.opts[0]
        if parameter.param_type_name == "argument":
            arguments.append(str(value))
        elif flag in _NOT_REPEATED:
            continue
        elif isinstance(value, bool):
            options.append((flag if value else parameter.secondary_opts[0], None))
        else:
            text = _as_text(value)
            shown = text if parameter.type.name == "path" else _without_secrets(flag, text)
            if shown is not None:
                options.append((flag, shown))
            if shown != text and flag not in withheld:
                withheld.append(flag)
    name = str(context.info_name)
    return Invocation(name, tuple(arguments), tuple(options), tuple(withheld), str(Path.cwd()))


def _typed_values(context: typer.Context) -> Iterator[tuple[Any, Any]]:
    """Yield each parameter that was typed with its value, and a repeated one once for each."""
    parameters = {parameter.name: parameter for parameter in context.command.params}
    for name, given in context.params.items():
        source = context.get_parameter_source(name)
        if source is None or source.name != "COMMANDLINE" or given is None:
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            yield parameters[name], value


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


def _without_secrets(flag: str, value: str) -> str | None:
    """Return as much of a flag's value as may be shown, or None if the flag must be left out."""
    if is_header_flag(flag) or _LOGIN_IN_ADDRESS.search(value):
        return None
    if flag.endswith("api-base"):
        # The address itself stays, or the command would send its calls to another provider.
        address, _, _ = value.partition("?")
        return None if "@" in address else redact(address)
    if flag == "--agent-command" and (is_secret(value) or _SECRET_IN_COMMAND.search(value)):
        return None
    return value if redact(value) == value else None

"""Turn a function into a command, and its errors into messages and exit codes."""

import errno
import inspect
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec import Struct

from skilleval.cli.output import say
from skilleval.cli.typed import invocation_of
from skilleval.core.errors import Declined, InputError, RunStopped
from skilleval.core.invocation import invoked_as
from skilleval.core.settings import OPTIONS, Settings, flag_of, type_of
from skilleval.inputs.flags import Flags
from skilleval.models.keys import redact

FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3
INTERRUPTED = 130
_ERRORS_SHOWN = 50


class Panel(Enum):
    """The headings of --help, in order."""

    DAILY = "Every day"
    MEASURE = "Plan and measure more"
    IMPROVE = "Write and improve skills"
    READ = "Read a run"
    SET_UP = "Set up"


class CommandLine(Struct, frozen=True):
    function: Callable[..., None]
    panel: Panel
    # Its place under that heading.
    rank: int
    # The shared flags that its --help shows. It accepts them all.
    listed: Collection[str]
    # Its own help for a shared flag, where the usual one would mislead.
    helps: Mapping[str, str]

    def callback(self) -> Callable[..., None]:
        """Return the function for typer: with --debug, and the shared flags in place of `flags`."""
        own = inspect.signature(self.function).parameters
        parameters = [parameter for name, parameter in own.items() if name != "flags"]
        if "flags" in own:
            parameters += [
                _shared_flag(name, name in self.listed, self.helps.get(name)) for name in OPTIONS
            ]
        debug_flag = typer.Option("--debug", help="Show tracebacks.")
        parameters.append(_keyword("debug", bool, False, debug_flag))
        keyword_only = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter("context", keyword_only, annotation=typer.Context))

        @wraps(self.function)
        def run(context: typer.Context, debug: bool, **arguments: Any) -> None:
            if "flags" in own:
                shared = {name: arguments.pop(name) for name in OPTIONS}
                typed = {name: value for name, value in shared.items() if value is not None}
                arguments["flags"] = Flags(typed)
            try:
                with invoked_as(invocation_of(context)):
                    self.function(**arguments)
            except (typer.Exit, BrokenPipeError):
                raise
            except (Exception, KeyboardInterrupt) as error:
                raise typer.Exit(_explain(error, debug)) from None

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run


def command(
    panel: Panel,
    rank: int,
    listed: Collection[str] = OPTIONS,
    helps: Mapping[str, str] | None = None,
) -> Callable[[Callable[..., None]], CommandLine]:
    """Declare a command. One whose function takes `flags` gets every shared flag."""
    return lambda function: CommandLine(function, panel, rank, listed, helps or {})


def _keyword(name: str, kind: Any, default: Any, option: Any) -> inspect.Parameter:
    hint = Annotated[kind, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def help_of(name: str) -> str:
    """Return the help of a shared flag, with its default."""
    default = getattr(Settings, name)
    if default is None or type_of(name) is bool:
        return OPTIONS[name].help
    return f"{OPTIONS[name].help} Default: {default}."


def _shared_flag(name: str, is_listed: bool, own_help: str | None) -> inspect.Parameter:
    declared = OPTIONS[name]
    kind: Any = type_of(name)
    if declared.is_path:
        kind = Path
    elif declared.is_header:
        kind = list[str]
    # With no name given, typer offers a switch in two forms, such as --offline and --no-offline.
    names = [flag_of(name)] if declared.has_no_opposite else []
    option = typer.Option(
        *names,
        help=own_help or help_of(name),
        metavar=declared.metavar,
        rich_help_panel=declared.panel,
        show_default=False,
        hidden=not is_listed,
    )
    if declared.has_no_opposite:
        return _keyword(name, bool, False, option)
    # None stands for "not typed", so that skilleval.toml can fill it in.
    return _keyword(name, kind | None, None, option)


def _explain(error: BaseException, debug: bool) -> int:
    """Print what went wrong, and return the exit code."""
    import traceback

    if debug:
        say(redact("".join(traceback.format_exception(error))))
    if isinstance(error, KeyboardInterrupt):
        say("Interrupted.")
        return INTERRUPTED
    if isinstance(error, InputError):
        for problem in error.problems[:_ERRORS_SHOWN]:
            say(f"Error: {problem}")
        if len(error.problems) > _ERRORS_SHOWN:
            say(f"... and at least {len(error.problems) - _ERRORS_SHOWN:,} more errors.")
        if error.instead:
            say(f"  Try: {error.instead.line()}")
            if error.instead.withheld:
                say(f"  {error.instead.reminder()}")
        return BAD_INPUT
    if isinstance(error, OSError) and error.filename:
        cause = f"Error: {error.filename}: {error.strerror}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            say(f"{cause} Free some space: finished calls are cached.")
            return INCOMPLETE
        say(f"{cause} Check the path and its permissions.")
        return BAD_INPUT
    if isinstance(error, Declined):
        say(str(error))
    elif isinstance(error, RunStopped):
        say(f"Error: {error}")
    else:
        say(redact(f"Internal error: {error!r}. Run it again with --debug, and please report it."))
    return INCOMPLETE

"""The `skilleval` command. Commands import their work late, so that --help is quick."""

import gc
import pkgutil
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from skilleval.cli import commands
from skilleval.cli.edge import BAD_INPUT, CommandLine, Panel
from skilleval.cli.header_flags import check_headers
from skilleval.cli.help import CommandWithExample
from skilleval.cli.output import allow_any_text, say, warned
from skilleval.core.errors import InputError
from skilleval.core.version import VERSION


def _every_command() -> list[CommandLine]:
    """Return the command of each file in cli/commands, in the order of --help."""
    found = []
    for module in pkgutil.iter_modules(commands.__path__):
        found.append(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))
    panels = list(Panel)
    return sorted(found, key=lambda each: (panels.index(each.panel), each.rank))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skilleval {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does my skill help, where, and is it worth its cost?

    With a folder of skills, start with `audit`. After an edit, run `gate`.

    With none, try `demo`, or have `init` write the skill.yaml and suite.yaml of the examples.
    """


def _not_wanted() -> None:
    """Stand in for a command that is only listed."""


def build_app(wanted: str | None = None) -> typer.Typer:
    """Build the program. With `wanted`, only that command gets its flags, which saves time."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for each in _every_command():
        name = each.function.__name__
        add = app.command(
            name,
            cls=CommandWithExample,
            help=each.function.__doc__,
            rich_help_panel=each.panel.value,
        )
        add(each.callback() if wanted in (None, name) else _not_wanted)
    return app


def main() -> None:
    # A run makes many small records and few cycles.
    gc.set_threshold(50_000, 10, 100)
    # A cancelled job must end its agents and keep its work, as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        with suppress(AttributeError, ValueError):
            number = getattr(signal, name)
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
    allow_any_text()
    warned.clear()
    arguments = sys.argv[1:]
    try:
        check_headers(arguments)
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(BAD_INPUT)
    # It is each command's flag, and people type it first too.
    if arguments[:1] == ["--debug"] and arguments[1:]:
        arguments[:2] = [arguments[1], "--debug"]
    first = next((word for word in arguments if not word.startswith("-")), "")
    build_app(first)(arguments, prog_name="skilleval")

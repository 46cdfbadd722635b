"""The `skilleval` command. Commands import their work late, so that --help is quick."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from skilleval.cli.ablate import ablate
from skilleval.cli.analyze import analyze
from skilleval.cli.cache import cache
from skilleval.cli.check import check
from skilleval.cli.compare import compare
from skilleval.cli.demo import demo
from skilleval.cli.evolve import evolve
from skilleval.cli.extract import extract
from skilleval.cli.gate import gate
from skilleval.cli.init import init
from skilleval.cli.matrix import matrix
from skilleval.cli.options import command
from skilleval.cli.output import allow_any_text, warned
from skilleval.cli.plan import plan
from skilleval.cli.report import report
from skilleval.cli.review import review
from skilleval.cli.schema import schema
from skilleval.cli.setup import setup
from skilleval.cli.show import show
from skilleval.cli.trigger import trigger
from skilleval.core.version import VERSION

_GROUPS: dict[str, list[Callable[..., None]]] = {
    "Measure and decide": [compare, ablate, gate, trigger, matrix],
    "Write and improve skills": [extract, evolve],
    "Read a run": [report, show, review, analyze],
    "Set up": [demo, init, check, plan, cache, schema, setup],
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skilleval {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does my skill help, where, and is it worth its cost? Start with `skilleval demo`."""


def build_app(wanted: str | None = None) -> typer.Typer:
    """With `wanted`, only that command gets its flags: all of them take a tenth of a second."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for panel, functions in _GROUPS.items():
        for function in functions:
            add = app.command(function.__name__, help=function.__doc__, rich_help_panel=panel)
            add(command(function) if wanted in (None, function.__name__) else lambda: None)
    return app


def main() -> None:
    # A run makes many small records and few cycles.
    gc.set_threshold(50_000, 10, 100)
    # A cancelled job must end its agents and keep its work, as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        with suppress(AttributeError, ValueError):
            if signal.getsignal(number := getattr(signal, name)) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
    allow_any_text()
    warned.clear()
    arguments = sys.argv[1:]
    # It is each command's flag, and people type it first too.
    if arguments[:1] == ["--debug"] and arguments[1:]:
        arguments[:2] = arguments[1::-1]
    first = next((word for word in arguments if not word.startswith("-")), "")
    build_app(first)(arguments, prog_name="skilleval")

"""Call a command with progress shown, and print its result."""

import atexit
import gc
import io
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, Any

import typer

from skilleval import api
from skilleval.cli.edge import INCOMPLETE, INTERRUPTED
from skilleval.cli.output import console, out, print_json, warn
from skilleval.cli.progress import ProgressBar
from skilleval.core.errors import Interrupted
from skilleval.core.observer import observing

if TYPE_CHECKING:
    from skilleval.render.blocks import Block

Result = Mapping[str, Any]

_WRITABLE_FILES = (io.BufferedWriter, io.BufferedRandom)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show progress on standard error, and send there whatever a user's metric prints."""
    with observing(ProgressBar()), redirect_stdout(sys.stderr):
        yield


def run_and_print(
    command: str, as_json: bool, call: Callable[[], Result], full: bool = False
) -> None:
    """Call a command that makes a report, print that with the command's page, and exit."""
    _import_for_good(command)
    try:
        with showing_progress():
            result = call()
        code = 0 if result["complete"] else INCOMPLETE
    except Interrupted as interruption:
        result = interruption.result
        code = INTERRUPTED
    print_result(command, result, as_json, full)
    raise typer.Exit(code)


def _import_for_good(command: str) -> None:
    """Import a command's modules, and spare the garbage collector from ever searching them."""
    gc.disable()
    try:
        getattr(api, command)
        _freeze_once()
    finally:
        gc.enable()


@cache
def _freeze_once() -> None:
    """Freeze only once in a process, since a frozen object's cycles are never freed."""
    gc.freeze()
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """Spare Python its search for garbage at exit, which takes a second once litellm is loaded.

    That search also closes a file that a user's code left open, so it stays if there is one.
    """
    files = [each for each in gc.get_objects() if type(each) in _WRITABLE_FILES]
    if all(file.raw is None or file.closed for file in files):
        gc.freeze()


def print_estimate(as_json: bool, call: Callable[[], Result]) -> None:
    """Call a command with --plan, and print its estimate."""
    with showing_progress():
        estimate = call()
    if as_json:
        print_json(estimate)
    else:
        out(estimate["text"])


def print_result(command: str, result: Result, as_json: bool, full: bool = False) -> None:
    if not as_json:
        print_page(command, result, full)
        return
    for warning in result["warnings"]:
        warn(warning)
    print_json(result)


def print_page(command: str, result: Result, full: bool = False) -> None:
    print_blocks(api.pages(command).page(result, full=full).blocks)


def print_blocks(blocks: Sequence["Block"]) -> None:
    from skilleval.render.terminal import draw

    draw(blocks, console())

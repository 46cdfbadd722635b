"""Declare the flags of `setup`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.output import print_lines


@command(Panel.SET_UP, 7)
def setup(
    benchmark: Annotated[Literal["bfcl"], typer.Argument(help="The benchmark to install.")],
    out: Annotated[
        Path, typer.Option("--out", metavar="FILE", help="Where to write its suite.")
    ] = Path("bfcl.yaml"),
) -> None:
    """Install a benchmark's package apart, and write a suite of its tasks.

    Example: skilleval setup bfcl
    """
    print_lines(api.pages("setup").lines(api.setup(benchmark, out=out)))

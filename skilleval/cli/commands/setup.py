"""Declare the flags of `setup`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.output import print_lines
from skilleval.core.invocation import current_invocation

_BFCL_SUITE = Path("bfcl.yaml")


@command(Panel.SET_UP, 7)
def setup(
    benchmark: Annotated[
        Literal["alfworld", "bfcl", "spreadsheetbench"],
        typer.Argument(metavar="BENCHMARK", help="alfworld, bfcl or spreadsheetbench."),
    ],
    out: Annotated[
        Path,
        typer.Option(
            "--out",
            metavar="FILE",
            help="The file for its suite. The default takes the benchmark's name.",
            show_default=False,
        ),
    ] = _BFCL_SUITE,
    data: Annotated[
        Path | None,
        typer.Option(
            "--data",
            metavar="PATH",
            help="A folder with a copy of its data. Without this, the data is downloaded.",
        ),
    ] = None,
    games: Annotated[
        Literal["unseen", "seen", "all"] | None,
        typer.Option(help="Which of ALFWorld's games the suite gets. The default is unseen."),
    ] = None,
) -> None:
    """Install a public benchmark, and write a suite of its tasks.

    Example: skilleval setup bfcl
    """
    typed = current_invocation()
    named = out if typed and typed.has("--out") else None
    print_lines(api.pages("setup").lines(api.setup(benchmark, out=named, data=data, games=games)))

"""Declare the flags of `show`, call it and print its result."""

from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Full, RunPath
from skilleval.cli.output import console


@command(Panel.DAILY, 4)
def show(
    run: RunPath,
    case: Annotated[
        str,
        typer.Argument(
            metavar="CASE", help="A case's id. The default is the one that the skill hurt most."
        ),
    ] = "",
    repeat: Annotated[
        int | None, typer.Option(help="Show only this repeat, counted from 1.")
    ] = None,
    full: Full = False,
) -> None:
    """Read one case: its input, the checks that failed, and the answers.

    With --full, it shows every arm, repeat and prompt.

    Example: skilleval show latest
    """
    api.pages("show").draw(api.show(run, case, repeat=repeat), console(), full)

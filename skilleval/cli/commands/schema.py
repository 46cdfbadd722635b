"""Declare the flags of `schema`, call it and print its result."""

from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.output import print_json


@command(Panel.SET_UP, 6)
def schema(
    kind: Annotated[
        Literal["skill", "suite", "matrix"],
        typer.Argument(metavar="KIND", help="skill, suite or matrix."),
    ],
) -> None:
    """Print the JSON Schema of a skill, a suite or a matrix, for your editor.

    Example: skilleval schema suite
    """
    print_json(api.schema(kind))

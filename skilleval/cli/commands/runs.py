"""Declare the flags of `runs`, call it and print its result."""

from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Full, Json
from skilleval.cli.output import print_json, print_lines


@command(Panel.READ, 0)
def runs(
    skill: Annotated[
        str | None,
        typer.Argument(metavar="[SKILL]", help="A skill's name or path, to show its history."),
    ] = None,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """List this project's runs, newest first, or show the history of one skill.

    Example: skilleval runs skill.yaml
    """
    result = api.runs(skill)
    if as_json:
        print_json(result)
    else:
        print_lines(api.pages("runs").lines(result, full))

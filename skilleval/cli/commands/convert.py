"""Declare the flags of `convert`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Json
from skilleval.cli.output import print_json, print_lines


@command(Panel.SET_UP, 8)
def convert(
    suite: Annotated[Path, typer.Argument(help="The suite's file, or its folder of cases.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file for the new suite, in YAML.")],
    as_json: Json = False,
) -> None:
    """Write a suite of another tool in skilleval's own format.

    The files of its cases are written beside it. Nothing is overwritten.

    Example: skilleval convert path/to/skill/evals/evals.json --out my-suite.yaml
    """
    result = api.convert(suite, out)
    if as_json:
        print_json(result)
    else:
        print_lines(api.pages("convert").lines(result))

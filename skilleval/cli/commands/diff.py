"""Declare the flags of `diff`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Full, Json
from skilleval.cli.running import print_result


@command(Panel.READ, 2)
def diff(
    run_a: Annotated[
        Path, typer.Argument(metavar="RUN_A", help="The run before the change. `runs` lists them.")
    ],
    run_b: Annotated[
        Path, typer.Argument(metavar="RUN_B", help="The run after the change, or `latest`.")
    ],
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Show what changed between two runs, and what that did to the score.

    It makes no call.

    Example: skilleval diff reports/first latest
    """
    print_result("diff", api.diff(run_a, run_b), as_json, full)

"""The flags of `analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import INCOMPLETE, Panel, command
from skilleval.cli.options import Json
from skilleval.cli.output import print_json
from skilleval.cli.running import Result, print_blocks, print_result
from skilleval.inputs.flags import Flags


@command(Panel.READ, 4)
def analyze(
    trials: Annotated[
        Path,
        typer.Argument(metavar="TRIALS", help="CSV, TSV or JSON Lines with case, arm and score."),
    ],
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="One report for each value. Several by commas."),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="The arm to compare the others with, if none is `skill`.")
    ] = None,
    margin: Annotated[
        float | None, typer.Option(help="A difference too small to matter. Default: 0.05.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For Monte Carlo tests. Default: 0.")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write a run folder, for `report`.")] = None,
    as_json: Json = False,
) -> None:
    """The same report, from a table of trials that any harness made.

    Example: skilleval analyze trials.csv --by model
    """
    typed = {
        name: value for name, value in (("margin", margin), ("seed", seed)) if value is not None
    }
    # Only this command's own --out writes a run folder, and never that of skilleval.toml.
    settings = Flags({**typed, "out": out}).settings()
    result = api.analyze(trials, settings, by=by, baseline=baseline)
    if not by:
        print_result("analyze", result, as_json)
    elif as_json:
        print_json(result)
    else:
        print_blocks(list(api.pages("analyze").groups_page(result, by)))
    reports: list[Result] = list(result["groups"].values()) if by else [result]
    if not all(report["complete"] for report in reports):
        raise typer.Exit(INCOMPLETE)

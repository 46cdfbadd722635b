from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import INCOMPLETE, Flags, Json
from skilleval.cli.output import console, print_json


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
    from skilleval.cli.running import print_report
    from skilleval.render.compare_page import groups_page
    from skilleval.render.terminal import draw
    from skilleval.studies.analyze import analyze

    typed = {
        name: value for name, value in (("margin", margin), ("seed", seed)) if value is not None
    }
    settings = Flags({**typed, "out": out}).settings()
    reports = analyze(trials, settings, by.split(",") if by else (), baseline)
    if not by:
        print_report(reports[""], as_json)
    elif as_json:
        print_json({"groups": reports})
    else:
        draw(list(groups_page(reports, by)), console())
    if not all(report.complete for report in reports.values()):
        raise typer.Exit(INCOMPLETE)

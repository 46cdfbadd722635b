"""Declare the flags of `analyze`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import INCOMPLETE, Panel, command, help_of
from skilleval.cli.options import Full, Json
from skilleval.cli.output import print_json
from skilleval.cli.running import Result, print_blocks, print_result
from skilleval.inputs.flags import Flags


@command(Panel.READ, 4)
def analyze(
    trials: Annotated[
        Path,
        typer.Argument(
            metavar="TRIALS",
            help="A CSV, TSV or JSON Lines file with the columns case, arm and score. Or a "
            "folder of Harbor's: a job, or a folder of jobs. ARM=FOLDER names its arm.",
        ),
    ],
    more: Annotated[
        list[Path] | None, typer.Argument(metavar="[JOBS]...", help="More folders of Harbor's.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Make one report for each value of this column. Separate several columns by "
            "commas. Harbor's trials have agent, model and dataset.",
        ),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="The arm to compare the others with, if none is `skill`.")
    ] = None,
    reward: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Which of Harbor's rewards is the score. Default: reward."
        ),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(help=help_of("margin")),
    ] = None,
    seed: Annotated[int | None, typer.Option(help=help_of("seed"))] = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder for this run. By default it is not saved.")
    ] = None,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Give a verdict on a table of trials that any harness made, or on Harbor jobs.

    Example: skilleval analyze trials.csv --by model
    """
    # Only this command's own --out writes a run folder, and never that of skilleval.toml.
    settings = Flags({"out": None}).settings()
    paths = [trials, *(more or [])]
    result = api.analyze(
        paths, settings, by=by, baseline=baseline, reward=reward, margin=margin, seed=seed, out=out
    )
    if not by:
        print_result("analyze", result, as_json, full)
    elif as_json:
        print_json(result)
    else:
        print_blocks(list(api.pages("analyze").groups_page(result, by, full)))
    reports: list[Result] = list(result["groups"].values()) if by else [result]
    if not all(report["complete"] for report in reports):
        raise typer.Exit(INCOMPLETE)

"""Declare the flags of `report`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Full, Json, RunPath
from skilleval.cli.output import print_document, say
from skilleval.cli.running import print_result, showing_progress
from skilleval.core.errors import InputError


@command(Panel.READ, 1)
def report(
    run: RunPath,
    format: Annotated[
        Literal["terminal", "markdown", "junit", "csv", "html", "benchmark", "mocks"] | None,
        typer.Option(
            "--format",
            help="The format to write. By default it follows the ending of --out, or is terminal.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The file for the report, in place of the screen."),
    ] = None,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Show a saved run again, or write it as HTML, Markdown, JUnit, CSV or benchmark.json.

    It also saves a run's calls to MCP servers as mocks, in a .yaml file.

    Example: skilleval report latest --out report.html
    """
    if out and as_json:
        raise InputError("--json prints to standard output. Leave out --out.")
    if out:
        with showing_progress():
            api.report(run, format=format, out=out)
        say(f"Wrote {out}")
    elif as_json or format in (None, "terminal"):
        print_result("report", api.report(run), as_json, full)
    else:
        with showing_progress():
            pieces = api.pages("report").exported(api.report(run), format)
        print_document(pieces)

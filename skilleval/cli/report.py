import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval.cli.options import Json, RunPath
from skilleval.cli.output import say
from skilleval.core.errors import InputError

_BY_SUFFIX = {
    ".md": "markdown",
    ".xml": "junit",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
    ".json": "benchmark",
}


def report(
    run: RunPath,
    form: Annotated[
        Literal["terminal", "markdown", "junit", "csv", "html", "benchmark"] | None,
        typer.Option("--format", help="Else by the ending of --out, or terminal."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it here, not to standard output.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a saved run again, or write it as HTML, Markdown, JUnit, CSV or benchmark.json.

    Example: skilleval report reports/first --out first.html
    """
    from skilleval.api import export
    from skilleval.cli.running import print_report
    from skilleval.core.files import replacing
    from skilleval.runs.folder import RunFolder
    from skilleval.studies.saved import saved_report

    chosen = form or (_BY_SUFFIX.get(out.suffix.lower()) if out else "terminal")
    if out and (chosen in (None, "terminal") or as_json):
        raise InputError(
            "--out takes a .html, .md, .xml, .csv or .json file, or a --format other than terminal."
        )
    if as_json or chosen in (None, "terminal"):
        print_report(saved_report(RunFolder.open(run)), as_json)
    elif out:
        pieces = export(run, str(chosen))
        with replacing(out) as file:
            file.writelines(piece.encode() for piece in pieces)
        say(f"Wrote {out}")
    else:
        # These formats are UTF-8, whatever the terminal is.
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.writelines(export(run, str(chosen)))

from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.options import FAILED, Json
from skilleval.cli.output import out, print_json
from skilleval.core.text import count


def check(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Skills, suites, or folders of them.")
    ],
    as_json: Json = False,
) -> None:
    """Validate skills and suites, with no model.

    Example: skilleval check skill.yaml suite.yaml
    """
    from skilleval.studies.check import check

    files = check(paths)
    if as_json:
        print_json({"files": files})
    for file in () if as_json else files:
        facts = [file.kind, *([count(file.cases, "case")] if file.cases else [])]
        state = count(len(file.errors), "error") if file.errors else "ok"
        out(f"{file.path}: {state} ({', '.join(facts)})")
        for label, messages in (("error", file.errors), ("warning", file.warnings)):
            for message in messages:
                out(f"  {label}: {message}")
    if any(file.errors for file in files):
        raise typer.Exit(FAILED)

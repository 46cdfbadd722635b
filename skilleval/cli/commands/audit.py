"""Declare the flags of `audit`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Arms, Confirm, Full, Json, Sample, StopEarly
from skilleval.cli.running import run_and_print
from skilleval.inputs.flags import Flags


@command(Panel.DAILY, 1)
def audit(
    flags: Flags,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Folders of skills, or single skills.")
    ],
    arms: Arms = "bare,generic,skill",
    sample: Sample = None,
    stop_early: StopEarly = True,
    confirm: Confirm = False,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Which of these skills earn their place?

    It compares each on its own evals.

    Example: skilleval audit skills --model local --max-cost 10
    """
    run_and_print(
        "audit",
        as_json,
        lambda: api.audit(
            paths,
            flags.settings(),
            arms=arms,
            sample=sample,
            stop_early=stop_early,
            confirm=confirm,
        ),
        full,
    )

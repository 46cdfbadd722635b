"""Declare the flags of `compare`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Arms, Confirm, Full, Json, Sample, SkillPath, StopEarly, SuitePath
from skilleval.cli.running import run_and_print
from skilleval.inputs.flags import Flags


@command(Panel.DAILY, 2)
def compare(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    arms: Arms = "bare,generic,skill",
    sample: Sample = None,
    stop_early: StopEarly = False,
    confirm: Confirm = False,
    aa: Annotated[
        bool,
        typer.Option(
            "--aa",
            help="Run the baseline against itself, to show how large a difference chance alone"
            " makes.",
        ),
    ] = False,
    with_: Annotated[
        Path | None,
        typer.Option(
            "--with",
            metavar="PATH",
            help="Test it beside another skill, or among a folder of them.",
        ),
    ] = None,
    versus: Annotated[
        str | None,
        typer.Option(
            metavar="OTHER",
            help="Compare it with another candidate: a skill's path, a git ref or a run folder.",
        ),
    ] = None,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Does the skill help, where, and is it worth its cost?

    Example: skilleval compare skill.yaml suite.yaml --model local
    """
    run_and_print(
        "compare",
        as_json,
        lambda: api.compare(
            skill,
            suite,
            flags.settings(),
            arms=arms,
            sample=sample,
            stop_early=stop_early,
            confirm=confirm,
            aa=aa,
            with_=with_,
            versus=versus,
        ),
        full,
    )

"""Declare the flags of `ablate`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import (
    AGAINST,
    MAX_TRIALS,
    Confirm,
    Full,
    Json,
    Sample,
    SkillPath,
    SuitePath,
)
from skilleval.cli.running import run_and_print
from skilleval.inputs.flags import Flags


@command(Panel.DAILY, 8)
def ablate(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    sections: Annotated[
        str | None,
        typer.Option(help="Test only these sections, separated by commas. a+b drops two together."),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(
            help="The level of the Markdown headings that start a section. The default is 2."
        ),
    ] = None,
    files: Annotated[bool, typer.Option("--files", help="Also drop each reference file.")] = False,
    trim: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="Write a copy of the skill without the sections that can safely go.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="OLD", help=f"{AGAINST} Each change since then is tested alone."),
    ] = None,
    max_trials: Annotated[
        int | None,
        typer.Option(
            help=f"{MAX_TRIALS} For --trim, the default is 600, or as many as a "
            "large skill or suite needs."
        ),
    ] = None,
    sample: Sample = None,
    confirm: Confirm = False,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Drop each section in turn: which are needed, harmful or removable?

    With --against, it tests each of your changes alone instead. A suite that is too small for a
    conclusion is run only with --yes.

    Example: skilleval ablate skill.yaml suite.yaml --model local --trim short.yaml
    """
    run_and_print(
        "ablate",
        as_json,
        lambda: api.ablate(
            skill,
            suite,
            flags.settings(),
            sections=sections,
            depth=depth,
            files=files,
            trim=trim,
            against=against,
            sample=sample,
            confirm=confirm,
            max_trials=max_trials,
        ),
        full,
    )

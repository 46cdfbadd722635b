"""Declare the flags of `init`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.output import print_lines
from skilleval.cli.running import showing_progress
from skilleval.inputs.flags import Flags


@command(
    Panel.DAILY,
    6,
    listed=(
        "model",
        "api_base",
        "api_key_env",
        "reasoning_effort",
        "extra_body",
        "header",
        "max_cost",
        "ask_above",
        "yes",
        "cache_dir",
        "temperature",
        "seed",
        "out",
    ),
    helps={"out": "The file for the drafted cases, in place of the skill's evals."},
)
def init(
    flags: Flags,
    folder: Annotated[
        Path, typer.Argument(help="A skill to set up evals for, or else a folder for the starter.")
    ] = Path(),
    draft: Annotated[
        Path | None,
        typer.Option(
            metavar="SKILL", help="Draft a suite for this skill, as --out or NAME-suite.yaml."
        ),
    ] = None,
    cases: Annotated[int, typer.Option(help="How many cases to draft.")] = 40,
    extend: Annotated[
        bool, typer.Option("--extend", help="Add the drafts to the skill's evals/evals.json.")
    ] = False,
    sections: Annotated[
        str | None,
        typer.Option(help="Draft cases only for these sections, separated by commas."),
    ] = None,
    uncovered: Annotated[
        bool,
        typer.Option(
            "--uncovered",
            help="Draft cases for the sections that the last ablate or gate found untested.",
        ),
    ] = False,
    near_misses: Annotated[
        bool,
        typer.Option("--near-misses", help="Draft only requests that should not use the skill."),
    ] = False,
    from_transcripts: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Draft cases from this log of real use, or this folder of logs. It shows what "
            "it would send, and sends it only if you agree or give --yes.",
        ),
    ] = None,
) -> None:
    """Set up evals for your skill, or write a starter skill and suite.

    With --model, that model drafts the cases. Without it, they are left blank for you to fill in.

    Example: skilleval init path/to/skill --model local --cases 10
    """
    # The starter needs no settings, so a faulty skilleval.toml does not stand in its way.
    is_for_a_skill = draft or folder.is_file() or (folder / "SKILL.md").is_file()
    settings = flags.settings() if is_for_a_skill else None
    with showing_progress():
        result = api.init(
            folder,
            settings,
            draft=draft,
            cases=cases,
            extend=extend,
            sections=sections,
            uncovered=uncovered,
            near_misses=near_misses,
            from_transcripts=from_transcripts,
        )
    print_lines(api.pages("init").lines(result))

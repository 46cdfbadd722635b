"""Declare the flags of `check`, call it and print its result."""

from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import FAILED, INCOMPLETE, Panel, command
from skilleval.cli.options import Full, Json
from skilleval.cli.output import print_json, print_lines
from skilleval.cli.running import showing_progress
from skilleval.inputs.flags import Flags


@command(
    Panel.DAILY,
    5,
    listed=(
        "judge_model",
        "judge_api_base",
        "judge_api_key_env",
        "judge_reasoning_effort",
        "judge_extra_body",
        "judge_header",
        "api_base",
        "api_key_env",
        "max_cost",
        "ask_above",
        "yes",
        "offline",
        "cache_dir",
    ),
)
def check(
    flags: Flags,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Skills, suites, or folders of them.")
    ],
    rate: Annotated[
        bool,
        typer.Option("--rate", help="Have --judge-model rate each skill. It is only a hint."),
    ] = False,
    # This is the older name of --rate. In other commands, --rubric names a file.
    rubric: Annotated[bool, typer.Option("--rubric", hidden=True)] = False,
    prove: Annotated[
        bool,
        typer.Option(
            "--prove", help="Try each suite and its judge on answers whose grade is known."
        ),
    ] = False,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Validate skills and suites, with no model.

    With --judge-model, it also quotes instructions that conflict with a suite's system prompt.

    Example: skilleval check skill.yaml suite.yaml
    """
    with showing_progress():
        result = api.check(*paths, settings=flags, rate=rate, rubric=rubric, prove=prove)
    if as_json:
        print_json(result)
    else:
        print_lines(api.pages("check").lines(result, full))
    if any(file["errors"] for file in result["files"]):
        raise typer.Exit(FAILED)
    if result["proving"] and not result["proving"]["complete"]:
        raise typer.Exit(INCOMPLETE)

"""Declare the flags of `matrix`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import (
    Full,
    HeldOut,
    Json,
    MaxChars,
    NoRubric,
    PlanOnly,
    PoolSize,
    Rubric,
    Sample,
    SuccessAt,
    SuccessRatio,
)
from skilleval.cli.running import Result, print_estimate, run_and_print
from skilleval.inputs.flags import Flags


@command(Panel.MEASURE, 2)
def matrix(
    flags: Flags,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE | SKILL [SUITE]", help="A matrix file, or one skill."),
    ] = None,
    targets: Annotated[
        str | None, typer.Option(help="The models to try the skill on, separated by commas.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Sum up a table with the columns domain, target, extractor and delta. It "
            "calls no model.",
        ),
    ] = None,
    # This is the older name of --table. In `plan`, --from names a run.
    from_: Annotated[Path | None, typer.Option("--from", hidden=True)] = None,
    study: Annotated[
        Literal["transfer", "judge", "rubric"] | None,
        typer.Option(help="Give each skill to every target, test a judge, or find a rubric."),
    ] = None,
    extractor_api_key_env: Annotated[
        str | None,
        typer.Option(help="The variable with the extractor's key. An extractor may name its own."),
    ] = None,
    plan: PlanOnly = False,
    sample: Sample = None,
    rubric: Rubric = None,
    no_rubric: NoRubric = False,
    success_ratio: SuccessRatio = None,
    success_at: SuccessAt = 1.0,
    pool_size: PoolSize = 50,
    held_out: HeldOut = 0.5,
    max_chars: MaxChars = 3000,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """For which models does a skill work, and which model writes the best skills?

    Example: skilleval matrix skill.yaml suite.yaml --targets local,local:135m
    """

    def call() -> Result:
        return api.matrix(
            paths,
            flags.settings(),
            targets=targets,
            table=table,
            from_=from_,
            study=study,
            plan=plan,
            sample=sample,
            extractor_api_key_env=extractor_api_key_env,
            rubric=rubric or True,
            no_rubric=no_rubric,
            success_ratio=success_ratio,
            success_at=success_at,
            pool_size=pool_size,
            held_out=held_out,
            max_chars=max_chars,
        )

    if plan and not (table or from_):
        print_estimate(as_json, call)
    else:
        run_and_print("matrix", as_json, call, full)

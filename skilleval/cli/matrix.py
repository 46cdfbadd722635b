from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval.cli import extract
from skilleval.cli.options import Flags, Json, PlanOnly, Sample
from skilleval.core.errors import InputError


def matrix(
    flags: Flags,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE | SKILL [SUITE]", help="A matrix file, or one skill."),
    ] = None,
    targets: Annotated[
        str | None, typer.Option(help="With a skill: the models to try it on, by commas.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="TABLE", help="Sum up domain,target,extractor,delta. No model."
        ),
    ] = None,
    study: Annotated[
        Literal["transfer", "judge", "rubric"] | None,
        typer.Option(help="Give each skill to every target, test a judge, or find a rubric."),
    ] = None,
    extractor_api_key_env: Annotated[
        str | None, typer.Option(help="The variable with the key for extractors that name none.")
    ] = None,
    plan: PlanOnly = False,
    sample: Sample = None,
    rubric: extract.Rubric = None,
    no_rubric: extract.NoRubric = False,
    success_ratio: extract.SuccessRatio = None,
    success_at: extract.SuccessAt = 1.0,
    pool_size: extract.PoolSize = 50,
    held_out: extract.HeldOut = 0.5,
    max_chars: extract.MaxChars = 3000,
    as_json: Json = False,
) -> None:
    """For which models does a skill work, and which model writes the best skills?

    Example: skilleval matrix skill.yaml suite.yaml --targets local,local:135m
    """
    from skilleval.cli.running import open_lab, print_plan, run_study
    from skilleval.learning.extract import ExtractOptions
    from skilleval.learning.matrix import MatrixRun, layout_of
    from skilleval.studies.deltas import from_table

    settings = flags.settings()
    if table and (paths or targets or study):
        raise InputError("--from takes a table alone. Leave out the rest.")
    if table:
        run_study(lambda: from_table(table, settings), as_json)
    options = ExtractOptions(
        extractor_api_key_env=extractor_api_key_env,
        rubric=rubric,
        guided=not no_rubric,
        success_ratio=success_ratio,
        success_at=success_at,
        pool_size=pool_size,
        held_out=held_out,
        max_chars=max_chars,
    )
    layout = layout_of(paths or (), (targets or "").split(","))
    run = MatrixRun(layout, settings, open_lab, options, study, sample)
    if plan:
        print_plan(run.plan, as_json)
    else:
        run_study(run.run, as_json)

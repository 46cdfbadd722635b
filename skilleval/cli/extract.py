from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval.cli.options import Arms, Flags, Json

Rubric = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Guide the extractor by this text, not ours.")
]
NoRubric = Annotated[bool, typer.Option("--no-rubric", help="Give the extractor no guidance.")]
SuccessRatio = Annotated[
    float | None, typer.Option(help="The pool's share of successes. Else as they come.")
]
SuccessAt = Annotated[float, typer.Option(help="The least score that counts as a success.")]
PoolSize = Annotated[int, typer.Option(help="The most trajectories to learn from.")]
HeldOut = Annotated[float, typer.Option(help="The share of cases kept for the test.")]
MaxChars = Annotated[int, typer.Option(help="The longest skill, in characters.")]


def extract(
    flags: Flags,
    source: Annotated[
        Path, typer.Argument(metavar="SUITE|RUN", help="A suite to run bare, or a run folder.")
    ],
    extractor_model: Annotated[
        str | None, typer.Option(help="Writes the skill. A model, or claude-code or codex.")
    ] = None,
    extractor_api_base: Annotated[
        str | None, typer.Option(help="The extractor's server. Else --api-base.")
    ] = None,
    extractor_api_key_env: Annotated[
        str | None, typer.Option(help="The variable with the extractor's key.")
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder or a .yaml file. Else in the run folder."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a skill that is there.")] = False,
    case: Annotated[
        str | None, typer.Option(metavar="ID", help="Learn from one attempt; test a second try.")
    ] = None,
    from_arm: Annotated[
        str | None, typer.Option(help="The run's arm to learn from. Else its first.")
    ] = None,
    rubric: Rubric = None,
    no_rubric: NoRubric = False,
    success_ratio: SuccessRatio = None,
    success_at: SuccessAt = 1.0,
    pool_size: PoolSize = 50,
    held_out: HeldOut = 0.5,
    max_chars: MaxChars = 3000,
    arms: Arms = "bare,generic,skill",
    study: Annotated[
        Literal["mix", "guidance", "format"] | None,
        typer.Option(help="Compare five pool mixes, guided with unguided, or four formats."),
    ] = None,
    skill: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For --study format: rewrite this skill.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a skill from an agent's own trials, and test it on held-out cases.

    Example: skilleval extract suite.yaml --model local --extractor-model claude-code --to learnt
    """
    from skilleval.cli.running import open_lab, run_study
    from skilleval.learning.extract import ExtractOptions, extract
    from skilleval.learning.source import read_source

    options = ExtractOptions(
        extractor_model=extractor_model,
        extractor_api_base=extractor_api_base,
        extractor_api_key_env=extractor_api_key_env,
        to=to,
        force=force,
        rubric=rubric,
        guided=not no_rubric,
        success_ratio=success_ratio,
        success_at=success_at,
        pool_size=pool_size,
        held_out=held_out,
        max_chars=max_chars,
        case=case,
        arms=arms,
        study=study,
        skill=skill,
    )
    read = read_source(source, flags.settings(), from_arm)
    run_study(lambda: extract(open_lab(read.settings), read, options), as_json)

"""Declare the flags of `plan`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import AGAINST, MAX_TRIALS, Arms, Json, Sample, SkillPath, SuitePath
from skilleval.cli.output import print_json
from skilleval.cli.running import print_page, showing_progress
from skilleval.inputs.flags import Flags


@command(Panel.MEASURE, 1)
def plan(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    for_: Annotated[
        Literal["compare", "gate", "ablate", "trim"],
        typer.Option("--for", help="The command to plan. trim is `ablate --trim`."),
    ] = "compare",
    against: Annotated[
        str | None,
        typer.Option(
            metavar="OLD",
            help=f"{AGAINST} It goes with --for gate or ablate. Without it, a gate is planned for "
            "a small edit.",
        ),
    ] = None,
    max_trials: Annotated[
        int | None,
        typer.Option(help=f"{MAX_TRIALS} It goes with --for gate, ablate or trim."),
    ] = None,
    arms: Arms = "bare,generic,skill",
    sample: Sample = None,
    effect: Annotated[
        float,
        typer.Option(help="The gain that the suite should be able to detect. 0.1 is 10 points."),
    ] = 0.1,
    from_: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="RUN",
            help="Estimate the noise from this run. The default is your last run of the suite.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """What would a run cost, and what could it detect?

    It needs no call and no key.

    Example: skilleval plan skill.yaml suite.yaml --model anthropic/claude-haiku-4-5
    """
    with showing_progress():
        result = api.plan(
            skill,
            suite,
            flags.settings(),
            arms=arms,
            sample=sample,
            effect=effect,
            from_=from_,
            for_=for_,
            against=against,
            max_trials=max_trials,
        )
    if as_json:
        print_json(result)
    else:
        print_page("plan", result)

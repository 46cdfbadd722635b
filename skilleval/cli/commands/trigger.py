"""Declare the flags of `trigger`, call it and print its result."""

from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Confirm, Full, Json, Sample, SkillPath, SuitePath
from skilleval.cli.running import run_and_print
from skilleval.inputs.flags import Flags


@command(Panel.DAILY, 7)
def trigger(
    flags: Flags,
    skill: SkillPath,
    suite: SuitePath = None,
    description: Annotated[
        list[str] | None,
        typer.Option(help="Also test the skill with this description. Repeatable."),
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(help="Also test the skill under this name. Repeatable.")
    ] = None,
    top_k: Annotated[
        list[int] | None,
        typer.Option(
            help="Also test offering only the K skills that best match each case. Repeatable."
        ),
    ] = None,
    sample: Sample = None,
    confirm: Confirm = False,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Does the model load the skill when it should, and only then?

    Example: skilleval trigger skill.yaml suite.yaml --model local
    """
    run_and_print(
        "trigger",
        as_json,
        lambda: api.trigger(
            skill,
            suite,
            flags.settings(),
            description=description,
            name=name,
            top_k=top_k or (),
            sample=sample,
            confirm=confirm,
        ),
        full,
    )

"""Declare the flags of `trigger`, call it and print its result."""

from pathlib import Path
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
    improve: Annotated[
        bool,
        typer.Option(
            "--improve", help="Have a model propose descriptions, and test the best on other cases."
        ),
    ] = False,
    write: Annotated[
        bool,
        typer.Option(
            "--write", help="Put the new description into the skill, if it is shown to be better."
        ),
    ] = False,
    neighbours: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="With --improve, offer these skills beside it. The default is its repository's.",
        ),
    ] = None,
    proposer_model: Annotated[
        str | None,
        typer.Option(help="The model that proposes descriptions. The default is the tested one."),
    ] = None,
    proposer_api_base: Annotated[
        str | None, typer.Option(help="The proposer's server. The default is --api-base.")
    ] = None,
    proposer_api_key_env: Annotated[
        str | None, typer.Option(help="The variable with the proposer's key.")
    ] = None,
    proposer_reasoning_effort: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="How much the proposer thinks.")
    ] = None,
    proposer_extra_body: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="Fields to add to each request to the proposer."),
    ] = None,
    proposer_header: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HEADER", help="An HTTP header for the proposer's server. It can be repeated."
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
            improve=improve,
            write=write,
            neighbours=neighbours,
            proposer_model=proposer_model,
            proposer_api_base=proposer_api_base,
            proposer_api_key_env=proposer_api_key_env,
            proposer_reasoning_effort=proposer_reasoning_effort,
            proposer_extra_body=proposer_extra_body,
            proposer_header=proposer_header,
        ),
        full,
    )

"""Declare the flags of `gate`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import AGAINST, MAX_TRIALS, Confirm, Full, Json
from skilleval.cli.running import showing_progress
from skilleval.core.errors import Interrupted
from skilleval.inputs.flags import Flags


@command(Panel.DAILY, 3)
def gate(
    flags: Flags,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="SKILL [SUITE]...", help="Skills and then their suite, or folders of each."
        ),
    ],
    against: Annotated[str, typer.Option(metavar="OLD", help=AGAINST)],
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 when the gate is inconclusive.")
    ] = False,
    max_trials: Annotated[
        int | None,
        typer.Option(
            help=f"{MAX_TRIALS} Under 40 cases, the gate runs rounds until it "
            "can decide, and the default is 600."
        ),
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(
            help="Fail if a trial needs more than this on average: tokens=800, cost=+20% or "
            "latency=2. Repeatable."
        ),
    ] = None,
    floor: Annotated[
        list[str] | None,
        typer.Option(help="Fail if a metric is under this, as in score=0.8. Repeatable."),
    ] = None,
    recheck: Annotated[
        Literal["auto", "all", "critical"],
        typer.Option(
            help="The cases in which one confirmed regression fails the gate. auto means all "
            "in a suite of under 20, and otherwise the critical ones."
        ),
    ] = "auto",
    pack: Annotated[
        bool,
        typer.Option(
            "--pack", help="Gate a folder of skills as a whole, with all of them in one prompt."
        ),
    ] = False,
    trigger: Annotated[
        bool, typer.Option(help="Test triggering when a name or description changes.")
    ] = True,
    accept_suite: Annotated[
        bool,
        typer.Option(
            "--accept-suite", help="Use the change's own suite and settings, not the git ref's."
        ),
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write Markdown for a pull-request comment.")
    ] = None,
    confirm: Confirm = False,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Fail a change that makes a skill worse.

    Example: skilleval gate skill.yaml suite.yaml --against origin/main --model local
    """
    from skilleval.cli.ci import publish_gate

    try:
        with showing_progress():
            result = api.gate(
                paths,
                None,
                flags,
                against=against,
                strict=strict,
                limit=limit,
                floor=floor,
                recheck=recheck,
                pack=pack,
                trigger=trigger,
                accept_suite=accept_suite,
                junit=junit,
                markdown=markdown,
                confirm=confirm,
                max_trials=max_trials,
            )
    except Interrupted as interruption:
        publish_gate(interruption.result, as_json, full)
        raise
    raise typer.Exit(publish_gate(result, as_json, full))

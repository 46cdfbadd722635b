"""Declare the flags of `review`, call it and print its result."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import INCOMPLETE, Panel, command
from skilleval.cli.options import Json
from skilleval.cli.output import out, print_json, print_lines
from skilleval.cli.running import showing_progress
from skilleval.cli.terminal import Terminal
from skilleval.core.observer import current_observer
from skilleval.inputs.flags import Flags


@command(
    Panel.READ,
    3,
    listed=("model", "judge_model", "api_base", "repeats", "max_cost", "yes", "cache_dir"),
)
def review(
    flags: Flags,
    run: Annotated[
        Path,
        typer.Argument(
            metavar="RUN", help="A run folder, or `latest`. With --drafts, a skill or a suite."
        ),
    ],
    suite: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SUITE]", help="With --drafts, the suite, if it is not the skill's own evals."
        ),
    ] = None,
    sample: Annotated[int, typer.Option(metavar="N", help="How many items to grade.")] = 30,
    drafts: Annotated[
        bool, typer.Option("--drafts", help="Accept, edit or drop each case that is `drafted`.")
    ] = False,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="IDS", help="Accept these drafts, separated by commas."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="IDS", help="Remove these drafts, separated by commas."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Grade a blind sample to test the judge, or go through drafted cases.

    On a terminal it asks. Otherwise it writes review.csv in the run folder, for you to fill in.

    With --drafts and no terminal, it lists the drafts.

    With --drafts, --model tries them without the skill, and --judge-model tries their checks.

    Example: skilleval review reports/first
    """
    if drafts:
        with showing_progress():
            can_ask = current_observer().can_ask() and not as_json
            result = api.review(
                run,
                suite,
                sample=sample,
                drafts=True,
                accept=accept or (),
                drop=drop or (),
                settings=flags,
                terminal=Terminal() if can_ask else None,
            )
    else:
        is_interactive = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
        result = api.review(
            run,
            suite,
            sample=sample,
            ask=_ask if is_interactive else None,
            accept=accept or (),
            drop=drop or (),
            settings=flags,
        )
    if as_json:
        print_json(result)
    else:
        print_lines(api.pages("review").lines(result))
    if drafts and not result["complete"]:
        raise typer.Exit(INCOMPLETE)


def _ask(parts: Mapping[str, str], place: str) -> str:
    out(f"\n--- {place} ---")
    for label, text in parts.items():
        if text:
            out(f"{label}: {text}\n")
    while True:
        try:
            reply = input("Does the item hold? y, n, s to skip, q to stop: ").strip().lower()[:1]
        except EOFError:
            return "q"
        if reply in ("y", "n", "s", "q"):
            return reply

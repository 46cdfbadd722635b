"""Declare the flags of `review`, call it and print its result."""

import sys
from collections.abc import Mapping
from typing import Annotated

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import (
    Json,
    RunPath,
)
from skilleval.cli.output import out, print_json, print_lines


@command(Panel.READ, 3)
def review(
    run: RunPath,
    sample: Annotated[int, typer.Option(metavar="N", help="How many items to grade.")] = 30,
    as_json: Json = False,
) -> None:
    """Grade a blind sample yourself, and see how far the judge agrees.

    On a terminal it asks. Otherwise it writes review.csv in the run folder, for you to fill in.

    Example: skilleval review reports/first
    """
    is_interactive = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
    result = api.review(run, sample=sample, ask=_ask if is_interactive else None)
    if as_json:
        print_json(result)
    else:
        print_lines(api.pages("review").lines(result))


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

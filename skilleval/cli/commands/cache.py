"""Declare the flags of `cache`, call it and print its result."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval import api
from skilleval.cli.edge import Panel, command
from skilleval.cli.options import Json
from skilleval.cli.output import out, print_json
from skilleval.cli.running import showing_progress
from skilleval.inputs.flags import Flags


@command(Panel.SET_UP, 5)
def cache(
    action: Annotated[
        Literal["size", "prune", "export", "import"],
        typer.Argument(metavar="[ACTION]", help="size, prune, export or import."),
    ] = "size",
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="For export, a run and a file. For import, such a file or a run.",
        ),
    ] = None,
    older_than: Annotated[
        float | None,
        typer.Option(
            metavar="DAYS",
            help="Prune the entries that are at least so many days old. 0 prunes all.",
        ),
    ] = None,
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN", help="Keep the entries of this run when pruning. Repeatable."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let imported entries replace those that differ.")
    ] = False,
    cache_dir: Annotated[
        Path | None,
        typer.Option(help="The folder in which calls are cached. The default is your user cache."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the cache's size, prune it, or move a run's entries to another machine.

    Example: skilleval cache export latest calls.jsonl.gz
    """
    settings = Flags({"cache_dir": cache_dir} if cache_dir else {}).settings()
    with showing_progress():
        result = api.cache(
            action,
            paths or (),
            older_than=older_than,
            keep=keep or (),
            replace=replace,
            cache_dir=settings.cache_dir,
        )
    if as_json:
        print_json(result)
    else:
        out(api.pages("cache").line(result, action, paths))

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skilleval.cli.options import Flags, Json
from skilleval.cli.output import out, print_json, warn
from skilleval.core.errors import InputError
from skilleval.core.text import count

if TYPE_CHECKING:
    from skilleval.cache.store import Store

_TAKES = {"size": "no path", "prune": "no path", "export": "RUN FILE", "import": "FILE or RUN"}
_PATHS = {"size": 0, "prune": 0, "export": 2, "import": 1}


def cache(
    action: Annotated[
        Literal["size", "prune", "export", "import"],
        typer.Argument(metavar="[ACTION]", help="size, prune, export or import."),
    ] = "size",
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="export RUN FILE; import FILE, or a RUN's replies."
        ),
    ] = None,
    older_than: Annotated[
        float | None, typer.Option(min=0, metavar="DAYS", help="Prune what is this old. 0 is all.")
    ] = None,
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN", help="Prune nothing of this run. Repeatable."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let imported entries replace those that differ.")
    ] = False,
    cache_dir: Annotated[
        Path | None, typer.Option(help="Where calls are cached. Else your user cache.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the cache's size, prune it, or move a run's entries to another machine.

    Example: skilleval cache export reports/first first.jsonl.gz
    """
    from skilleval.cache.store import open_store

    if len(paths := paths or []) != _PATHS[action]:
        raise InputError(f"`cache {action}` takes {_TAKES[action]}.")
    if (action == "prune") != (older_than is not None) or (keep and action != "prune"):
        raise InputError("Prune like this: skilleval cache prune --older-than 30 [--keep RUN]")
    store = open_store(Flags({"cache_dir": cache_dir} if cache_dir else {}).settings().cache_dir)
    result, text = _carry_out(store, action, paths, older_than or 0, keep or [], replace)
    if as_json:
        print_json(result)
    else:
        out(text)


def _carry_out(
    store: "Store", action: str, paths: list[Path], days: float, keep: list[Path], replace: bool
) -> tuple[object, str]:
    from skilleval.cache import upkeep
    from skilleval.runs.folder import RunFolder

    if action == "size":
        found = upkeep.contents(store)
        held = ", ".join(f"{number:,} {kind}" for kind, number in found.entries.items())
        return found, f"{found.folder}: {found.bytes / 1e6:,.1f} MB, {held or 'empty'}."
    if action == "prune":
        moved = upkeep.prune(
            store, days, {key for run in keep for key in RunFolder.open(run).cache_keys()}
        )
        return moved, f"Removed {count(moved.entries, 'entry', 'entries')}."
    if action == "export":
        moved = upkeep.export(store, RunFolder.open(paths[0]).cache_keys(), paths[1])
        return moved, f"Wrote {count(moved.entries, 'entry', 'entries')} to {paths[1]}."
    entries = (
        RunFolder.open(paths[0]).replies()
        if paths[0].is_dir() or paths[0].name in RunFolder.FILES
        else upkeep.entries_in(paths[0])
    )
    moved = upkeep.take_in(store, entries, replace)
    if moved.differing and not replace:
        warn(f"{moved.differing:,} entries differ, and yours were kept. --replace takes theirs.")
    return moved, f"Imported {count(moved.entries, 'entry', 'entries')}."

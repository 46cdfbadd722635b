"""Show the cache's size, prune it, or move a run's entries to another machine."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec.structs import asdict

from skilleval.cache import exports, upkeep
from skilleval.cache.store import open_store
from skilleval.core.errors import InputError
from skilleval.core.observer import current_observer
from skilleval.core.options import check_choice, check_range
from skilleval.experiment.entry import entry
from skilleval.runs.folder import RunFolder, means_latest

Action = Literal["size", "prune", "export", "import"]

# Each action's number of paths, and what they are.
_PATHS = {
    "size": (0, "no path"),
    "prune": (0, "no path"),
    "export": (2, "RUN FILE"),
    "import": (1, "FILE or RUN"),
}


@entry
def cache(
    action: Action = "size",
    paths: Sequence[Path] = (),
    *,
    older_than: float | None = None,
    keep: Sequence[Path] = (),
    replace: bool = False,
    cache_dir: str | Path | None = None,
) -> dict[str, Any]:
    """Carry out one action on the cache, and return what it holds or how many entries moved."""
    check_choice("The action", action, get_args(Action))
    check_range("--older-than", older_than, 0)
    number, wanted = _PATHS[action]
    if len(paths) != number:
        raise InputError(f"`cache {action}` takes {wanted}.")
    if (action == "prune") != (older_than is not None) or (keep and action != "prune"):
        raise InputError(
            "Prune like this: `skilleval cache prune --older-than 30`. --keep spares a run."
        )
    store = open_store(cache_dir)
    if action == "size":
        return asdict(upkeep.contents(store))
    if action == "prune":
        kept = {key for run in keep for key in RunFolder.open(run).cache_keys()}
        return asdict(upkeep.prune(store, older_than or 0, kept))
    if action == "export":
        folder = RunFolder.open(paths[0])
        confirmation = folder.manifest().confirmation
        return asdict(exports.export(store, folder.cache_keys(), paths[1], confirmation))
    moved = exports.import_entries(store, _entries_in(paths[0]), replace)
    if moved.differing and not replace:
        current_observer().warn(
            f"{moved.differing:,} entries differ, and yours were kept. --replace takes theirs."
        )
    return asdict(moved)


def _entries_in(path: Path) -> Iterable[tuple[str, str]]:
    if path.is_dir() or path.name in RunFolder.FILES or means_latest(path):
        return RunFolder.open(path).replies()
    return exports.entries_in(path)

"""The settings and the cache of a gate, which the change under test must not choose."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skilleval.cache.store import cache_folder
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.invocation import current_invocation
from skilleval.core.model_spec import tested_spec
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.inputs.config import load_defaults, settings_from
from skilleval.inputs.flags import Flags
from skilleval.inputs.git import tracks_file
from skilleval.inputs.snapshot import Snapshot


def settings_at_ref(
    flags: Mapping[str, Any], snapshot: Snapshot, accept: bool
) -> tuple[Settings, list[Notice]]:
    """Lay the flags over the ref's skilleval.toml, and warn of what the change would set."""
    now = load_defaults(Path.cwd())
    try:
        before = {
            key: snapshot.current(value) if isinstance(value, Path) else value
            for key, value in load_defaults(snapshot.old(Path.cwd())).items()
        }
    except InputError as error:
        if accept:
            return settings_from(now, flags), []
        fix = "If this change mends them, give --accept-suite."
        message = f"The settings at {snapshot.ref} cannot be read: {snapshot.named(str(error))}"
        raise InputError(Problem(message, fix)) from None
    keys = [key for key in {**before, **now} if key not in flags]
    edited = listing([key.replace("_", "-") for key in keys if before.get(key) != now.get(key)])
    if not edited:
        return settings_from(before, flags), []
    if accept:
        warning = f"This change edits the settings ({edited}), and --accept-suite let them apply."
        return settings_from(now, flags), [Notice("settings_edited", warning)]
    warning = (
        f"This change edits the settings ({edited}), and the gate kept those of {snapshot.ref}. To "
        "use the new ones before they are merged, give them as flags, or give --accept-suite."
    )
    return settings_from(before, flags), [Notice("settings_edited", warning)]


def names_a_model_now(given: Settings | Flags) -> bool:
    """Tell whether the work tree's skilleval.toml would name a model."""
    return isinstance(given, Flags) and bool(tested_spec(given.settings()).name)


def model_not_merged(snapshot: Snapshot) -> str:
    """Explain why a gate has no model, though every other command finds one."""
    lines = [
        f"The settings at {snapshot.ref} name no model. Yours do, but the gate kept those of "
        f"{snapshot.ref}, so that a change cannot choose how it is tested.",
        f"Merge skilleval.toml into {snapshot.ref} first. Or give --accept-suite, which trusts "
        "this change's settings and its cases.",
    ]
    if typed := current_invocation():
        lines.append(f"  To trust them: {typed.with_flag('--accept-suite').line()}")
        if typed.withheld:
            lines.append(typed.reminder())
    return "\n".join(lines)


@contextmanager
def trusted_cache(settings: Settings) -> Iterator[tuple[Settings, list[Notice]]]:
    """Put another cache in place of one that git tracks, since a change can write replies there."""
    folder = cache_folder(settings.cache_dir)
    if not _is_tracked(folder):
        yield settings, []
        return
    warning = (
        f"git tracks the cache in {folder}, so a change could put replies there, and the gate did "
        "not use it. Take it out of git, and ignore it."
    )
    if not _is_tracked(cache_folder(None)):
        yield replace(settings, cache_dir=None), [Notice("tracked_cache", warning)]
        return
    with tempfile.TemporaryDirectory(prefix="skilleval-", ignore_cleanup_errors=True) as empty:
        yield replace(settings, cache_dir=empty), [Notice("tracked_cache", warning)]


def _is_tracked(folder: Path) -> bool:
    # SQLite also reads the journals beside the database.
    return tracks_file(folder, "cache.db")

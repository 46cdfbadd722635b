"""Measure the cache, and remove its old entries."""

import sqlite3
import time
from collections import Counter
from collections.abc import Collection
from contextlib import closing

from msgspec import Struct

from skilleval.cache.store import Store

# A key's prefix tells what kind of entry it is.
_KINDS = {
    "reply": "replies",
    "refused": "refusals",
    "ran": "tool results",
    "posted": "tool results",
    "seen": "environment steps",
    "reward": "environment steps",
}
_SECONDS_IN_A_DAY = 86400


class Contents(Struct, frozen=True):
    folder: str
    bytes: int
    entries: dict[str, int]


class Moved(Struct, frozen=True):
    """The number of entries that were removed, exported or imported."""

    entries: int
    # An import counts the entries for which the cache already held another value.
    differing: int = 0


def contents(store: Store) -> Contents:
    kinds: Counter[str] = Counter()
    with store.guard(), closing(_connect(store)) as db:
        for (stored_key,) in db.execute("SELECT key FROM Cache"):
            prefix, _, _ = _without_format(stored_key).partition(":")
            kinds[_KINDS.get(prefix, "notes")] += 1
    size = sum(path.stat().st_size for path in store.folder.glob("cache.db*"))
    return Contents(str(store.folder), size, dict(kinds.most_common()))


def prune(store: Store, days: float, kept: Collection[str]) -> Moved:
    """Remove the entries that were stored `days` ago or longer, except for the `kept` keys."""
    cutoff = time.time() - days * _SECONDS_IN_A_DAY
    with store.guard(), closing(_connect(store)) as db:
        old = db.execute("SELECT rowid, key FROM Cache WHERE store_time <= ?", [cutoff])
        rows = [(row,) for row, stored_key in old if _without_format(stored_key) not in kept]
        with db:
            db.executemany("DELETE FROM Cache WHERE rowid = ?", rows)
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Moved(len(rows))


def _without_format(stored_key: object) -> str:
    """Take off the number of the cache's format, which the store puts before every key."""
    _, _, key = str(stored_key).partition(":")
    return key


def _connect(store: Store) -> sqlite3.Connection:
    db = sqlite3.connect(store.folder / "cache.db", timeout=60)
    db.text_factory = lambda data: data.decode(errors="replace")
    return db

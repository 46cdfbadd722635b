"""The cache as a whole: its size, pruning, and entries to and from a file."""

import gzip
import json
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from skilleval.cache.store import CACHE_FORMAT, Store
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import replacing
from skilleval.core.text import encodable

EXPORT_FORMAT = 1
_HEAD = "skilleval_cache"
_KINDS = {
    "reply": "replies",
    "refused": "refusals",
    "ran": "tool results",
    "posted": "tool results",
}
_KINDS |= dict.fromkeys(("seen", "reward"), "environment steps")
# What this machine has tried is its own history, and no part of a run.
_LOCAL = ("tried:", "suite:", "noise:", "providers:")
_LONGEST_LINE = 100_000_000


@dataclass(frozen=True)
class Contents:
    folder: str
    bytes: int
    entries: dict[str, int]


@dataclass(frozen=True)
class Moved:
    entries: int
    # On import, those that the cache has otherwise.
    differing: int = 0


def contents(store: Store) -> Contents:
    with store.guard(), closing(_connect(store)) as db:
        keys = db.execute("SELECT key FROM Cache")
        kinds = Counter(_KINDS.get(f"{key}:".split(":")[1], "notes") for (key,) in keys)
    size = sum(path.stat().st_size for path in store.folder.glob("cache.db*"))
    return Contents(str(store.folder), size, dict(kinds.most_common()))


def prune(store: Store, days: float, kept: Collection[str]) -> Moved:
    """Removes what was stored that long ago or longer, but for the `kept` keys."""
    with store.guard(), closing(_connect(store)) as db:
        old = db.execute(
            "SELECT rowid, key FROM Cache WHERE store_time <= ?", [time.time() - days * 86400]
        )
        rows = [(row,) for row, key in old if str(key).partition(":")[2] not in kept]
        with db:
            db.executemany("DELETE FROM Cache WHERE rowid = ?", rows)
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return Moved(len(rows))


def _connect(store: Store) -> sqlite3.Connection:
    db = sqlite3.connect(store.folder / "cache.db", timeout=60)
    db.text_factory = lambda data: data.decode(errors="replace")
    return db


def export(store: Store, keys: Iterable[str], file: Path) -> Moved:
    if file.is_file() and file.stat().st_size:
        try:
            next(entries_in(file), None)
        except InputError:
            raise InputError(
                Problem("This would be overwritten.", "Name a new file.", str(file))
            ) from None
    written = missing = 0
    with replacing(file) as raw:
        out = gzip.GzipFile("", "wb", fileobj=raw, mtime=0) if file.suffix == ".gz" else raw
        out.write(json.dumps({_HEAD: EXPORT_FORMAT, "keys": CACHE_FORMAT}).encode() + b"\n")
        for key in (key for key in keys if not key.startswith(_LOCAL)):
            if (text := _readable(store, key)) is None:
                missing += 1
            else:
                out.write(f'{{"key":{json.dumps(key)},"value":{text}}}\n'.encode())
                written += 1
        if out is not raw:
            out.close()
        if missing:
            raise InputError(
                f"{missing:,} of the run's entries are not in {store.folder}, so nothing was "
                "written. Check --cache-dir, or run `cache import RUN` first."
            )
    return Moved(written)


def entries_in(file: Path) -> Iterator[tuple[str, str]]:
    """Keys with their JSON text, which is checked like any entry when it is used."""
    number, fix = 0, "Export it again."
    try:
        with _opened(file) as lines:
            for number, line in enumerate(iter(lambda: lines.readline(_LONGEST_LINE), ""), 1):
                row = json.loads(line) if line.strip() else None
                if number == 1 and row[_HEAD] > EXPORT_FORMAT:  # type: ignore[index]
                    raise InputError(
                        Problem("A later skilleval wrote this.", "Upgrade.", str(file))
                    )
                if number > 1 and row and not row["key"].startswith(_LOCAL):
                    text = json.dumps(row["value"], ensure_ascii=False, separators=(",", ":"))
                    yield encodable(row["key"]), encodable(text)
    except FileNotFoundError:
        raise InputError(Problem("No such file.", path=str(file))) from None
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ):
        message = "This line is damaged." if number > 1 else "This is no export of a cache."
        raise InputError(Problem(message, fix, str(file), max(number, 1))) from None
    if not number:
        raise InputError(Problem("This file is empty.", fix, str(file)))


def _opened(file: Path) -> IO[str]:
    with file.open("rb") as raw:
        start = raw.read(2)
    if start == b"\x1f\x8b":
        return gzip.open(file, "rt", encoding="utf-8-sig")
    return file.open(encoding="utf-16" if start in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")


def take_in(store: Store, entries: Iterable[tuple[str, str]], replace: bool) -> Moved:
    added = differing = 0
    for key, text in entries:
        if (own := _readable(store, key)) is not None and json.loads(own) == json.loads(text):
            continue
        differing += own is not None
        if own is None or replace:
            store.set_text(key, text)
            added += 1
    return Moved(added, differing=differing)


def _readable(store: Store, key: str) -> str | None:
    """A damaged row is as good as none."""
    with suppress(ValueError, TypeError, RecursionError):
        return json.dumps(json.loads(store.text(key) or ""), separators=(",", ":"))
    return None

"""A key-value store that holds JSON text and nothing else."""

import os
import re
import sqlite3
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import platformdirs

from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.core.errors import NoMoreCalls

T = TypeVar("T")

# This leads every key, so that entries of two formats can stand side by side.
CACHE_FORMAT = 1
# SQLite's errors hold these words when its file is damaged.
_DAMAGE = "malformed|not a database|no such|decode"


def default_folder() -> Path:
    return Path(os.environ.get("SKILLEVAL_HOME") or platformdirs.user_cache_dir("skilleval"))


class CacheFailed(NoMoreCalls):
    """The cache cannot be used. Calls in flight still finish, and their trials are saved."""


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """Storage that reads and writes only inline text.

    diskcache's own unpickles rows and trusts their file names, and CI restores others' caches.
    """

    def put(self, key: str) -> tuple[str, bool]:
        return key, True

    def get(self, key: Any, raw: bool) -> str | None:
        return key if raw and isinstance(key, str) else None

    def store(self, value: str, read: bool, key: Any = None) -> tuple[int, int, None, str]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: Any, value: Any, read: bool) -> str | None:
        inline = mode == diskcache.core.MODE_RAW and filename is None
        return value if inline and isinstance(value, str) else None

    def remove(self, file_path: Any) -> None:
        """Do nothing, since no row of ours has a file."""


class Entries(ABC):
    """Typed values over JSON text, wherever that is kept."""

    @abstractmethod
    def text(self, key: str) -> str | None: ...

    @abstractmethod
    def set_text(self, key: str, text: str) -> None: ...

    def get(self, key: str, kind: type[T]) -> T | None:
        """Return the entry, or None if it is absent or is not a well-formed `kind`."""
        try:
            text = self.text(key)
            return None if text is None else decode(text, kind)
        except Unreadable:
            return None

    def set(self, key: str, value: Any) -> None:
        self.set_text(key, encode(value).decode())


class Store(Entries):
    """The cache on disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # These keys were read or written since `take_used`, so that a run can list its entries.
        self._used: dict[str, None] = {}
        with self.guard():
            # The default policy would evict paid-for replies past 1 GiB without a word.
            self._cache = diskcache.Cache(
                str(folder), disk=_TextOnly, eviction_policy="none", cull_limit=0
            )
        # Closing moves SQLite's log into the database, so it must happen at exit at the latest.
        weakref.finalize(self, self._cache.close)

    def text(self, key: str) -> str | None:
        with self.guard():
            text: str | None = self._cache.get(f"{CACHE_FORMAT}:{key}", retry=True)
        if text is not None:
            self.note_use(key)
        return text

    def set_text(self, key: str, text: str) -> None:
        with self.guard():
            self._cache.set(f"{CACHE_FORMAT}:{key}", text, retry=True)
        self.note_use(key)

    def add_texts(self, entries: Sequence[tuple[str, str]]) -> list[bool]:
        """Store each text unless its key has one, and tell of each whether it was stored."""
        with self.guard(), self._cache.transact(retry=True):
            stored = [self._cache.add(f"{CACHE_FORMAT}:{key}", text) for key, text in entries]
        for key, _ in entries:
            self.note_use(key)
        return stored

    def note_use(self, key: str) -> None:
        self._used[key] = None

    def take_used(self) -> list[str]:
        """Return the keys that were used since the last call."""
        used = self._used
        self._used = {}
        return list(used)

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn a failure of the database or the disk into an error that says what to do."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            fix = "Check its permissions and the free space, or name another with --cache-dir."
            if "disk is full" in str(error):
                fix = (
                    "Free some space, or name another with --cache-dir. `skilleval cache import "
                    "latest` then adds the replies that only the run's folder had room for."
                )
            elif re.search(_DAMAGE, str(error)):
                fix = (
                    "It is damaged: move it away, or name another with --cache-dir. `skilleval "
                    "cache import latest` then restores the replies of the newest run, and any "
                    "other run's folder can stand for `latest`."
                )
            raise CacheFailed(
                f"The cache in {self.folder} cannot be used: {error}. {fix}"
            ) from error


def cache_folder(given: str | Path | None) -> Path:
    return Path(given or default_folder() / "calls").expanduser()


def open_store(folder: str | Path | None) -> Store:
    return Store(cache_folder(folder))

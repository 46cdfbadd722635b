"""A key-value store that holds JSON text and nothing else."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import platformdirs

from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.core.errors import RunStopped

T = TypeVar("T")

# Leads every key, so that entries of two formats can stand side by side.
CACHE_FORMAT = 1


def default_folder() -> Path:
    return Path(os.environ.get("SKILLEVAL_HOME") or platformdirs.user_cache_dir("skilleval"))


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles rows and trusts their file names, and CI restores caches from others."""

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
        """No row of ours has a file."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._guard():
            # The default policy would evict paid-for replies past 1 GiB without a word.
            self._cache = diskcache.Cache(str(folder), disk=_TextOnly, eviction_policy="none")

    def get(self, key: str, kind: type[T]) -> T | None:
        """The entry, or None where it is absent or is not a well-formed `kind`."""
        with self._guard():
            text = self._cache.get(f"{CACHE_FORMAT}:{key}", retry=True)
        try:
            return None if text is None else decode(text, kind)
        except Unreadable:
            return None

    def set(self, key: str, value: Any) -> None:
        with self._guard():
            self._cache.set(f"{CACHE_FORMAT}:{key}", encode(value).decode(), retry=True)

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise RunStopped(
                f"The cache in {self.folder} cannot be used: {error}. Check its permissions and "
                "the free space. If it is damaged, move it away or name another with --cache-dir."
            ) from error

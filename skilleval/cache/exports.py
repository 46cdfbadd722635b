"""Write cache entries to a file, and take them in from one."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

from skilleval.cache.store import CACHE_FORMAT, Store
from skilleval.cache.upkeep import Moved
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import replacing
from skilleval.core.text import encodable

EXPORT_FORMAT = 1
# An export's first line gives its format under this key.
_FORMAT_KEY = "skilleval_cache"
# What this machine has tried is its own history, and no part of a run.
_LOCAL_PREFIXES = ("tried:", "suite:", "noise:", "needed:", "usage:", "providers:")
# This entry counts a skill's runs on fresh seeds. An offline --confirm replays the last of them.
_CONFIRMATIONS_PREFIX = "confirmed:"
_LONGEST_LINE = 100_000_000
_GZIP_MARK = b"\x1f\x8b"
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
# Reading a file that is damaged, or is no export at all, can raise any of these.
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)
_EXPORT_AGAIN = "Export it again."


def export(store: Store, keys: Iterable[str], file: Path, confirmation: int) -> Moved:
    """Write a run's entries to a file, or write nothing if the cache lacks any of them.

    A cache that was refilled from a run folder has no count of confirmations, so the run's own
    number, `confirmation`, stands in for it.
    """
    _refuse_to_overwrite(file)
    written = 0
    missing = 0
    with replacing(file) as raw, _compressing(raw, file) as out:
        header = {_FORMAT_KEY: EXPORT_FORMAT, "keys": CACHE_FORMAT}
        out.write(json.dumps(header).encode() + b"\n")
        for key in keys:
            if key.startswith(_LOCAL_PREFIXES):
                continue
            text = _readable(store, key)
            if text is None and key.startswith(_CONFIRMATIONS_PREFIX):
                text = str(confirmation)
            if text is None:
                missing += 1
            else:
                out.write(f'{{"key":{json.dumps(key)},"value":{text}}}\n'.encode())
                written += 1
        if missing:
            raise InputError(
                f"{missing:,} of the run's entries are not in {store.folder}, so nothing was "
                "written. Check --cache-dir. Importing a run restores only the tested model's "
                "replies: to get the rest, such as a judge's, run the original command again."
            )
    return Moved(written)


def _refuse_to_overwrite(file: Path) -> None:
    """Raise an error if the file holds anything but an earlier export."""
    if not file.is_file() or not file.stat().st_size:
        return
    try:
        next(entries_in(file), None)
    except InputError:
        message = "This file is not an export, and would be overwritten."
        raise InputError(Problem(message, "Name a new file.", str(file))) from None


def _compressing(raw: IO[bytes], file: Path) -> AbstractContextManager[IO[bytes] | gzip.GzipFile]:
    if file.suffix == ".gz":
        # With no name and no time in it, the same entries always give the same bytes.
        return gzip.GzipFile("", "wb", fileobj=raw, mtime=0)
    return nullcontext(raw)


def entries_in(file: Path) -> Iterator[tuple[str, str]]:
    """Yield each key with its JSON text, which is checked like any entry when it is used."""
    number = 0
    try:
        with _opened(file) as lines:
            while line := lines.readline(_LONGEST_LINE):
                number += 1
                if number == 1:
                    _check_format(json.loads(line), file)
                elif entry := _entry_in(line):
                    yield entry
    except FileNotFoundError:
        raise InputError(Problem("No such file.", path=str(file))) from None
    except _DAMAGE:
        message = "This line is damaged." if number > 1 else "This is no export of a cache."
        raise InputError(Problem(message, _EXPORT_AGAIN, str(file), max(number, 1))) from None
    if number == 0:
        raise InputError(Problem("This file is empty.", _EXPORT_AGAIN, str(file)))


def _opened(file: Path) -> IO[str]:
    with file.open("rb") as raw:
        start = raw.read(2)
    if start == _GZIP_MARK:
        return gzip.open(file, "rt", encoding="utf-8-sig")
    return file.open(encoding="utf-16" if start in _UTF16_MARKS else "utf-8-sig")


def _check_format(header: Mapping[str, int], file: Path) -> None:
    if header[_FORMAT_KEY] > EXPORT_FORMAT:
        raise InputError(Problem("A later skilleval wrote this.", "Upgrade.", str(file)))


def _entry_in(line: str) -> tuple[str, str] | None:
    """Return a line's key and JSON text, unless it is blank or another machine's own history."""
    row = json.loads(line) if line.strip() else None
    if not row or row["key"].startswith(_LOCAL_PREFIXES):
        return None
    text = json.dumps(row["value"], ensure_ascii=False, separators=(",", ":"))
    return encodable(row["key"]), encodable(text)


def import_entries(store: Store, entries: Iterable[tuple[str, str]], replace: bool) -> Moved:
    """Add entries to the cache. One that it has otherwise is kept, unless `replace` is set."""
    added = 0
    differing = 0
    for key, text in entries:
        own = _readable(store, key)
        if own is not None:
            if json.loads(own) == json.loads(text):
                continue
            differing += 1
            if not replace:
                continue
        store.set_text(key, text)
        added += 1
    return Moved(added, differing)


def _readable(store: Store, key: str) -> str | None:
    """Return an entry as one line of JSON. A damaged entry counts as absent."""
    try:
        value = json.loads(store.text(key) or "")
        return json.dumps(value, separators=(",", ":"))
    except (ValueError, TypeError, RecursionError):
        return None

"""A folder as a mapping from names to text, so that it can be hashed, cached and sent.

A binary file's text is a NUL, which no text file has, and then base64. A name that ends in / is an
empty folder.
"""

import base64
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

Files = Mapping[str, str]
# None is a file that was removed.
Changes = Mapping[str, str | None]

MOST_FILES = 2000
MOST_BYTES = 20_000_000
_BINARY = "\0"
_LEFT_OUT = ("__pycache__", ".pytest_cache")
# These are too large to keep, so they stand as empty folders.
_BULKY = ("node_modules", ".venv")


class TooLarge(Exception):
    def __str__(self) -> str:
        return f"the files passed the limit of {MOST_FILES:,} files or {MOST_BYTES // 10**6} MB"


def pack(data: bytes) -> str:
    """Return the text that stands for a file's bytes."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    return _BINARY + base64.b64encode(data).decode()


def unpack(text: str) -> bytes:
    if is_binary(text):
        return base64.b64decode(text.removeprefix(_BINARY))
    return text.encode(errors="replace")


def is_binary(text: str) -> bool:
    return text.startswith(_BINARY)


def excerpt(text: str | None, most: int) -> str:
    """Show a file to a person or a model, in about `most` characters."""
    if text is None:
        return "(removed)"
    if is_binary(text):
        return f"(binary, {len(unpack(text)):,} bytes)"
    return cut(text, most)


def cut(text: str, most: int) -> str:
    """Shorten a text by keeping both ends, and say how much is gone."""
    if len(text) <= most:
        return text
    half = max(1, most // 2)
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters cut]\n{text[-half:]}"


def changed(files: Files, changes: Changes) -> dict[str, str]:
    """Return the files as they are after these changes."""
    return {name: text for name, text in {**files, **changes}.items() if text is not None}


def changes_between(before: Files, after: Files) -> dict[str, str | None]:
    names = sorted({*before, *after})
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def readable(changes: Changes) -> Changes:
    """Leave out git's own files, which would bury the rest."""
    return {name: text for name, text in changes.items() if ".git" not in name.split("/")}


def write_files(folder: Path, files: Files) -> None:
    """Write files into a folder, and skip any whose name leads out of it."""
    root = folder.resolve()
    for name, text in files.items():
        path = (root / name).resolve()
        if not path.is_relative_to(root):
            continue
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(unpack(text))
        if text.startswith("#!"):
            path.chmod(0o755)


def read_files(folder: Path) -> dict[str, str]:
    """Read a folder without its links, which untrusted code made and which may lead anywhere."""
    files: dict[str, str] = {}
    total_bytes = 0
    for parent, folders, names in os.walk(folder):
        if Path(parent).name in _BULKY:
            folders.clear()
            names.clear()
        if not folders and not names and Path(parent) != folder:
            files[_name(Path(parent), folder) + "/"] = ""
        folders[:] = [name for name in folders if name not in _LEFT_OUT]
        for name in names:
            path = Path(parent, name)
            with suppress(OSError):
                if path.is_symlink() or not path.is_file():
                    continue
                total_bytes += path.stat().st_size
                if total_bytes > MOST_BYTES:
                    raise TooLarge
                files[_name(path, folder)] = pack(path.read_bytes())
        if len(files) > MOST_FILES:
            raise TooLarge
    return dict(sorted(files.items()))


def _name(path: Path, folder: Path) -> str:
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")

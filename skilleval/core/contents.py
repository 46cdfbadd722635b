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
_LITTER = ("__pycache__", ".pytest_cache")
# Too large to keep. They stand as empty folders.
_BULKY = ("node_modules", ".venv")


class TooLarge(Exception):
    def __str__(self) -> str:
        return f"the files passed the limit of {MOST_FILES:,} files or {MOST_BYTES // 10**6} MB"


def pack(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    return _BINARY + base64.b64encode(data).decode()


def unpack(text: str) -> bytes:
    return base64.b64decode(text[1:]) if is_binary(text) else text.encode(errors="replace")


def is_binary(text: str) -> bool:
    return text.startswith(_BINARY)


def excerpt(text: str | None, most: int) -> str:
    """For a reader."""
    if text is None:
        return "(removed)"
    if is_binary(text):
        return f"(binary, {len(unpack(text)):,} bytes)"
    return cut(text, most)


def cut(text: str, most: int) -> str:
    """Keeps both ends, and says what is gone."""
    if len(text) <= most:
        return text
    half = max(1, most // 2)
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters cut]\n{text[-half:]}"


def changed(files: Files, changes: Changes) -> dict[str, str]:
    return {name: text for name, text in {**files, **changes}.items() if text is not None}


def changes_between(before: Files, after: Files) -> dict[str, str | None]:
    return {n: after.get(n) for n in sorted({*before, *after}) if before.get(n) != after.get(n)}


def readable(changes: Changes) -> Changes:
    """Less git's own files, which would bury the rest."""
    return {name: text for name, text in changes.items() if ".git" not in name.split("/")}


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
            continue
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(unpack(text))
            if text.startswith("#!"):
                path.chmod(0o755)


def read_files(folder: Path) -> dict[str, str]:
    """Links are left out: untrusted code made them, and they may lead anywhere."""
    files, room = dict[str, str](), MOST_BYTES
    for parent, folders, names in os.walk(folder):
        if Path(parent).name in _BULKY:
            folders.clear()
            names.clear()
        if not folders and not names and Path(parent) != folder:
            files[_name(Path(parent), folder) + "/"] = ""
        folders[:] = [name for name in folders if name not in _LITTER]
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if path.is_file() and not path.is_symlink():
                    if (room := room - path.stat().st_size) < 0:
                        raise TooLarge
                    files[_name(path, folder)] = pack(path.read_bytes())
        if len(files) > MOST_FILES:
            raise TooLarge
    return dict(sorted(files.items()))


def _name(path: Path, folder: Path) -> str:
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")

"""Read files within a limit, and write them so that a kill never leaves half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file, which takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A pipe or a device such as /dev/stdout must be written to, not replaced.
    is_device = path.exists() and not path.is_file()
    part = path if is_device else path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with part.open("wb") as file:
            yield file
        if not is_device:
            part.replace(path)
    except BaseException as error:
        if not is_device:
            part.unlink(missing_ok=True)
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def rewriting(path: Path) -> Iterator[BinaryIO]:
    """Do as `replacing` does, for a file that a user keeps, and that may not exist yet.

    A link is written through, and the file keeps its permissions.
    """
    target = real_path(path) if path.is_symlink() else path
    with replacing(target) as file:
        if target.is_file():
            shutil.copymode(target, file.name)
        yield file
        file.flush()
        if target.is_file():
            os.fsync(file.fileno())


def read_start(path: Path, most: int) -> bytes:
    """Return at most the first `most` bytes of a file."""
    with path.open("rb") as file:
        return file.read(most)


def real_path(path: Path) -> Path:
    """Do as `Path.resolve` does, which before Python 3.13 raises for a link to itself."""
    return Path(os.path.realpath(path))


def is_within(path: Path, folder: Path) -> bool:
    """Tell whether the path leads to something within the folder, even through links."""
    try:
        return path.exists() and path.resolve().is_relative_to(folder.resolve())
    except (OSError, ValueError):
        return False


def is_file(path: Path) -> bool:
    """Do as `Path.is_file` does, also where the name is too long to be a file's."""
    return os.path.isfile(path)  # noqa: PTH113


def is_litter(path: Path) -> bool:
    """Tell whether macOS or Emacs left this file beside another, whose name ends the same."""
    return path.name.startswith(("._", ".#"))

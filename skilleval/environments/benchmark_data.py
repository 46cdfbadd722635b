"""Find a benchmark's data in a local copy, or download it. None of it ships with skilleval."""

import http.client
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path
from urllib.request import urlopen

from msgspec import Struct

from skilleval.cache.store import default_folder
from skilleval.core.errors import InputError

# How many folders below the one that the user named are searched.
_DEEPEST = 4
_SECONDS_OF_SILENCE = 60
_BAD_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


class DataSource(Struct, frozen=True):
    # The benchmark's name, as its authors write it.
    title: str
    licence: str
    credit: str
    # The addresses of its zip or tar archives, which are all unpacked into one folder.
    archives: tuple[str, ...]
    # A glob pattern that matches inside the folder that holds the data.
    marker: str


def data_folder(source: DataSource, data: str | Path | None) -> Path:
    """Return the folder that holds the data: at or below `data`, or else in a download."""
    if data is None:
        return _find(source, _download(source))
    start = Path(data).expanduser()
    if not start.is_dir():
        what = "is a file" if start.exists() else "does not exist"
        raise InputError(
            f"--data {data} {what}. Name the unpacked folder of {source.title}'s data, which "
            f"holds {source.marker}."
        )
    return _find(source, start)


def _find(source: DataSource, start: Path) -> Path:
    level = [start]
    for _ in range(_DEEPEST + 1):
        found = [folder for folder in level if any(folder.glob(source.marker))]
        if len(found) > 1:
            raise InputError(
                f"{start} holds more than one copy of {source.title}'s data, such as {found[0]} "
                f"and {found[1]}. Name one with --data."
            )
        if found:
            return found[0].resolve()
        level = [child for folder in level for child in _subfolders(folder)]
    raise InputError(
        f"{start} does not hold {source.title}'s data. skilleval looked for {source.marker} in it, "
        f"and up to {_DEEPEST} folders below it. Name another folder with --data."
    )


def _subfolders(folder: Path) -> list[Path]:
    return sorted(child for child in folder.glob("[!.]*") if child.is_dir())


def _download(source: DataSource) -> Path:
    folder = default_folder().resolve() / f"{source.title.lower()}-download"
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # It is moved into place whole, so that an interrupted download leaves nothing.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        archive = Path(scratch, "archive")
        unpacked = Path(scratch, "unpacked")
        for address in source.archives:
            try:
                _fetch(address, archive)
                _unpack(archive, unpacked)
            except (OSError, http.client.HTTPException, *_BAD_ARCHIVE) as error:
                cause = str(error).partition("\n")[0].rstrip(":.")
                raise InputError(
                    f"{source.title}'s data could not be downloaded from {address}: {cause}. "
                    "Check your connection, or name a local copy with --data."
                ) from None
        if not folder.is_dir():
            unpacked.replace(folder)
    return folder


def _fetch(address: str, file: Path) -> None:
    with urlopen(address, timeout=_SECONDS_OF_SILENCE) as reply, file.open("wb") as copy:
        shutil.copyfileobj(reply, copy)


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack a zip or tar archive. Neither reader lets a member leave the folder."""
    if tarfile.is_tarfile(archive):
        if not hasattr(tarfile, "data_filter"):
            raise tarfile.TarError("it takes Python 3.11.4 or later to unpack it safely")
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
    else:
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)

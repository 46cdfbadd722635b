"""Find and read the files of a suite that a metric takes into the sandbox."""

from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.files import is_within
from skilleval.inputs.limits import MAX_BYTES


def suite_file(folder: Path, name: str) -> Path | None:
    """Return the file of this name in the suite's folder. Raise InputError if it is too large."""
    path = folder / name.replace("\0", "")
    if not is_within(path, folder) or not path.is_file():
        return None
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"The file '{name}' is over the limit of {MAX_BYTES // 10**6} MB.")
    return path


def required_file(folder: Path, name: str) -> Path:
    path = suite_file(folder, name)
    if path is None:
        raise InputError(f"There is no file '{name}' in the suite's folder.")
    return path

"""Find a project's run folders, wherever --out put them.

The index lies in the user's own folder, and not in the cache, because commands that only read a
run are never told a --cache-dir.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.cache.store import default_folder
from skilleval.core.files import write_whole
from skilleval.core.invocation import Invocation, current_invocation
from skilleval.core.values import digest
from skilleval.inputs.git import repository_of

INDEX_FORMAT = 1


class _Entry(Struct, frozen=True):
    format: int
    folder: str
    # The run was started in this folder, which belongs to this project.
    working_folder: str
    project: str
    # This started the run. It is None for a call from Python. It is kept out of the run's folder,
    # so that a folder from elsewhere cannot choose the commands that its report tells you to run.
    invocation: Invocation | None = None


def history_home() -> Path:
    """Return the folder that holds the index, and the history of each skill."""
    return default_folder() / "history"


def project_of(folder: Path) -> Path:
    """Return the top of a folder's git repository, or outside of one, the folder itself."""
    return repository_of(folder) or folder.resolve()


def add_to_index(folder: Path) -> None:
    """Note that a run of this project starts in `folder`. A run must not fail for want of that."""
    with suppress(OSError, *Unreadable):
        here = Path.cwd()
        project = str(project_of(here))
        entry = _Entry(
            INDEX_FORMAT, str(folder.resolve()), str(here), project, current_invocation()
        )
        write_whole(_file_for(folder), encode(entry))


def invocation_behind(folder: Path) -> Invocation | None:
    """Return the command that made a run, if it was typed on this machine and in this place."""
    try:
        entry = decode(_file_for(folder).read_bytes(), _Entry)
    except (OSError, *Unreadable):
        return None
    return entry.invocation if entry.format == INDEX_FORMAT else None


def _file_for(folder: Path) -> Path:
    return history_home() / "runs" / f"{digest(str(folder.resolve()))}.json"


def candidate_folders() -> dict[Path, Path]:
    """Map each folder that may hold a run of this project to the folder in which that was started.

    They are those of the index, and those that lie at the top of the project or in reports/, where
    they may come from an older release, or have moved with the project.
    """
    project = project_of(Path.cwd())
    folders = {}
    for home in (project, Path.cwd()):
        # A gate of several skills keeps their runs one level further down.
        for path in (*home.glob("*"), *home.glob("reports/*"), *home.glob("reports/*/*")):
            if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
                folders[path.resolve()] = home
    for entry in _entries():
        folder = Path(entry.folder)
        if Path(entry.project) == project or folder.is_relative_to(project / "reports"):
            folders[folder] = Path(entry.working_folder)
        else:
            folders.pop(folder, None)
    return folders


def _entries() -> Iterator[_Entry]:
    """Yield the entries of every project, and forget any folder that was deleted."""
    for file in (history_home() / "runs").glob("*.json"):
        with suppress(OSError, *Unreadable):
            entry = decode(file.read_bytes(), _Entry)
            if entry.format != INDEX_FORMAT:
                continue
            if Path(entry.folder).is_dir():
                yield entry
            else:
                file.unlink()

"""List the files under a folder, through links, as an agent would reach them."""

from collections.abc import Callable
from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.inputs.limits import MAX_LINKED


def walk(folder: Path, skip: Callable[[Path], bool]) -> list[Path]:
    """Return the files in order, by their paths under `folder`. `skip` leaves out a folder."""
    files = []
    linked = 0
    # Each folder waits with the real paths of those above it, and the first link on the way to it.
    waiting: list[tuple[Path, tuple[Path, ...], Path | None]] = [
        (folder, (folder.resolve(),), None)
    ]
    while waiting:
        parent, above, link = waiting.pop()
        entries = _entries(parent)
        if link:
            linked += len(entries)
        if linked > MAX_LINKED:
            message = f"Links lead to more than the limit of {MAX_LINKED:,} files."
            raise InputError(Problem(message, "Link to a smaller folder.", str(link)))
        for path in entries:
            if path.is_file():
                files.append(path)
            elif path.is_dir() and not skip(path):
                if not path.is_symlink():
                    waiting.append((path, (*above, above[-1] / path.name), link))
                elif not _leads_back(path, above):
                    waiting.append((path, (*above, path.resolve()), link or path))
    return sorted(files)


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except (FileNotFoundError, PermissionError):
        return []


def _leads_back(link: Path, above: tuple[Path, ...]) -> bool:
    target = link.resolve()
    return any(folder.is_relative_to(target) for folder in above)

"""Keep libraries from importing the modules that a change adds.

A suite's environment may import from the working folder, so that folder is on the import path. Many
libraries try to import optional packages, and would run a file of such a name, like brotli.py.
"""

import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from skilleval.core.neighbours import leaving_no_folders
from skilleval.inputs.snapshot import Snapshot

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = Path(traceback.__file__).parent


@contextmanager
def hiding_added_modules(snapshot: Snapshot) -> Iterator[None]:
    """Hide them within the block. After it, the suites' folders are off the import path."""
    guard = _Guard(snapshot)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), guard)
    try:
        with leaving_no_folders():
            yield
    finally:
        sys.meta_path.remove(guard)


class _Guard:
    """A finder of modules that finds none, and ends the search for those that it hides."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        found = PathFinder.find_spec(name, path)
        if found is None or found.origin is None or _is_in_a_library(found.origin):
            return
        if self._is_added(Path(found.origin)) and _is_asked_for_by_a_library():
            message = f"No module named '{name}' at {self._snapshot.ref}"
            raise ModuleNotFoundError(message, name=name)

    def _is_added(self, file: Path) -> bool:
        return not self._snapshot.old(file).exists()


def _is_in_a_library(file: str) -> bool:
    """Python and its libraries may lie within the repository too."""
    path = Path(file)
    return path.is_relative_to(_STANDARD_LIBRARY) or not _LIBRARY_FOLDERS.isdisjoint(path.parts)


def _is_asked_for_by_a_library() -> bool:
    """Tell whether this import is a library's, and neither a suite's own nor our loading of one."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = str(frame.f_globals.get("__name__"))
        package = module.partition(".")[0]
        if module == __name__ or package == "importlib":
            continue
        return package != "skilleval" and _is_in_a_library(frame.f_code.co_filename)
    return False

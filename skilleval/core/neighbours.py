"""Let users' code import the modules beside it, though another suite has some of the same names."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

# This is sys.path before any suite's folder or code has added to it.
PATH_WITHOUT_SUITES = tuple(map(str, sys.path))

# The folders that we have put on sys.path, with the latest first.
_folders: list[str] = []
# The modules that made way for another folder's, by their folder and their name.
_put_aside: dict[tuple[str, str], ModuleType] = {}
# These are the entries that each folder's own code has added to sys.path.
_added: dict[str, list[str]] = defaultdict(list)
_changing = threading.Lock()


def look_in(folder: Path) -> None:
    """Make imports prefer a resolved folder to other suites'. Call it before running its code."""
    here = str(folder)
    with _changing:
        if _folders and _folders[0] == here and here in sys.path:
            return
        if _folders:
            _take_away_additions(_folders[0])
        _put_namesakes_aside(folder)
        _bring_back(here)
        _put_first(here)
        sys.path[:0] = _added[here]


@contextmanager
def running_code_of(folder: Path) -> Iterator[None]:
    """Look in the folder, and keep for it alone whatever its code adds to sys.path."""
    look_in(folder)
    before = set(sys.path)
    try:
        yield
    finally:
        # An installed library may add its own folders as it is imported.
        new = [each for each in sys.path if each not in before and not _is_installed(each)]
        _added[str(folder)] += new


@contextmanager
def leaving_no_folders() -> Iterator[None]:
    """Take off sys.path, after the block, whatever suites and their code put there within it."""
    before = set(sys.path)
    try:
        yield
    finally:
        sys.path[:] = [each for each in sys.path if each in before or _is_installed(each)]


def _is_installed(entry: str) -> bool:
    return Path(entry).is_relative_to(sys.prefix)


def _take_away_additions(folder: str) -> None:
    """Take a folder's own entries off sys.path, and forget the modules that came from them."""
    entries = _added[folder]
    if not entries:
        return
    sys.path[:] = [each for each in sys.path if each not in entries]
    homes = {os.path.realpath(each) for each in entries}
    top_names = {name for name in sys.modules if "." not in name}
    # The suites' own files stay, since `_put_namesakes_aside` deals with those.
    homes -= set(_folders)
    names = {name for name in top_names if _comes_from(sys.modules[name], homes)}
    for imported in list(sys.modules):
        if imported.partition(".")[0] in names:
            _put_aside[folder, imported] = sys.modules.pop(imported)


def _comes_from(module: ModuleType, homes: set[str]) -> bool:
    has_a_place = hasattr(module, "__path__") or getattr(module, "__file__", None)
    return bool(has_a_place) and os.path.realpath(_home_of(module)) in homes


def _put_namesakes_aside(folder: Path) -> None:
    """Forget the modules of other suites that have the name of one in this folder."""
    names = {path.stem for path in folder.glob("*") if path.suffix in ("", ".py")}
    for name in names:
        home = _home_of(sys.modules.get(name))
        if home not in _folders or home == str(folder):
            continue
        for imported in list(sys.modules):
            if imported.partition(".")[0] == name:
                _put_aside[home, imported] = sys.modules.pop(imported)


def _bring_back(folder: str) -> None:
    for home, name in list(_put_aside):
        if home == folder:
            sys.modules[name] = _put_aside.pop((home, name))


def _put_first(folder: str) -> None:
    others = [each for each in sys.path if each not in _folders]
    if folder in _folders:
        _folders.remove(folder)
    _folders.insert(0, folder)
    # The suites' folders come last, so that they shadow nothing of ours.
    sys.path[:] = others + [each for each in _folders if each not in others]


def _home_of(module: ModuleType | None) -> str:
    """Return the folder in which a module's file, or a package's folder, lies."""
    package_folders = list(getattr(module, "__path__", ()))
    if package_folders:
        return str(Path(package_folders[0]).parent)
    return str(Path(getattr(module, "__file__", None) or "").parent)

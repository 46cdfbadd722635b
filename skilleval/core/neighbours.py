"""Let users' code import the modules beside it, though another suite has some of the same names."""

import sys
import threading
from pathlib import Path
from types import ModuleType

# The folders that we have put on sys.path, with the latest first.
_folders: list[str] = []
# The modules that made way for another folder's, by their folder and their name.
_put_aside: dict[tuple[str, str], ModuleType] = {}
_changing = threading.Lock()


def look_in(folder: Path) -> None:
    """Make imports prefer a resolved folder to other suites'. Call it before running its code."""
    here = str(folder)
    with _changing:
        if _folders and _folders[0] == here:
            return
        _put_namesakes_aside(folder)
        _bring_back(here)
        _put_first(here)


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

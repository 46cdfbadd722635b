"""Let users' code import the modules beside it, though another suite has some of the same names."""

import sys
import threading
from pathlib import Path
from types import ModuleType

_folders: list[str] = []
_put_aside: dict[tuple[str, str], ModuleType] = {}
_changing = threading.Lock()


def look_in(folder: Path) -> None:
    """Call it before running code from this folder, which must be resolved."""
    with _changing:
        if _folders[:1] == [here := str(folder)]:
            return
        for name in {path.stem for path in folder.glob("*") if path.suffix in ("", ".py")}:
            there = _home_of(sys.modules.get(name))
            if there in _folders and there != here:
                for each in [n for n in sys.modules if n.partition(".")[0] == name]:
                    _put_aside[there, each] = sys.modules.pop(each)
        for _, name in [key for key in _put_aside if key[0] == here]:
            sys.modules[name] = _put_aside.pop((here, name))
        rest = [each for each in sys.path if each not in _folders]
        _folders[:] = [here, *(each for each in _folders if each != here)]
        # Last, so that they shadow nothing of ours.
        sys.path[:] = [*rest, *(each for each in _folders if each not in rest)]


def _home_of(module: ModuleType | None) -> str:
    places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None) or ""]
    return str(Path(places[0]).parent)

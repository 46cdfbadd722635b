"""Say what an action on the cache did."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skilleval.core.text import count


def line(result: Mapping[str, Any], action: str, paths: Sequence[Path]) -> str:
    if action == "size":
        held = ", ".join(f"{number:,} {kind}" for kind, number in result["entries"].items())
        return f"{result['folder']}: {result['bytes'] / 1e6:,.1f} MB, {held or 'empty'}."
    entries = count(result["entries"], "entry", "entries")
    if action == "prune":
        return f"Removed {entries}."
    if action == "export":
        return f"Wrote {entries} to {paths[1]}."
    return f"Imported {entries}."

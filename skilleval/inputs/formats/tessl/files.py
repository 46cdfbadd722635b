"""The files that make a folder one of Tessl's scenarios."""

from pathlib import Path

from skilleval.inputs.formats.packages import json_object_in

TASK = "task.md"
# The second name is an older one.
CRITERIA = ("criteria.json", "rubric.json")


def criteria_file(folder: Path) -> Path | None:
    current, older = (folder / name for name in CRITERIA)
    if current.is_file():
        return current
    return older if "checklist" in json_object_in(older) else None

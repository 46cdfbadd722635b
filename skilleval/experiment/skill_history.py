"""Store what each finished comparison measured, so that it outlives the run's folder.

A skill is known by the full path of its file. Each of its runs is one file of two lines: an
`Entry`, which is quick to read, and then the `Measurement`.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from skilleval.analysis.history import Point
from skilleval.analysis.measurement import Measurement
from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.core.files import write_whole
from skilleval.core.records import replace
from skilleval.core.values import digest
from skilleval.inputs.discover import near_cwd
from skilleval.runs.folder import RunFolder
from skilleval.runs.index import history_home

HISTORY_FORMAT = 1
# A skill's older runs are forgotten.
MOST_RUNS = 200


class Entry(Struct, frozen=True):
    format: int
    skill: str
    skill_path: str
    suite: str
    suite_path: str
    model: str
    point: Point
    # Runs with the same hash here gave the same answers and grades, as a rerun from the cache does.
    results: str
    # These tell where the newest run with these results was saved, and when that run started.
    folder: str
    folder_started: float

    @property
    def series(self) -> tuple[str, str]:
        """Return what the runs of one skill must share to be compared."""
        return self.suite_path, self.model

    def run(self) -> str | None:
        """Return the run's folder, unless that was deleted, or replaced by a later run."""
        path = Path(self.folder)
        heading = RunFolder(path).heading()
        if heading is None or heading.started != self.folder_started:
            return None
        return str(near_cwd(path))


def entries_of(skill_path: Path) -> list[Entry]:
    """Return a skill's runs, oldest first. A file that cannot be read is passed over."""
    found = _entries_in(_folder_of(str(skill_path.resolve())))
    return sorted(found, key=lambda entry: entry.point.started)


def recorded_skills() -> Iterator[Entry]:
    """Yield the newest run of each skill that has a history, in any project."""
    for folder in sorted((history_home() / "skills").glob("*")):
        if entry := next(_entries_in(folder), None):
            yield entry


def measurement_of(entry: Entry) -> Measurement | None:
    """Return what a run measured, or None if its file is damaged."""
    with suppress(OSError, *Unreadable), _file_of(entry).open("rb") as file:
        file.readline()
        return decode(file.readline(), Measurement)
    return None


def save(entry: Entry, measurement: Measurement) -> None:
    file = _file_of(entry)
    write_whole(file, encode(entry) + b"\n" + encode(measurement) + b"\n")
    for old in sorted(file.parent.glob("*.jsonl"))[:-MOST_RUNS]:
        old.unlink(missing_ok=True)


def in_place_of(entry: Entry, earlier: Entry) -> Entry:
    """Give a run the date, and so the file, of an earlier one with the same results."""
    return replace(entry, point=replace(entry.point, started=earlier.point.started))


def _folder_of(skill_path: str) -> Path:
    return history_home() / "skills" / digest(skill_path)[:32]


def _file_of(entry: Entry) -> Path:
    return _folder_of(entry.skill_path) / f"{entry.point.started:018.6f}.jsonl"


def _entries_in(folder: Path) -> Iterator[Entry]:
    """Yield the entries in a skill's folder, newest first."""
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        with suppress(OSError, *Unreadable), path.open("rb") as file:
            entry = decode(file.readline(), Entry)
            if entry.format == HISTORY_FORMAT:
                yield entry

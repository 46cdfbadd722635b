"""A run folder: a manifest, one row a trial, transcripts by hash, and the report."""

import hashlib
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

from msgspec import Struct

from skilleval.cache.codec import Unreadable, decode, encode
from skilleval.core.calls import ToolCall
from skilleval.core.errors import InputError, Problem
from skilleval.core.files import write_whole
from skilleval.core.invocation import plain_command
from skilleval.core.manifest import RUN_FORMAT, Manifest, Question
from skilleval.core.records import replace
from skilleval.core.trials import Evidence, Trial
from skilleval.inputs.discover import near_cwd
from skilleval.runs.claims import claim
from skilleval.runs.index import add_to_index, candidate_folders

T = TypeVar("T")

# This word stands for the newest run of the project.
LATEST = "latest"
_MANIFEST = "manifest.json"
_TRIALS = "trials.jsonl"
_REPORT = "report.json"
_TRANSCRIPTS = "transcripts"
_STAGES = "stages"
_KEYS = "cache-keys.txt"
_PACK = f"{_TRANSCRIPTS}/all.jsonl"
_DAMAGED = "Run the command again: the cache restores it at no cost."


class _Stamp(Struct, frozen=True):
    format: int
    skilleval: str


class _Named(Struct, frozen=True):
    name: str
    path: str


class Heading(Struct, frozen=True):
    """The few fields of a manifest by which runs are listed. They are quick to read."""

    started: float
    question: Question
    skill: _Named | None
    suite: _Named


class RunFolder:
    # Naming one of these names its folder.
    FILES = (_MANIFEST, _TRIALS, _REPORT)

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open: dict[str, BinaryIO] = {}

    @classmethod
    def create(cls, out: str | Path | None, label: str) -> Self:
        """Start an empty run at `out`, in place of any earlier one, or else in reports/."""
        if out is not None:
            if Path(out).suffix in (".html", ".md", ".xml", ".csv") and not Path(out).is_dir():
                writing = plain_command("report", LATEST).with_flag("--out", out).line()
                fix = f"Leave it out. After the run, `{writing}` writes such a file."
                raise InputError(Problem("--out names the run's folder.", fix, str(out)))
            folder = cls(Path(out))
            if folder.path.exists() and not folder.path.is_dir():
                raise InputError(Problem("--out must be a folder.", path=str(out)))
            claim(folder.path)
            folder._clear()
            folder.path.mkdir(parents=True, exist_ok=True)
            if not folder._is_a_stage():
                add_to_index(folder.path)
            return folder
        path = new_folder_in_reports(label)
        add_to_index(path)
        return cls(path)

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open the run that a user named, by its folder, by one of its files, or as `latest`."""
        path = with_latest(path)
        folder = cls(path.parent if path.name in cls.FILES else path)
        if not (folder.path / _MANIFEST).is_file():
            inside = sorted(folder.path.glob(f"*/{_MANIFEST}"))
            fix = "`skilleval runs` lists those in reports/ and elsewhere."
            if inside:
                fix = f"Did you mean {inside[-1].parent}?"
            raise InputError(Problem("This is not a run folder.", fix, str(path)))
        return folder

    def _is_a_stage(self) -> bool:
        parent = self.path.parent
        return parent.name == _STAGES and (parent.parent / _MANIFEST).is_file()

    def heading(self) -> Heading | None:
        """Return when the run started and what it asked, or None if its manifest is damaged."""
        try:
            return self._read(_MANIFEST, Heading)
        except InputError:
            return None

    def started(self) -> float:
        """Return when the run started, or for a damaged one, when its folder last changed."""
        heading = self.heading()
        return heading.started if heading else self.path.stat().st_mtime

    def _clear(self) -> None:
        names = (_REPORT, _TRIALS, _KEYS, _TRANSCRIPTS, _STAGES, _MANIFEST)
        if taken := [self.path / name for name in names if (self.path / name).exists()]:
            try:
                self._read(_MANIFEST, _Stamp)
            except InputError:
                message = "A run would overwrite this, and it is not from an earlier run."
                raise InputError(Problem(message, "Name another --out.", str(taken[0]))) from None
        # The report goes first and the manifest stays, so a kill here leaves no stale verdict.
        for name in (_REPORT, _TRIALS, _KEYS):
            (self.path / name).unlink(missing_ok=True)
        for name in (_TRANSCRIPTS, _STAGES):
            shutil.rmtree(self.path / name, ignore_errors=True)

    def stage(self, name: str) -> Path:
        """Return the folder in which a stage of the same command keeps its own run."""
        return self.path / _STAGES / name

    def write_manifest(self, manifest: Manifest) -> None:
        write_whole(self.path / _MANIFEST, encode(manifest, pretty=True))

    def write_report(self, result: Mapping[str, Any]) -> None:
        try:
            write_whole(self.path / _REPORT, encode(result, pretty=True))
        except OSError:
            # A run that a full disk stopped must still get to say so.
            if result["complete"]:
                raise

    def add_evidence(self, evidence: Evidence) -> tuple[str, int]:
        """Append a transcript, and return its hash and offset. A file for each would be slow."""
        data = encode(evidence)
        return hashlib.sha256(data).hexdigest(), self._append(_PACK, data + b"\n")

    def add_trials(self, trials: Iterable[Trial]) -> None:
        self._append(_TRIALS, b"".join(encode(trial) + b"\n" for trial in trials))

    def _append(self, name: str, data: bytes) -> int:
        if name not in self._open:
            (self.path / name).parent.mkdir(exist_ok=True)
            self._open[name] = (self.path / name).open("ab")
        file = self._open[name]
        start = file.tell()
        file.write(data)
        file.flush()
        return start

    def close(self) -> None:
        while self._open:
            with suppress(OSError):
                self._open.popitem()[1].close()

    def add_keys(self, keys: Iterable[str]) -> None:
        with (self.path / _KEYS).open("ab") as file:
            file.writelines(f"{key}\n".encode() for key in keys)

    def with_stages(self) -> list["RunFolder"]:
        """Return this run, and all the stages within it."""
        folders = [self]
        for path in sorted(self.path.glob(f"{_STAGES}/*/{_MANIFEST}")):
            folders += RunFolder(path.parent).with_stages()
        return folders

    def cache_keys(self) -> list[str]:
        """Return the key of every cache entry that the command used, the judge's included."""
        found = dict[str, None]()
        for folder in self.with_stages():
            if (listed := folder.path / _KEYS).is_file():
                found |= dict.fromkeys(listed.read_text("utf-8", "replace").split())
            found |= dict.fromkeys(key for trial in folder.trials() for key in trial.keys)
        return list(found)

    def replies(self) -> Iterator[tuple[str, str]]:
        """Yield the tested model's replies with their keys, as the cache had them."""
        for folder in self.with_stages():
            # In these arms, a step may hold a mended call in place of the model's own.
            mended = {arm.name for arm in folder.manifest().arms if arm.harness == "repair"}
            for trial in folder.trials():
                if trial.arm not in mended and (evidence := folder.evidence(trial)):
                    yield from _as_cached(evidence)

    def manifest(self) -> Manifest:
        if (stamp := self._read(_MANIFEST, _Stamp)).format > RUN_FORMAT:
            message = f"This run is in format {stamp.format}, from skilleval {stamp.skilleval}."
            raise InputError(Problem(message, "Upgrade skilleval.", str(self.path)))
        return self._read(_MANIFEST, Manifest)

    def report(self, kind: type[T]) -> T | None:
        return self._read(_REPORT, kind) if (self.path / _REPORT).exists() else None

    @property
    def trials_file(self) -> Path:
        return self.path / _TRIALS

    def trials(self) -> Iterator[Trial]:
        path = self.trials_file
        if not path.exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield decode(line, Trial)
                except Unreadable as error:
                    # A last line with no end is where a kill struck.
                    if line.endswith(b"\n"):
                        message = f"This row is damaged: {error}."
                        raise InputError(Problem(message, _DAMAGED, str(path), number)) from None

    def evidence(self, trial: Trial) -> Evidence | None:
        # The name comes from a file, and must not lead out of the folder.
        name = trial.transcript or ""
        if not re.fullmatch("[0-9a-f]{64}", name):
            return None
        if trial.offset is None:
            return self._read(f"{_TRANSCRIPTS}/{name[:2]}/{name}.json", Evidence)
        with suppress(OSError, OverflowError, *Unreadable), (self.path / _PACK).open("rb") as file:
            file.seek(trial.offset)
            data = file.readline().rstrip()
            if hashlib.sha256(data).hexdigest() == name:
                return decode(data, Evidence)
        raise InputError(
            Problem("This file is missing or damaged.", _DAMAGED, str(self.path / _PACK))
        )

    def _read(self, name: str, kind: type[T]) -> T:
        try:
            return decode((self.path / name).read_bytes(), kind)
        except (OSError, *Unreadable) as error:
            message = f"This file is missing or damaged: {error}."
            raise InputError(Problem(message, _DAMAGED, str(self.path / name))) from None


def new_folder_in_reports(label: str) -> Path:
    """Make and claim an empty folder in reports/, named for the time and the label."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{slug(label)}"
    Path("reports").mkdir(exist_ok=True)
    for n in count(1):
        path = Path("reports", name if n == 1 else f"{name}-{n}")
        try:
            path.mkdir()
            break
        except FileExistsError:
            continue
    claim(path)
    return path


def project_runs(started_in: Path | None = None) -> list[RunFolder]:
    """Return the runs of this project, newest first, with the killed and the damaged ones."""
    folders = [
        RunFolder(near_cwd(path))
        for path, working_folder in sorted(candidate_folders().items())
        if started_in in (None, working_folder)
    ]
    return sorted(filter(_holds_a_run, folders), key=RunFolder.started, reverse=True)


def _holds_a_run(folder: RunFolder) -> bool:
    """Tell a run from what other tools leave in reports/, which may have files of these names."""
    try:
        has_lock = (folder.path / ".lock").exists()
        has_trials = (folder.path / _TRIALS).exists() and (folder.path / _MANIFEST).exists()
        has_files = any((folder.path / name).exists() for name in RunFolder.FILES)
    except OSError:
        return False
    return has_trials or (has_lock and has_files) or folder.heading() is not None


def means_latest(path: Path) -> bool:
    """Tell whether a path starts with the word `latest`, and no file or folder has that name."""
    return path.parts[:1] == (LATEST,) and not Path(LATEST).exists()


def with_latest(path: Path, skipped_commands: Collection[str] = ()) -> Path:
    """Put the newest run's folder in place of `latest`, also in `latest/stages/NAME`."""
    if not means_latest(path):
        return path
    for folder in project_runs():
        heading = folder.heading()
        if heading is None or heading.question.command not in skipped_commands:
            return folder.path.joinpath(*path.parts[1:])
    raise InputError(
        "`latest` stands for the newest run of this project, and there is none yet. Run "
        "`skilleval compare` first, or name a run's folder."
    )


def _as_cached(evidence: Evidence) -> Iterator[tuple[str, str]]:
    for step in evidence.transcript.steps:
        reply = step.reply
        if reply.key.startswith("reply:"):
            calls = tuple(ToolCall("call", call.name, call.arguments) for call in reply.tool_calls)
            stored = replace(reply, key="", cached=False, tool_calls=calls)
            yield reply.key, encode(stored).decode()


def slug(label: str) -> str:
    """Return a name that any file system accepts."""
    return re.sub(r"[^\w-]+", "-", label)[:40].strip("-") or "run"

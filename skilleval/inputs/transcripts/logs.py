"""Find the logs at a path, read each in its own format, and note what was passed over."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from skilleval.core.errors import InputError, Problem
from skilleval.core.files import read_start, real_path
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import MAX_LOG_BYTES, MAX_LOG_FOLDER_BYTES, MAX_LOG_FOLDER_FILES
from skilleval.inputs.transcripts import chat, claude_code, codex
from skilleval.inputs.transcripts.conversation import Conversation
from skilleval.inputs.transcripts.lines import rows_of

# The first of these that claims any record of a file reads that file.
_FORMATS = (claude_code, codex, chat)
_SUFFIXES = (".jsonl", ".ndjson")
# These are the kinds of things that are passed over, in words for one and for several.
PASSED_OVER = {
    "link": ("link that leads out of the folder", "links that lead out of the folder"),
    "other_file": ("file that is not named *.jsonl", "files that are not named *.jsonl"),
    "unreadable": ("file or folder that cannot be read", "files or folders that cannot be read"),
    "too_large": (
        f"log over the limit of {MAX_LOG_BYTES // 10**6} MB",
        f"logs over the limit of {MAX_LOG_BYTES // 10**6} MB",
    ),
    "too_old": (
        f"older log, beyond the newest {MAX_LOG_FOLDER_BYTES // 10**9} GB",
        f"older logs, beyond the newest {MAX_LOG_FOLDER_BYTES // 10**9} GB",
    ),
    "no_messages": ("file with no message from a user", "files with no message from a user"),
    "no_request": ("chat with no message from a user", "chats with no message from a user"),
    "subagent": ("log of a subagent", "logs of subagents"),
    "broken_line": ("line that is cut off or not JSON", "lines that are cut off or not JSON"),
}


@dataclass
class Logs:
    # Those of the newest file come first.
    conversations: list[Conversation] = field(default_factory=list)
    # This counts the files that were read, by the name of their format.
    formats: Counter[str] = field(default_factory=Counter)
    # For each key of PASSED_OVER, these are the files or lines.
    passed_over: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[Problem] = field(default_factory=list)


def read_logs(path: Path) -> Logs:
    """Read one log, or all those under a folder. Nothing outside `path` is opened."""
    logs = Logs()
    if path.is_dir():
        files = _files_under(path, logs)
    elif path.is_file():
        files = [path]
    else:
        message = "This is not a file or a folder." if path.exists() else "No such file or folder."
        fix = "Give --from-transcripts a log, or a folder of logs."
        raise InputError(Problem(message, fix, str(path)))
    room = MAX_LOG_FOLDER_BYTES
    for file in files:
        try:
            size = file.stat().st_size
            if size > MAX_LOG_BYTES:
                logs.passed_over["too_large"].append(str(file))
                continue
            room -= size
            if room < 0:
                logs.passed_over["too_old"].append(str(file))
            else:
                _read_log(file, read_start(file, size), logs)
        except (OSError, InputError):
            logs.passed_over["unreadable"].append(str(file))
    return logs


def _files_under(folder: Path, logs: Logs) -> list[Path]:
    """Return the logs, newest first. No link is followed, so none can lead elsewhere."""
    real_folder = real_path(folder)
    by_age: list[tuple[float, Path]] = []
    seen = 0

    def note_unreadable(error: OSError) -> None:
        logs.passed_over["unreadable"].append(str(error.filename))

    for parent, folders, files in os.walk(folder, onerror=note_unreadable):
        folders.sort()
        seen += len(folders) + len(files)
        if seen > MAX_LOG_FOLDER_FILES:
            message = f"This folder has more than the limit of {MAX_LOG_FOLDER_FILES:,} files."
            raise InputError(Problem(message, "Name one project's logs.", str(folder)))
        for name in folders + sorted(files):
            path = Path(parent, name)
            try:
                if path.is_symlink():
                    # What a link inside the folder leads to is read under its own name.
                    if not real_path(path).is_relative_to(real_folder):
                        logs.passed_over["link"].append(str(path))
                elif path.is_file() and path.suffix.lower() in _SUFFIXES:
                    by_age.append((-path.stat().st_mtime, path))
                elif not path.is_dir():
                    logs.passed_over["other_file"].append(str(path))
            except OSError as error:
                note_unreadable(error)
    return [path for _, path in sorted(by_age)]


def _read_log(file: Path, data: bytes, logs: Logs) -> None:
    rows, broken = rows_of(data, Findings(file, warnings=logs.warnings))
    claimants = (each for each in _FORMATS if any(each.claims(record) for _, record in rows))
    log_format = next(claimants, None)
    if log_format is None:
        logs.passed_over["no_messages"].append(str(file))
        return
    if broken:
        logs.passed_over["broken_line"] += [f"{file}:{line}" for line in broken]
    conversations: list[Conversation] = log_format.read(file, rows)
    if any(conversation.is_subagent for conversation in conversations):
        logs.passed_over["subagent"].append(str(file))
    elif with_turns := [conversation for conversation in conversations if conversation.turns]:
        logs.conversations += with_turns
        logs.formats[log_format.NAME] += 1
        for _ in range(len(conversations) - len(with_turns)):
            logs.passed_over["no_request"].append(str(file))
    else:
        logs.passed_over["no_messages"].append(str(file))

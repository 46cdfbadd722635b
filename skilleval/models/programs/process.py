"""Run a program to its end or its time limit, and leave none of its processes behind."""

import asyncio
import os
import secrets
import signal
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_MOST_OUTPUT = 50_000_000
# Descendants inherit it, so it finds those that left the process group and lost their parent.
_MARK = "SKILLEVAL_TRIAL"


@dataclass(frozen=True)
class Ended:
    code: int
    out: str
    err: str
    # This names the limit that ended it, if one did.
    stopped: str | None


async def run_program(
    words: Sequence[str], stdin: str, folder: Path, environment: Mapping[str, str], seconds: float
) -> Ended:
    mark = secrets.token_hex(8)
    deadline = time.monotonic() + seconds
    # These are nameless files and not pipes, which a child in the background would hold open.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        process = await asyncio.create_subprocess_exec(
            *words,
            cwd=folder,
            env={**environment, "PWD": str(folder), _MARK: mark},
            stdin=given,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            stopped = await _watch(process, (out, err), deadline, seconds)
        finally:
            _end_tree(process.pid, process.returncode is None, mark)
        await process.wait()
        return Ended(process.returncode or 0, _text_in(out), _text_in(err), stopped)


async def _watch(
    process: asyncio.subprocess.Process,
    outputs: Sequence[IO[bytes]],
    deadline: float,
    seconds: float,
) -> str | None:
    """Wait for the process to end, or return the limit that it has passed."""
    while process.returncode is None:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 0.1)
        if any(os.fstat(file.fileno()).st_size > _MOST_OUTPUT for file in outputs):
            return f"its output passed {_MOST_OUTPUT // 10**6} MB"
        if process.returncode is None and time.monotonic() > deadline:
            return f"it timed out after {seconds:g} s; --timeout allows more"
    return None


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_OUTPUT).decode(errors="replace").replace("\r\n", "\n")


def _end_tree(pid: int, alive: bool, mark: str) -> None:
    import psutil

    tree = []
    if alive:
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            tree = [root, *root.children(recursive=True)]
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    for each in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if each in tree or each.environ().get(_MARK) == mark:
                each.kill()

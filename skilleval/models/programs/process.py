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

_MOST_OUTPUT = 50_000_000
# Descendants inherit it, so it finds those that left the process group and lost their parent.
_MARK = "SKILLEVAL_TRIAL"


@dataclass(frozen=True)
class Ended:
    code: int
    out: str
    err: str
    # The limit that ended it, in words.
    stopped: str | None


async def run_program(
    words: Sequence[str], stdin: str, folder: Path, environment: Mapping[str, str], seconds: float
) -> Ended:
    mark, stopped, deadline = secrets.token_hex(8), None, time.monotonic() + seconds
    # Nameless files, not pipes, which a child in the background would hold open.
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
            while process.returncode is None and stopped is None:
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), 0.1)
                if max(os.fstat(file.fileno()).st_size for file in (out, err)) > _MOST_OUTPUT:
                    stopped = f"its output passed {_MOST_OUTPUT // 10**6} MB"
                elif process.returncode is None and time.monotonic() > deadline:
                    stopped = f"it timed out after {seconds:g} s; --timeout allows more"
        finally:
            _end_tree(process.pid, process.returncode is None, mark)
        await process.wait()
        texts = []
        for file in (out, err):
            file.seek(0)
            texts.append(file.read(_MOST_OUTPUT).decode(errors="replace").replace("\r\n", "\n"))
    return Ended(process.returncode or 0, texts[0], texts[1], stopped)


def _end_tree(pid: int, alive: bool, mark: str) -> None:
    import psutil

    tree = []
    with suppress(psutil.Error):
        tree += [root := psutil.Process(pid), *root.children(recursive=True)] if alive else []
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    for each in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if each in tree or each.environ().get(_MARK) == mark:
                each.kill()

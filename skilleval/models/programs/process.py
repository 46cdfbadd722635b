"""Run a program to its end or its time limit, and leave none of its processes behind."""

import asyncio
import os
import secrets
import signal
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from msgspec import Struct

_MOST_OUTPUT = 50_000_000
_TOO_MUCH_OUTPUT = f"its output passed {_MOST_OUTPUT // 10**6} MB"
_SECONDS_TO_CLOSE = 2
# Descendants inherit it, so it finds those that left the process group and lost their parent.
_MARK = "SKILLEVAL_TRIAL"


class Ended(Struct, frozen=True):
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
            return _TOO_MUCH_OUTPUT
        if process.returncode is None and time.monotonic() > deadline:
            return timed_out(seconds)
    return None


def timed_out(seconds: float) -> str:
    return f"it timed out after {seconds:g} s; --timeout allows more"


class OpenProgram(asyncio.SubprocessProtocol):
    """A program that keeps running between messages. The first message starts it."""

    def __init__(self, words: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self._words = words
        self._folder = folder
        self._mark = secrets.token_hex(8)
        self._environment = {**environment, "PWD": str(folder), _MARK: self._mark}
        self._process: asyncio.SubprocessTransport | None = None
        # It wrote these since the last wait ended.
        self._out = bytearray()
        self._err = bytearray()
        # `next_line` has taken so many bytes.
        self._taken = 0
        self._changed = asyncio.Event()
        self._closed = asyncio.Event()

    async def send(self, text: str) -> None:
        if self._process is None:
            self._process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self,
                *self._words,
                cwd=self._folder,
                env=self._environment,
                start_new_session=True,
            )
        stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        if not stdin.is_closing():
            stdin.write(text.encode(errors="replace"))

    async def wait_for(self, is_done: Callable[[str], bool], seconds: float) -> Ended:
        """Wait until `is_done` accepts some new lines, the program ends or it passes a limit."""
        assert self._process is not None
        try:
            async with asyncio.timeout(seconds):
                stopped = await self._watch(self._process, is_done)
        except TimeoutError:
            stopped = timed_out(seconds)
        code = self._process.get_returncode()
        if code is not None:
            # This waits for its last words.
            await self.end()
        ended = Ended(code or 0, _decoded(self._out), _decoded(self._err), stopped)
        self._out.clear()
        self._err.clear()
        return ended

    async def next_line(self) -> str | None:
        """Take the next line that it writes. There is none once it has ended, or said too much."""
        assert self._process is not None
        while b"\n" not in self._out:
            if self._closed.is_set() or self._has_said_too_much():
                return None
            if self._process.get_returncode() is not None:
                # This waits for its last words.
                await self.end()
                self._closed.set()
                continue
            self._changed.clear()
            await self._changed.wait()
        end = self._out.index(b"\n") + 1
        line = _decoded(self._out[:end])
        del self._out[:end]
        self._taken += end
        return line

    async def ending(self) -> Ended:
        """End it, and return what it wrote that `next_line` has not taken."""
        await self.end()
        code = self._process and self._process.get_returncode()
        stopped = _TOO_MUCH_OUTPUT if self._has_said_too_much() else None
        return Ended(code or 0, _decoded(self._out), _decoded(self._err), stopped)

    def _has_said_too_much(self) -> bool:
        return max(self._taken + len(self._out), len(self._err)) > _MOST_OUTPUT

    async def _watch(
        self, process: asyncio.SubprocessTransport, is_done: Callable[[str], bool]
    ) -> str | None:
        seen = 0
        while process.get_returncode() is None:
            if self._has_said_too_much():
                return _TOO_MUCH_OUTPUT
            whole_lines = self._out.rfind(b"\n") + 1
            if is_done(_decoded(self._out[seen:whole_lines])):
                break
            seen = whole_lines
            self._changed.clear()
            await self._changed.wait()
        return None

    async def end(self) -> None:
        process = self._process
        if process is None or process.is_closing():
            return
        _end_tree(process.get_pid(), process.get_returncode() is None, self._mark)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), _SECONDS_TO_CLOSE)
        finally:
            process.close()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        output = self._out if fd == 1 else self._err
        if not self._has_said_too_much():
            output += data
        self._changed.set()

    def process_exited(self) -> None:
        self._changed.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return _decoded(file.read(_MOST_OUTPUT))


def _decoded(output: bytes | bytearray) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n")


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

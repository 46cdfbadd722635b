"""Run untrusted code with no network, no keys, none of the user's files, and limits."""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from skilleval.core.contents import NotKept, changes_between, read_files, write_files
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.records import replace
from skilleval.tools.isolation import SCRATCH_BYTES, confining_words, git_variables
from skilleval.tools.sandbox_records import Ran, SandboxCommand

MEMORY = 1 << 30
OUTPUT = 100_000
_CHUNK_BYTES = 65536

# This sets the limits from inside, and then becomes the command. Not every system has every limit.
_LAUNCH = f"""
import os, sys
limits = dict(AS={MEMORY}, CPU=int(sys.argv.pop(1)), FSIZE={SCRATCH_BYTES}, CORE=0)
if os.getpid() < 10:  # In a namespace of its own, where only its processes count.
    limits["NPROC"] = 64
for name, most in limits.items():
    try:
        import resource
        resource.setrlimit(getattr(resource, "RLIMIT_" + name), (most, most))
    except (ImportError, OSError, ValueError):
        pass
# The files were written anew, and git takes them for edited until it has looked at them.
if os.path.isfile(".git/index"):
    os.system("git update-index -q --refresh </dev/null >/dev/null 2>&1")
os.execvp(sys.executable if sys.argv[1] == "python" else sys.argv[1],
          [sys.executable if sys.argv[1] == "python" else sys.argv[1], *sys.argv[2:]])
"""
_FIX = (
    "On Linux, install bubblewrap (apt install bubblewrap); Ubuntu 24.04 also needs an AppArmor "
    "profile for it. --no-sandbox runs the code with your rights instead."
)


class Sandbox:
    def __init__(self, enabled: bool, hidden: Sequence[Path]) -> None:
        """`hidden` folders stay unseen even where they lie within a system folder."""
        self.enabled = enabled
        self.hidden = list(hidden)
        self._checked = False
        # With this, a time limit measures the code, and not a queue for the processor.
        self._slots = asyncio.Semaphore(os.cpu_count() or 1)

    async def check(self) -> None:
        """Raise InputError unless a sandbox starts. Its program may be there, and be forbidden."""
        if sys.platform == "win32":
            raise InputError(
                "This run executes code, which skilleval cannot do on Windows. Use WSL."
            )
        if self._checked or not self.enabled:
            return
        try:
            ran = await self._run(SandboxCommand(("python", "-c", "pass"), {}))
        except RunStopped as error:
            ran = Ran(1, "", str(error))
        if ran.code:
            raise InputError(f"This run executes code, and no sandbox starts: {ran.fault}. {_FIX}")
        self._checked = True

    async def run(self, command: SandboxCommand) -> Ran:
        async with self._slots:
            ran = await self._run(command)
        if self.enabled and ran.code and ran.err.startswith("bwrap: "):
            # Code can print that too, so only a second start tells whose fault it was.
            self._checked = False
            await self.check()
        return ran

    async def _run(self, command: SandboxCommand) -> Ran:
        with tempfile.TemporaryDirectory(prefix="skilleval-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            write_files(folder, command.files)
            try:
                before = _kept(folder, command)
            except NotKept as error:
                return Ran(1, "", "", str(error))
            process = await self._start(command, folder)
            ran = await _finish(process, command.stdin, command.seconds)
            try:
                after = _kept(folder, command)
            except NotKept as error:
                return replace(ran, code=1, stopped=str(error))
            return replace(ran, changes=changes_between(before, after))

    async def run_in(self, command: SandboxCommand, folder: Path) -> Ran:
        """Run a command in a folder that is already there, and leave its changes in it."""
        return await _finish(await self._start(command, folder), command.stdin, command.seconds)

    def command_line(self, command: SandboxCommand, folder: Path) -> list[str]:
        """Return the words that start a command in a folder, confined and with its limits."""
        words = []
        if self.enabled:
            words += confining_words(folder, command.writable, command.readable, self.hidden)
        words += [sys.executable, "-I", "-S", "-c", _LAUNCH, str(command.seconds), *command.words]
        return words

    async def _start(self, command: SandboxCommand, folder: Path) -> asyncio.subprocess.Process:
        words = self.command_line(command, folder)
        try:
            return await asyncio.create_subprocess_exec(
                *words,
                cwd=folder,
                env=command_variables() | git_variables(self.enabled),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise RunStopped(f"{error.filename} does not start ({error.strerror})") from None


def _kept(folder: Path, command: SandboxCommand) -> dict[str, str]:
    if not command.writable:
        return {}
    return read_files(folder, command.files, whole=command.whole)


def command_variables() -> dict[str, str]:
    """Return all of a command's environment variables. None of the user's is passed on."""
    beside_python = str(Path(sys.executable).parent)
    return {
        "PATH": os.pathsep.join([beside_python, "/usr/local/bin:/usr/bin:/bin"]),
        "HOME": ".",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }


async def _finish(process: asyncio.subprocess.Process, stdin: str, seconds: int) -> Ran:
    """Feed a process its input, and collect its output until it ends or passes a limit."""
    assert process.stdin is not None
    process.stdin.write(stdin.encode(errors="replace"))
    process.stdin.close()
    out = bytearray()
    err = bytearray()
    stopped = None
    limit: Literal["time", "output"] | None = None
    try:
        async with asyncio.timeout(seconds):
            await asyncio.gather(
                _collect(process, process.stdout, out), _collect(process, process.stderr, err)
            )
            await process.wait()
        if len(out) > OUTPUT or len(err) > OUTPUT:
            stopped = f"its output passed the limit of {OUTPUT:,} bytes"
            limit = "output"
    except TimeoutError:
        stopped = f"it ran past the limit of {seconds} s"
        limit = "time"
    finally:
        _kill(process)
    code = 1 if stopped else (process.returncode or 0)
    return Ran(
        code, out.decode(errors="replace"), err.decode(errors="replace"), stopped, limit=limit
    )


async def _collect(
    process: asyncio.subprocess.Process, stream: asyncio.StreamReader | None, kept: bytearray
) -> None:
    """Keep a stream's bytes up to one past the limit, and kill the process if it gets there."""
    assert stream is not None
    while chunk := await stream.read(_CHUNK_BYTES):
        kept += chunk[: OUTPUT + 1 - len(kept)]
        if len(kept) > OUTPUT:
            _kill(process)


def _kill(process: asyncio.subprocess.Process) -> None:
    """End a process, and those that it started."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()

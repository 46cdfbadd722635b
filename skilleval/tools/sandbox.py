"""Run untrusted code with no network, no keys, none of the user's files, and limits."""

import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from skilleval.core.contents import Changes, TooLarge, changes_between, read_files, write_files
from skilleval.core.errors import InputError, RunStopped
from skilleval.core.text import shorten

SECONDS = 10
MEMORY = 1 << 30
OUTPUT = 100_000
# Cached results hold these words, so they cannot change.
_TIME_LIMIT_REACHED = "it ran past the limit of "
_SCRATCH = str(64 << 20)
_SYSTEM = ("/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_USR = ("bin", "lib", "lib64", "share", "local/bin", "local/lib")

# Sets the limits from inside, then becomes the command. Not every system has every limit.
_LAUNCH = f"""
import os, sys
limits = dict(AS={MEMORY}, CPU=int(sys.argv.pop(1)), FSIZE={_SCRATCH}, CORE=0)
if os.getpid() < 10:  # In a namespace of its own, where only its processes count.
    limits["NPROC"] = 64
for name, most in limits.items():
    try:
        import resource
        resource.setrlimit(getattr(resource, "RLIMIT_" + name), (most, most))
    except (ImportError, OSError, ValueError):
        pass
os.execvp(sys.executable if sys.argv[1] == "python" else sys.argv[1],
          [sys.executable if sys.argv[1] == "python" else sys.argv[1], *sys.argv[2:]])
"""
_FIX = (
    "On Linux, install bubblewrap (apt install bubblewrap); Ubuntu 24.04 also needs an AppArmor "
    "profile for it. --no-sandbox runs the code with your rights instead."
)


@dataclass(frozen=True)
class SandboxCommand:
    # "python" as the first word is the interpreter that skilleval runs on.
    words: tuple[str, ...]
    # The working folder's files: name to text.
    files: Mapping[str, str]
    stdin: str = ""
    # Whether it may change those files, and its changes come back.
    writable: bool = False
    # Folders of ours that it needs.
    readable: tuple[str, ...] = ()
    seconds: int = SECONDS


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str
    # The limit that ended it, in words.
    stopped: str | None = None
    changes: Changes = field(default_factory=dict)

    @property
    def timed_out(self) -> bool:
        """Tell whether the time limit ended the command.

        The cache stores only `stopped`, so this is read from there, and is no field of its own.
        """
        return self.stopped is not None and self.stopped.startswith(_TIME_LIMIT_REACHED)

    @property
    def fault(self) -> str:
        last = self.err.strip().rpartition("\n")[2]
        return self.stopped or shorten(last, 300) or f"exit code {self.code}"


class Sandbox:
    def __init__(self, enabled: bool, hidden: Sequence[Path]) -> None:
        """`hidden` folders stay unseen even where they lie within a system folder."""
        self._enabled = enabled
        self.hidden = list(hidden)
        self._checked = False
        # So that a time limit measures the code, and not a queue for the processor.
        self._slots = asyncio.Semaphore(os.cpu_count() or 1)

    async def check(self) -> None:
        """By starting one: the program may be there, and be forbidden."""
        if sys.platform == "win32":
            raise InputError("This run executes code, which skilleval cannot on Windows. Use WSL.")
        if self._enabled and not self._checked:
            try:
                ran = await self._run(SandboxCommand(("python", "-c", "pass"), {}))
            except RunStopped as error:
                ran = Ran(1, "", str(error))
            if ran.code:
                raise InputError(
                    f"This run executes code, and no sandbox starts: {ran.fault}. {_FIX}"
                )
            self._checked = True

    async def run(self, command: SandboxCommand) -> Ran:
        async with self._slots:
            ran = await self._run(command)
        if self._enabled and ran.code and ran.err.startswith("bwrap: "):
            # Code can print that too, so only a second start tells whose fault it was.
            self._checked = False
            await self.check()
        return ran

    async def _run(self, command: SandboxCommand) -> Ran:
        with tempfile.TemporaryDirectory(prefix="skilleval-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            write_files(folder, command.files)
            try:
                before = read_files(folder) if command.writable else {}
            except TooLarge as error:
                return Ran(1, "", "", str(error))
            wrapper = self._wrapper(folder, command) if self._enabled else []
            path = os.pathsep.join(
                [str(Path(sys.executable).parent), "/usr/local/bin:/usr/bin:/bin"]
            )
            environment = {"PATH": path, "HOME": ".", "PYTHONUTF8": "1"}
            environment |= {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
            try:
                process = await asyncio.create_subprocess_exec(
                    *(*wrapper, sys.executable, "-I", "-S", "-c", _LAUNCH),
                    *(str(command.seconds), *command.words),
                    cwd=folder,
                    env=environment,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                raise RunStopped(f"{error.filename} does not start ({error.strerror})") from None
            ran = await _finish(process, command.stdin, command.seconds)
            try:
                after = read_files(folder) if command.writable else {}
            except TooLarge as error:
                return replace(ran, code=1, stopped=str(error))
            return replace(ran, changes=changes_between(before, after))

    def _wrapper(self, folder: Path, command: SandboxCommand) -> list[str]:
        python = {Path(sys.prefix), Path(sys.base_prefix)} - {Path("/usr"), Path("/usr/local")}
        readable = [*map(Path, _SYSTEM), *(Path("/usr", name) for name in _USR)]
        readable += [
            root / part for root in sorted(python) for part in ("bin", "lib", "pyvenv.cfg")
        ]
        readable = [path for path in (*readable, *map(Path, command.readable)) if path.exists()]
        masked = [
            path
            for path in dict.fromkeys(each.resolve() for each in self.hidden)
            if path.is_dir() and any(path.is_relative_to(root) for root in readable)
        ]
        if sys.platform == "darwin":
            return ["sandbox-exec", "-p", _profile(folder, [*readable, *python], masked)]
        if (bwrap := shutil.which("bwrap")) is None:
            raise RunStopped("bwrap is not on the PATH")
        words = [bwrap, "--unshare-all", "--die-with-parent"]
        words += ["--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
        for scratch in ("/tmp", "/workspace"):
            words += ["--size", _SCRATCH, "--tmpfs", scratch]
        for path in readable:
            words += ["--ro-bind", str(path), str(path)]
        for path in masked:
            words += ["--size", "4096", "--tmpfs", str(path)]
        if command.writable:
            words += ["--bind", str(folder), "/workspace"]
        for path in () if command.writable else folder.iterdir():
            words += ["--ro-bind", str(path), f"/workspace/{path.name}"]
        return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/workspace", "--"]


def _profile(folder: Path, readable: Sequence[Path], masked: Sequence[Path]) -> str:
    def under(paths: Sequence[Path]) -> str:
        return " ".join(f"(subpath {json.dumps(str(path.resolve()))})" for path in paths)

    system = [
        Path(name) for name in ("/System/Library", "/Library/Frameworks", "/opt/homebrew", "/dev")
    ]
    return (
        "(version 1) (deny default) (allow process-exec process-fork)"
        " (allow sysctl-read file-read-metadata)"
        f' (allow file-read* (literal "/") {under([*readable, *system, folder])})'
        f' (allow file-write* (literal "/dev/null") {under([folder])})'
        + f" (deny file-read* {under(masked)})"
        * bool(masked)
    )


async def _finish(process: asyncio.subprocess.Process, stdin: str, seconds: int) -> Ran:
    assert process.stdin is not None
    streams, stopped = (bytearray(), bytearray()), None

    def kill() -> None:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()

    async def drain(reader: asyncio.StreamReader | None, kept: bytearray) -> None:
        nonlocal stopped
        while reader and (chunk := await reader.read(65536)):
            kept += chunk[: OUTPUT + 1 - len(kept)]
            if len(kept) > OUTPUT:
                stopped = f"its output passed the limit of {OUTPUT:,} bytes"
                kill()

    process.stdin.write(stdin.encode(errors="replace"))
    process.stdin.close()
    try:
        async with asyncio.timeout(seconds):
            await asyncio.gather(
                drain(process.stdout, streams[0]), drain(process.stderr, streams[1])
            )
            await process.wait()
    except TimeoutError:
        stopped = f"{_TIME_LIMIT_REACHED}{seconds} s"
    finally:
        kill()
    out, err = (kept.decode(errors="replace") for kept in streams)
    return Ran(1 if stopped else process.returncode or 0, out, err, stopped)

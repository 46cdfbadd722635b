"""Keep two commands from writing to one run folder at the same time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from skilleval.core.errors import InputError, Problem

if TYPE_CHECKING:
    from filelock import BaseFileLock

_claimed: ContextVar[dict[Path, "BaseFileLock"]] = ContextVar("claimed")


@contextmanager
def holding_claims() -> Iterator[None]:
    """Hold every folder that is claimed within the block, until it ends or the process dies."""
    locks: dict[Path, BaseFileLock] = {}
    token = _claimed.set(locks)
    try:
        yield
    finally:
        _claimed.reset(token)
        for lock in locks.values():
            lock.release()


def claim(folder: Path) -> None:
    """Take a folder and all within it for this command, or raise if another command has it."""
    from filelock import FileLock, Timeout

    locks = _claimed.get()
    real = folder.resolve()
    if any(real.is_relative_to(taken) for taken in locks):
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(real / ".lock", blocking=False)
    # Some network file systems have no locks, and a run must still work there.
    with suppress(NotImplementedError):
        try:
            lock.acquire()
        except Timeout:
            message = "Another run is writing to this folder."
            fix = "Wait until it ends, or name another --out."
            raise InputError(Problem(message, fix, str(folder))) from None
        locks[real] = lock

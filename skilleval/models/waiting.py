"""Wait for a server's reply, without counting the time in its queue against the time-out."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

# Moving a timer is slow, so it is moved further than needed by this share, and then seldom again.
_SLACK = 0.01


@dataclass(eq=False)
class _Wait:
    timeout: asyncio.Timeout
    seconds: float
    # The last of the server's answers that starts its time-out again has this number.
    last_restart: int
    # Until this time, its timer is set far enough ahead.
    has_slack_until: float = 0.0

    def restart(self, now: float) -> None:
        if not self.timeout.expired():
            self.timeout.reschedule(now + (1 + _SLACK) * self.seconds)
            self.has_slack_until = now + _SLACK * self.seconds


class ServerQueue:
    """Our calls that one server has not answered yet, whatever their models and roles.

    A server with one slot answers them one after another. So when it answers one, the others'
    time-outs start again. That is limited, or a call that hangs on a busy server would never end.
    """

    def __init__(self, concurrency: int) -> None:
        # A queue is not always fair, so a call may see more answers than there were calls ahead.
        self._most_restarts = 2 * concurrency
        self._waits: set[_Wait] = set()
        self._answers = 0

    @asynccontextmanager
    async def waiting(self, seconds: float | None) -> AsyncIterator[None]:
        """Raise TimeoutError if the block takes too long."""
        if seconds is None:
            yield
            return
        # A client's own time-out is for each read, which a trickling server never trips.
        async with asyncio.timeout(seconds) as timeout:
            wait = _Wait(timeout, seconds, self._answers + self._most_restarts)
            self._waits.add(wait)
            try:
                yield
            finally:
                self._waits.discard(wait)
        self._restart_others()

    def _restart_others(self) -> None:
        self._answers += 1
        now = asyncio.get_running_loop().time()
        for wait in self._waits:
            if now > wait.has_slack_until and self._answers <= wait.last_restart:
                wait.restart(now)

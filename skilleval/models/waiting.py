"""Wait for a server's reply, without counting the time in its queue against the time-out."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class ServerQueue:
    """Our calls to one server, whatever their models and roles.

    A server with one slot answers them one after another. So when it answers one, the others'
    time-outs start again. That is limited, or a call that hangs on a busy server would never end.
    """

    def __init__(self, concurrency: int) -> None:
        # A queue is not always fair, so a call may see more answers than there were calls ahead.
        self._most_restarts = 2 * concurrency
        # These are the event loop's times of the server's answers so far.
        self._answered_at: list[float] = []

    @asynccontextmanager
    async def waiting(self, seconds: float | None) -> AsyncIterator[None]:
        """Raise TimeoutError if the block takes too long."""
        if seconds is None:
            yield
            return
        loop = asyncio.get_running_loop()
        first = len(self._answered_at)
        timer: asyncio.TimerHandle

        def expire_or_wait() -> None:
            nonlocal timer
            restarts = self._answered_at[first : first + self._most_restarts]
            if restarts and restarts[-1] + seconds > loop.time():
                timer = loop.call_at(restarts[-1] + seconds, expire_or_wait)
            else:
                timeout.reschedule(loop.time())

        # A client's own time-out is for each read, which a trickling server never trips.
        async with asyncio.timeout(None) as timeout:
            timer = loop.call_later(seconds, expire_or_wait)
            try:
                yield
            finally:
                timer.cancel()
        self._answered_at.append(loop.time())

"""Run coroutines from ordinary code, on the process's one event loop.

litellm's clients and logging worker outlive a call and hang on a second loop. A loop in a thread
of its own also works inside a notebook, which already runs one.
"""

import asyncio
import threading
from collections.abc import Coroutine, Sequence
from concurrent.futures import wait
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="skilleval", daemon=True).start()
    return loop


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end. After a Ctrl-C it is cancelled, and waited for."""
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _loop())
    try:
        # In short waits, because Windows delivers no Ctrl-C during one.
        while not wait([future], 0.2).done:
            pass
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(5)
        raise
    return future.result()


async def run_together(works: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Run them all at once, and return their results in order. A failure cancels the rest."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except BaseExceptionGroup as failures:
        # Callers catch our own errors, and the first is the cause.
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]

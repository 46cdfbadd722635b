"""Share calls through litellm between this process and a few worker processes.

litellm spends about 9 ms of processor time on a call, so one process makes at most about 100 a
second. Workers do nothing but those calls. The cache, the budget, retries and time-outs stay here.
"""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from copy import deepcopy
from itertools import count

from skilleval.core.invocation import current_invocation
from skilleval.core.neighbours import PATH_WITHOUT_SUITES
from skilleval.models.litellm_calls.channel import Call, Cancel, Channel, Ended, Ready
from skilleval.models.litellm_calls.library import call_litellm
from skilleval.models.refusals import Refusal
from skilleval.models.wire import Answered, Json

# With fewer calls at once, a provider is slower than litellm is.
_CALLS_FOR_A_WORKER = 32
# Each takes about 250 MB.
_MOST_WORKERS = 3
# This process has all the other work of a run too, and a worker's replies wait while it is busy.
_WEIGHT_OF_OWN_CALLS = 2
# The path is set only once Python has started, since that runs any sitecustomize.py on it.
_PROGRAM = """
import sys
sys.path[:] = sys.argv[2:]
from skilleval.models.litellm_calls.worker_program import main
main(int(sys.argv[1]))
"""


def _command(descriptor: int) -> list[str]:
    """Return a worker's command. It imports what this process did, and no file of a suite's.

    A gate's working folder holds a pull request, and a worker has the keys.
    """
    isolation = "-I" if sys.flags.ignore_environment else "-P"
    return [sys.executable, isolation, "-c", _PROGRAM, str(descriptor), *PATH_WITHOUT_SUITES]


class _Worker:
    def __init__(self) -> None:
        self._socket, its_socket = socket.socketpair()
        with its_socket:
            self._process = subprocess.Popen(
                _command(its_socket.fileno()),
                pass_fds=[its_socket.fileno()],
                stdin=subprocess.DEVNULL,
                # Only this process knows how to keep keys out of what is printed.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # A Ctrl-C is for this process, which then ends the worker.
                start_new_session=True,
            )
        self._listener: asyncio.Task[None] | None = None
        # It is set while the worker takes calls.
        self._channel: Channel | None = None
        self._numbers = count()
        self._waiting: dict[int, asyncio.Future[Answered | Refusal]] = {}

    @property
    def is_ready(self) -> bool:
        return self._channel is not None

    @property
    def load(self) -> int:
        return len(self._waiting)

    def listen(self) -> None:
        """Start to read the worker's messages, if that has not begun."""
        if self._listener is None:
            self._listener = asyncio.create_task(self._read_messages())

    async def _read_messages(self) -> None:
        channel = await Channel.over(self._socket)
        try:
            while message := await channel.receive():
                if isinstance(message, Ready):
                    self._channel = channel
                elif isinstance(message, Ended):
                    self._end(message.number, message.outcome)
        finally:
            self._channel = None
            channel.close()
            # These count as dropped connections, and so are tried again.
            for number in self._waiting:
                self._end(number, Refusal(None, "a worker process ended"))

    def _end(self, number: int, outcome: Answered | Refusal) -> None:
        future = self._waiting.get(number)
        if future and not future.done():
            future.set_result(outcome)

    async def call(self, arguments: Json) -> Answered:
        channel = self._channel
        assert channel is not None, "only a worker that is ready is given calls"
        number = next(self._numbers)
        channel.send(Call(number, arguments))
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            outcome = await self._waiting[number]
        except asyncio.CancelledError:
            channel.send(Cancel(number))
            raise
        finally:
            del self._waiting[number]
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        if self._listener is None:
            self._socket.close()


class Workers:
    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._own_load = 0

    def start(self, concurrency: int) -> None:
        """Start the workers that so many calls at once need, just before litellm is imported.

        A worker would lack whatever a user's code has set up in this process, such as litellm's
        callbacks or the certificates to trust. So only the command line starts any, and only if no
        such code has imported litellm.
        """
        if current_invocation() is None or "litellm" in sys.modules or os.name != "posix":
            return
        wanted = min(concurrency // _CALLS_FOR_A_WORKER, _cores() - 1, _MOST_WORKERS)
        # A run only takes longer without them.
        with suppress(OSError):
            for _ in range(wanted):
                self._workers.append(_Worker())

    async def call(self, arguments: Json, may_share: bool) -> Answered:
        """Make the call in the process that is least busy, or here if it may not be shared."""
        worker = self._least_busy() if may_share else None
        if worker and worker.load <= _WEIGHT_OF_OWN_CALLS * self._own_load:
            return await worker.call(arguments)
        self._own_load += 1
        try:
            return await call_litellm(deepcopy(arguments))
        finally:
            self._own_load -= 1

    def _least_busy(self) -> _Worker | None:
        for worker in self._workers:
            worker.listen()
        ready = [worker for worker in self._workers if worker.is_ready]
        return min(ready, key=lambda worker: worker.load, default=None)

    def stop(self) -> None:
        while self._workers:
            self._workers.pop().stop()


def _cores() -> int:
    """Count the processor cores that this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


# There is one litellm in a process, so all models share these. A command stops them when it ends.
WORKERS = Workers()

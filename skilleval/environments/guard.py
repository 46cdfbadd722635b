"""Call an environment's methods, so that one that crashes or hangs leaves a trial unscored."""

import asyncio
import inspect
import numbers
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from skilleval.core.errors import CallFailed, SkillevalError
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Task
from skilleval.environments.base import Environment
from skilleval.environments.services import LentServices

# asyncio cannot pass these on through a future.
_UNFIT_FOR_FUTURES = (StopIteration, SystemExit, KeyboardInterrupt)
_ERROR_LENGTH = 200


class GuardedEnvironment:
    """One trial's environment. Its synchronous methods all run in one thread of their own."""

    def __init__(self, make: Callable[[], Any], services: LentServices, timeout: float) -> None:
        self._make = make
        self._services = services
        self._timeout = timeout
        # None ends the thread.
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._is_stuck = False
        self._environment: Any = None

    async def reset(self, task: Task, seed: int) -> str:
        # A pool's thread would keep the process alive if it hung.
        threading.Thread(target=self._serve, daemon=True).start()
        self._environment = await self._call("__init__", self._make)
        if isinstance(self._environment, Environment):
            self._environment._run_services = self._services
        observation = await self._call("reset", self._environment.reset, task, seed)
        if not isinstance(observation, str):
            raise _wrong_result("reset", observation, "text")
        return encodable(observation)

    async def step(self, action: str) -> tuple[str, bool]:
        result = await self._call("step", self._environment.step, action)
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        if not (is_pair and isinstance(result[0], str)):
            raise _wrong_result("step", result, "(observation, done)")
        observation, done = result
        return encodable(observation), bool(done)

    async def reward(self) -> float:
        reward = await self._call("reward", self._environment.reward)
        if getattr(reward, "shape", None) == ():
            # It is a scalar of numpy or a library like it.
            reward = reward.item()
        if not (isinstance(reward, numbers.Real) and 0 <= float(reward) <= 1):
            raise _wrong_result("reward", reward, "0 to 1")
        return float(reward)

    async def close(self) -> None:
        close = getattr(self._environment, "close", None)
        if close and not self._is_stuck:
            with suppress(CallFailed):
                await self._call_in_time("close", close)
        self._jobs.put(None)

    def _serve(self) -> None:
        while job := self._jobs.get():
            future, function = job
            if not future.set_running_or_notify_cancel():
                continue
            try:
                future.set_result(function())
            except _UNFIT_FOR_FUTURES as error:
                future.set_exception(RuntimeError(error))
            except BaseException as error:
                future.set_exception(error)

    async def _call(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            result = await self._call_in_time(name, method, *arguments)
        except CallFailed:
            self._services.raise_failure()
            raise
        self._services.raise_failure()
        return result

    async def _call_in_time(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        future: Future[Any] = Future()
        self._jobs.put((future, partial(method, *arguments)))
        try:
            async with asyncio.timeout(self._timeout) as limit:
                result = await asyncio.wrap_future(future)
                return await result if inspect.isawaitable(result) else result
        except SkillevalError:
            raise
        except (Exception, SystemExit) as error:
            if limit.expired():
                self._is_stuck = True
                what = f"took over {self._timeout:g} s; --timeout allows more"
            else:
                what = f"raised {shorten(repr(error), _ERROR_LENGTH)}"
            raise CallFailed(encodable(f"the environment's {name}() {what}")) from None


def _wrong_result(method: str, value: Any, wanted: str) -> CallFailed:
    return CallFailed(f"the environment's {method}() gave {shorten(ascii(value))}, not {wanted}")

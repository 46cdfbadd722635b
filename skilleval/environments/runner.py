"""Episodes in an environment. Its answers are cached, so a cached trial never starts one."""

import asyncio
import inspect
import numbers
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from skilleval.cache.store import Entries
from skilleval.core.errors import CallFailed, SkillevalError
from skilleval.core.inputs import EnvironmentSpec
from skilleval.core.protocols import Environment
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Task
from skilleval.core.values import digest
from skilleval.environments.catalog import Kind, kind_of, version_of
from skilleval.tools.runner import ToolRunner

# An observation, and whether the task is over.
Seen = tuple[str, bool]
_PATIENCE = 300.0
# asyncio cannot pass these on.
_ODD = (StopIteration, SystemExit, KeyboardInterrupt)


class Diverged(Exception):
    """The same actions led to other observations than before."""


class EnvironmentRunner:
    def __init__(
        self, tool_runner: ToolRunner, store: Entries, timeout: float | None = None
    ) -> None:
        self._tool_runner, self._store = tool_runner, store
        self._timeout = timeout or _PATIENCE
        self._kinds: dict[str, Kind] = {}
        self._versions: dict[str, str] = {}

    async def prepare(self, world: EnvironmentSpec) -> None:
        """Refuses, before any spend, one that could not start."""
        await self._kind(world).prepare(self._tool_runner)

    def first_sight(self, task: Task, seed: int, owner: str) -> str | None:
        seen = self._store.get(_key(self._root(task, seed, owner), []), tuple[str, bool])
        return seen and seen[0]

    @asynccontextmanager
    async def episode(
        self, task: Task, seed: int, owner: str, live: bool
    ) -> AsyncIterator["Episode"]:
        """Each `owner` has its own entries, so one that goes `live` upsets no other's."""
        world = task.environment
        assert world is not None
        running = _Running(
            lambda: self._kind(world).make(self._tool_runner), task, seed, self._timeout
        )
        try:
            yield Episode(running, self._store, self._root(task, seed, owner), live)
        finally:
            await running.close()

    def _kind(self, world: EnvironmentSpec) -> Kind:
        if (key := digest(world)) not in self._kinds:
            self._kinds[key] = kind_of(world)
        return self._kinds[key]

    def _root(self, task: Task, seed: int, owner: str) -> str:
        world = task.environment
        assert world is not None
        if (key := digest(world)) not in self._versions:
            self._versions[key] = version_of(world)
        return digest(self._versions[key], world.options, task.input, task.files, seed, owner)


def _key(root: str, actions: list[str]) -> str:
    return "seen:" + digest(root, actions)


class Episode:
    def __init__(self, running: "_Running", store: Entries, root: str, live: bool) -> None:
        self._running, self._store, self._root, self._live = running, store, root, live
        self._actions: list[str] = []
        self._seen: list[Seen] = []
        # How many of `_seen` the running environment has produced.
        self._reached = 0

    async def look(self, action: str | None = None) -> Seen:
        """After an action; or with none, at the start."""
        self._actions += [] if action is None else [action]
        key = _key(self._root, self._actions)
        if self._live or (seen := self._store.get(key, tuple[str, bool])) is None:
            await self._catch_up()
            self._store.set(key, seen := await self._advance())
        self._seen.append(seen)
        return seen

    async def reward(self) -> float:
        key = "reward:" + digest(self._root, self._actions)
        if self._live or (value := self._store.get(key, float)) is None:
            await self._catch_up()
            self._store.set(key, value := await self._running.reward())
        return value

    async def _catch_up(self) -> None:
        while self._reached < len(self._seen):
            if await self._advance() != self._seen[self._reached - 1]:
                raise Diverged

    async def _advance(self) -> Seen:
        self._reached += 1
        if self._reached == 1:
            return await self._running.reset(), False
        return await self._running.step(self._actions[self._reached - 2])


class _Running:
    """Guards the calls to one environment. Synchronous ones share a thread of their own."""

    def __init__(
        self, make: Callable[[], Environment], task: Task, seed: int, timeout: float
    ) -> None:
        self._make, self._task, self._seed, self._timeout = make, task, seed, timeout
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._stuck = False
        self._world: Any = None

    async def reset(self) -> str:
        # Not a pool's thread, which would keep the process alive if it hung.
        threading.Thread(target=self._serve, daemon=True).start()
        self._world = await self._call("__init__", self._make)
        seen = await self._call("reset", self._world.reset, self._task, self._seed)
        return encodable(_checked("reset", seen, isinstance(seen, str), "text"))

    async def step(self, action: str) -> Seen:
        seen = await self._call("step", self._world.step, action)
        fits = isinstance(seen, tuple | list) and len(seen) == 2 and isinstance(seen[0], str)
        _checked("step", seen, fits, "(observation, done)")
        return encodable(seen[0]), bool(seen[1])

    async def reward(self) -> float:
        value = await self._call("reward", self._world.reward)
        value = value.item() if getattr(value, "shape", None) == () else value
        fits = isinstance(value, numbers.Real) and 0 <= float(value) <= 1
        return float(_checked("reward", value, fits, "0 to 1"))

    async def close(self) -> None:
        with suppress(CallFailed):
            if not self._stuck and (close := getattr(self._world, "close", None)):
                await self._call("close", close)
        self._jobs.put(None)

    def _serve(self) -> None:
        while job := self._jobs.get():
            if job[0].set_running_or_notify_cancel():
                try:
                    job[0].set_result(job[1]())
                except BaseException as error:
                    job[0].set_exception(RuntimeError(error) if isinstance(error, _ODD) else error)

    async def _call(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        future: Future[Any] = Future()
        self._jobs.put((future, partial(method, *arguments)))
        try:
            async with asyncio.timeout(self._timeout) as limit:
                result = await asyncio.wrap_future(future)
                return await result if inspect.isawaitable(result) else result
        except SkillevalError:
            raise
        except (Exception, SystemExit):
            if limit.expired():
                self._stuck = True
                said = f"took over {self._timeout:g} s; --timeout allows more"
                raise CallFailed(f"the environment's {name}() {said}") from None
            said = shorten(repr(sys.exception()), 200)
            raise CallFailed(encodable(f"the environment's {name}() raised {said}")) from None


def _checked(name: str, value: Any, fits: bool, wanted: str) -> Any:
    if not fits:
        raise CallFailed(f"the environment's {name}() gave {shorten(ascii(value))}, not {wanted}")
    return value

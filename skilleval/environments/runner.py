"""Load and prepare a suite's environment, and open episodes in it."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from skilleval.cache.store import Entries
from skilleval.core.errors import CallFailed, InputError, Problem
from skilleval.core.inputs import EnvironmentSpec, Suite
from skilleval.core.protocols import Model
from skilleval.core.settings import Settings
from skilleval.core.trials import Task
from skilleval.core.values import digest
from skilleval.environments import catalog
from skilleval.environments.base import Environment
from skilleval.environments.episode import Episode, cached_first_observation
from skilleval.environments.guard import GuardedEnvironment
from skilleval.environments.services import LentServices
from skilleval.environments.versions import version_of, version_of_path
from skilleval.tools.sandbox import Sandbox

_SECONDS_A_CALL = 300.0


@dataclass
class _Loaded:
    # What the keys of its cached observations hold of the environment.
    version: str
    # None if it failed to load. Trials that are wholly cached can do without it.
    maker: Any = None
    # An object that plays no trial. None if the class does not derive from Environment.
    example: Environment | None = None
    failure: InputError | None = None
    is_prepared: bool = False

    @property
    def needs_sandbox(self) -> bool:
        return self.example is not None and self.example.needs_sandbox

    @property
    def needs_judge(self) -> bool:
        return self.example is not None and self.example.needs_judge


class EnvironmentRunner:
    def __init__(
        self, sandbox: Sandbox, store: Entries, settings: Settings, judge: Callable[[], Model]
    ) -> None:
        self._sandbox = sandbox
        self._store = store
        self._settings = settings
        self._judge = judge
        # Both go by the digest of an environment's spec.
        self._loaded: dict[str, _Loaded] = {}
        self._versions_of_paths: dict[str, str] = {}
        self._preparing = asyncio.Lock()

    async def prepare(self, suite: Suite) -> None:
        """Refuse, before any spend, a suite whose environment could not start."""
        spec = suite.environment
        if spec is None:
            return
        loaded = self._load(spec)
        if loaded.needs_judge and not self._settings.judge_model:
            raise InputError(
                f"The environment {spec.name} needs a judge model. Name one with --judge-model."
            )
        if self._settings.ray and spec.name in self._settings.environments:
            raise InputError(
                f"Ray's workers cannot load the environment '{spec.name}', which was passed from "
                "Python. Name it as file.py:Class, or install it on every node, or leave Ray out."
            )
        if loaded.example and self._is_named_by_path(spec):
            # The tasks of any other environment were checked when the suite was read.
            problems = catalog.task_problems(loaded.example, spec, suite.cases)
            if problems:
                raise InputError(Problem(each.message, each.fix, suite.path) for each in problems)
        if not self._settings.offline:
            await self._prepare_once(spec, loaded)

    def needs_judge(self, spec: EnvironmentSpec) -> bool:
        return self._load(spec).needs_judge

    def max_steps(self, spec: EnvironmentSpec) -> int:
        example = self._load(spec).example
        return example.max_steps if example else Environment.max_steps

    def first_observation(self, task: Task, seed: int, owner: str) -> str | None:
        """Return how the task began, if that is cached. `plan` asks, so no suite's code may run."""
        spec = task.environment
        assert spec is not None
        if self._is_named_by_path(spec) and digest(spec) not in self._loaded:
            version = self._version_of_path(spec)
        else:
            version = self._load(spec).version
        return cached_first_observation(self._store, _episode_key(version, task, seed, owner))

    @asynccontextmanager
    async def episode(
        self, task: Task, seed: int, owner: str, live: bool
    ) -> AsyncIterator[Episode]:
        """Open an episode, which reads no cached observation if it is `live`.

        Each `owner` has its own cache entries, so one that goes live upsets no other's.
        """
        spec = task.environment
        assert spec is not None
        loaded = self._load(spec)

        guarded = GuardedEnvironment(
            lambda: loaded.maker(**spec.options),
            self._services(loaded, seed),
            self._settings.timeout or _SECONDS_A_CALL,
        )

        async def start() -> str:
            # With --offline, and on a Ray worker, nothing has prepared it yet.
            await self._prepare_once(spec, loaded)
            return await guarded.reset(task, seed)

        key = _episode_key(loaded.version, task, seed, owner)
        try:
            yield Episode(start, guarded, self._store, key, live)
        finally:
            await guarded.close()

    def _is_named_by_path(self, spec: EnvironmentSpec) -> bool:
        return catalog.is_named_by_path(spec, self._settings.environments)

    def _version_of_path(self, spec: EnvironmentSpec) -> str:
        key = digest(spec)
        if key not in self._versions_of_paths:
            self._versions_of_paths[key] = version_of_path(spec)
        return self._versions_of_paths[key]

    def _load(self, spec: EnvironmentSpec) -> _Loaded:
        key = digest(spec)
        if key not in self._loaded:
            self._loaded[key] = self._load_anew(spec)
        return self._loaded[key]

    def _load_anew(self, spec: EnvironmentSpec) -> _Loaded:
        settings = self._settings
        try:
            maker = catalog.load_class(spec, settings.environments)
        except InputError as failure:
            if settings.offline and self._is_named_by_path(spec):
                # A cached run may be repeated where the environment's packages are not installed.
                return _Loaded(self._version_of_path(spec), failure=failure)
            raise
        if not catalog.derives_from_environment(maker):
            return _Loaded(self._version_of_path(spec), maker)
        example = catalog.example_of(maker, spec)
        version = version_of(example, spec, settings.environments)
        if example.needs_judge:
            judge_server = settings.judge_api_base or settings.api_base
            version = digest(version, settings.judge_model, judge_server)
        return _Loaded(version, maker, example)

    async def _prepare_once(self, spec: EnvironmentSpec, loaded: _Loaded) -> None:
        if loaded.failure:
            raise loaded.failure
        example = loaded.example
        if example is None:
            return
        async with self._preparing:
            if loaded.is_prepared:
                return
            example._run_services = self._services(loaded, seed=0)
            try:
                with catalog.as_input_error(spec, "prepare"):
                    preparing = example.prepare()
                    if inspect.isawaitable(preparing):
                        await preparing
            except CallFailed as failure:
                message = f"The environment {spec.name} could not be prepared: {failure}."
                raise InputError(message) from None
            if example.needs_sandbox:
                await self._sandbox.check()
            loaded.is_prepared = True

    def _services(self, loaded: _Loaded, seed: int) -> LentServices:
        sandbox = self._sandbox if loaded.needs_sandbox else None
        judge = self._judge if loaded.needs_judge else None
        return LentServices(sandbox, judge, seed)


def _episode_key(version: str, task: Task, seed: int, owner: str) -> str:
    """Hash all that decides an episode's observations, apart from its actions."""
    assert task.environment is not None
    return digest(version, task.environment.options, task.input, task.files, seed, owner)

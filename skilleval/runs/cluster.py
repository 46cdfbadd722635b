"""Trials on Ray. The driver keeps the models, the cache, the budget and the run folder.

A worker never calls the driver. Each call to a worker returns either a finished trial or a
question, and the next call brings the answer.
"""

import logging
import os
import secrets
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skilleval.agents.program import profile_of
from skilleval.core.contents import pack
from skilleval.core.errors import InputError, RunStopped, SkillevalError
from skilleval.core.manifest import Manifest
from skilleval.core.text import shorten
from skilleval.core.trials import Evidence, Trial
from skilleval.core.version import VERSION
from skilleval.runs.context import RunContext
from skilleval.runs.trial import Job
from skilleval.runs.worker import Brief, Worker
from skilleval.scoring.scorer import Scorer

_ATTEMPTS = 4
_MOST_BESIDE = 1_000_000


@cache
def _connect(address: str) -> Any:
    if find_spec("ray") is None:
        raise InputError('--ray needs the `ray` extra: pip install ".[ray]" in a clone.')
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    own: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except Exception as error:  # Its failures to connect have no common base.
        raise InputError(
            f"No Ray cluster answers at {address}: {shorten(str(error), 500)} "
            "`ray start --head` starts one, and so does --ray local."
        ) from None
    return ray


@cache
def _workers(address: str, concurrency: int) -> list[Any]:
    """One a processor. They reserve none, since a trial mostly waits for its model."""
    ray = _connect(address)
    size = max(1, min(concurrency, int(ray.cluster_resources().get("CPU", 1))))
    options = {"num_cpus": 0, "max_restarts": -1, "scheduling_strategy": "SPREAD"}
    kind = ray.remote(Worker).options(max_concurrency=concurrency + 1, **options)
    workers = [kind.remote() for _ in range(size)]
    try:
        versions = set(ray.get([worker.version.remote() for worker in workers], timeout=120))
    except Exception as error:
        versions = {shorten(str(error).strip().rpartition("\n")[2], 200)}
    if versions != {VERSION}:
        raise InputError(f"Every Ray node needs skilleval {VERSION}. Found: {', '.join(versions)}.")
    return workers


def disconnect() -> None:
    """Ray prints to standard output for as long as it is connected, and once more as it leaves."""
    if _connect.cache_info().currsize:
        import ray

        ray.shutdown()
    _connect.cache_clear()
    _workers.cache_clear()


class Cluster:
    def __init__(self, context: RunContext, manifest: Manifest, scorer: Scorer) -> None:
        self._context, self._scorer, address = context, scorer, context.settings.ray or ""
        self._ray, self._workers = (
            _connect(address),
            _workers(address, context.settings.concurrency),
        )
        # Cases and arms travel with each trial.
        suite = replace(manifest.suite, cases=())
        # A worker may be unable to import the classes that were passed from Python.
        settings = replace(
            context.settings, agent=None, agent_command=None, metrics={}, environments={}
        )
        agent = profile_of(context.settings.agent)
        self._brief = Brief(secrets.token_hex(8), settings, suite, *_files(manifest, scorer), agent)

    async def run_trial(self, job: Job, slot: int) -> tuple[Trial, Evidence | None]:
        """A trial whose worker dies is begun again. Its calls so far are cached."""
        for attempt in range(_ATTEMPTS):
            worker = self._workers[(slot + attempt) % len(self._workers)]
            try:
                if (result := await self._converse(worker, slot, job)) is not None:
                    return result
            except self._ray.exceptions.RayActorError:
                await self._until_back(worker)
        raise RunStopped(
            f"Ray's workers died {_ATTEMPTS} times on case '{job.case.id}'. Look at their logs."
        )

    async def _until_back(self, worker: Any) -> None:
        try:
            await worker.version.options(max_task_retries=120).remote()
        except self._ray.exceptions.RayActorError:
            raise RunStopped("A Ray worker does not come back. Check the cluster.") from None

    async def _converse(
        self, worker: Any, slot: int, job: Job
    ) -> tuple[Trial, Evidence | None] | None:
        """None where the worker was restarted in between."""
        sent = replace(job, suite=self._brief.suite)
        kind, *rest = await worker.begin.remote(slot, self._brief.id, sent, None)
        if kind == "brief":
            kind, *rest = await worker.begin.remote(slot, self._brief.id, sent, self._brief)
        try:
            while kind not in ("done", "failed", "lost"):
                kind, *rest = await worker.answer.remote(slot, await self._answer(kind, *rest))
        except BaseException:
            worker.abandon.remote(slot)
            raise
        if kind == "failed":
            raise rest[0]
        return None if kind == "lost" else (rest[0], rest[1])

    async def _answer(self, kind: str, *given: Any) -> Any:
        context = self._context
        try:
            if kind == "score":
                return await self._scorer.answer_worker(context, *given)
            if kind in ("model", "judge"):
                return await (context.model if kind == "model" else context.judge()).complete(
                    *given
                )
            return context.store.text(*given) if kind == "get" else context.store.set_text(*given)
        except SkillevalError as error:
            return error


def _files(manifest: Manifest, scorer: Scorer) -> tuple[str, str, dict[str, str]]:
    """The suite's folder, the environment's place, and the files that either loads."""
    home, world = scorer.folder.resolve(), manifest.suite.environment
    paths = {Path(name).resolve() for name in manifest.metric_files}
    code = {Path(world.path).resolve().parent} if world and ":" in world.name else set()
    beside = (path for folder in code for path in folder.glob("*.py") if path.is_file())
    paths |= {path for path in beside if path.stat().st_size <= _MOST_BESIDE}
    root = Path(os.path.commonpath([home, *code, *(path.parent for path in paths)]))
    files = {path.relative_to(root).as_posix(): pack(path.read_bytes()) for path in paths}
    place = Path(os.path.relpath(Path(world.path).resolve(), home)) if world else Path()
    return home.relative_to(root).as_posix(), place.as_posix(), files

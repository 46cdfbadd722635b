"""Run trials on Ray. The driver keeps the models, the cache, the budget and the run folder.

A worker never calls the driver. Each call to a worker returns either a finished trial or a
question, and the next call brings the answer.
"""

import itertools
import logging
import os
import secrets
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skilleval.agents.profile import profile_of
from skilleval.agents.program_session import needs_session
from skilleval.core.contents import pack
from skilleval.core.errors import InputError, RunStopped, SkillevalError
from skilleval.core.extras import needs_extra
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import shorten
from skilleval.core.trials import Evidence, Trial
from skilleval.core.version import VERSION
from skilleval.runs.context import RunContext
from skilleval.runs.trial import Job, run_trial
from skilleval.runs.worker import Brief, Worker
from skilleval.scoring.scorer import Scorer

_ATTEMPTS = 4
_LARGEST_MODULE = 1_000_000
_TRIAL_NUMBERS = itertools.count(1)


@cache
def _connect(address: str) -> Any:
    if find_spec("ray") is None:
        raise InputError(needs_extra("--ray", "ray"))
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
    """Start a worker for each processor. They reserve none, since a trial mostly waits."""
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
    """Leave Ray, which prints to standard output while it is connected, and as it leaves."""
    if _connect.cache_info().currsize:
        import ray

        ray.shutdown()
    _connect.cache_clear()
    _workers.cache_clear()


class Cluster:
    def __init__(self, context: RunContext, manifest: Manifest, scorer: Scorer) -> None:
        self._context = context
        self._scorer = scorer
        address = context.settings.ray or ""
        self._ray = _connect(address)
        self._workers = _workers(address, context.settings.concurrency)
        self._brief = _brief(context.settings, manifest, scorer)

    async def run_trial(self, job: Job, slot: int) -> tuple[Trial, Evidence | None]:
        """Run a trial, and begin it again if its worker dies. Its calls so far are cached."""
        if self._brief.agent and needs_session(job.task):
            # An agent runs on the driver, so its user and its tools must be there too.
            return await run_trial(job, self._context.agent, self._scorer, self._context)
        for attempt in range(_ATTEMPTS):
            worker = self._workers[(slot + attempt) % len(self._workers)]
            try:
                result = await self._converse(worker, slot, job)
                if result is not None:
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
        """Answer a worker's questions until the trial ends. Return None if it was restarted."""
        sent = replace(job, suite=self._brief.suite)
        trial = next(_TRIAL_NUMBERS)
        brief = self._brief
        try:
            kind, *rest = await worker.begin.remote(slot, trial, brief.id, sent, None)
            if kind == "brief":
                kind, *rest = await worker.begin.remote(slot, trial, brief.id, sent, brief)
            while kind not in ("done", "failed", "lost"):
                answer = await self._answer(kind, *rest)
                kind, *rest = await worker.answer.remote(slot, trial, answer)
        except BaseException:
            worker.abandon.remote(slot, trial)
            raise
        if kind == "failed":
            raise rest[0]
        return None if kind == "lost" else (rest[0], rest[1])

    async def _answer(self, kind: str, *given: Any) -> Any:
        """Answer a worker's question. An error is returned, for the worker to raise."""
        context = self._context
        try:
            if kind == "score":
                return await self._scorer.answer_worker(context, *given)
            if kind == "model":
                return await context.model.complete(*given)
            if kind == "judge":
                return await context.judge().complete(*given)
            if kind == "user":
                return await context.user_model().complete(*given)
            if kind == "get":
                return context.store.text(*given)
            return context.store.set_text(*given)
        except SkillevalError as error:
            return error


def _brief(settings: Settings, manifest: Manifest, scorer: Scorer) -> Brief:
    """Pack what a worker needs, with the files that the metrics and the environment load."""
    home = scorer.folder.resolve()
    paths = {Path(name).resolve() for name in manifest.metric_files}
    folders = [home, *(path.parent for path in paths)]
    environment_file = Path()
    if environment := manifest.suite.environment:
        file = Path(environment.path).resolve()
        environment_file = Path(os.path.relpath(file, home))
        is_own_code = ":" in environment.name
        if is_own_code:
            folders.append(file.parent)
            paths.update(_modules_in(file.parent))
    root = Path(os.path.commonpath(folders))
    return Brief(
        id=secrets.token_hex(8),
        # A worker may be unable to import the classes that were passed from Python.
        # It gets no headers, since the driver makes every call.
        settings=replace(
            settings,
            agent=None,
            agent_command=None,
            metrics={},
            environments={},
            header=None,
            judge_header=None,
            user_header=None,
        ),
        # Cases and arms travel with each trial.
        suite=replace(manifest.suite, cases=()),
        home=home.relative_to(root).as_posix(),
        environment_file=environment_file.as_posix(),
        files={path.relative_to(root).as_posix(): pack(path.read_bytes()) for path in paths},
        agent=profile_of(settings.agent),
    )


def _modules_in(folder: Path) -> list[Path]:
    modules = (path for path in folder.glob("*.py") if path.is_file())
    return [path for path in modules if path.stat().st_size <= _LARGEST_MODULE]

"""Follow trials through the cache, to see which calls they still need.

It makes no call, and runs no tool, environment or function of the user's.
"""

import asyncio
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skilleval.agents.choice import agent_for
from skilleval.agents.profile import profile_of
from skilleval.core.calls import Reply, Request
from skilleval.core.errors import CallFailed
from skilleval.core.inputs import Case, MetricSpec
from skilleval.core.protocols import Model
from skilleval.core.trials import LOADING_TOOLS, Score, Transcript, Trial
from skilleval.core.values import digest
from skilleval.experiment.spending.sizes import JUDGED_TYPES, size_of_request
from skilleval.models.stack import ModelStack
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async
from skilleval.runs.trial import Job, run_trial
from skilleval.scoring.context import Services
from skilleval.scoring.scorer import Scorer
from skilleval.tools.skills import scripts_of

# None of a trial's replies is cached, or only the first ones, or all. It is "acted" if its first
# is cached, and it could be followed further only by running something.
Progress = Literal["new", "begun", "answered", "acted"]


class Rehearsed(Struct, frozen=True):
    job: Job
    progress: Progress
    # These two are set for a trial that is answered.
    trial: Trial | None = None
    # The rough tokens of each call to the judge that neither the cache nor an earlier job has.
    gradings_to_make: tuple[int, ...] = ()


class _Halted(Exception):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress


class _CachedModel:
    def __init__(self, model: ModelStack) -> None:
        self._model = model

    async def complete(self, request: Request) -> Reply:
        reply = self._model.peek(request)
        if reply is None:
            raise _Halted("begun")
        if any(call.name not in LOADING_TOOLS for call in reply.tool_calls):
            raise _Halted("acted")
        return reply


class _CachedUser:
    def __init__(self, model: ModelStack | None) -> None:
        self._model = model

    async def complete(self, request: Request) -> Reply:
        if self._model and (reply := self._model.peek(request)):
            return reply
        raise _Halted("begun")


class _CachedJudge:
    """Stands in for the judge, and for the services that lend it and the user to a trial."""

    def __init__(self, context: RunContext) -> None:
        self.tool_runner = context.tool_runner
        self.missing: list[int] = []
        self._judge = context.judge_stack
        self._user = _CachedUser(context.user_stack)
        self._asked: set[str] = set()

    def judge(self) -> Model:
        return self

    def user_model(self) -> Model:
        return self._user

    async def complete(self, request: Request) -> Reply:
        if self._judge and (reply := self._judge.peek(request)):
            return reply
        # Trials with the same answer share one grade.
        question = digest(request.messages, request.ask)
        if question not in self._asked:
            self._asked.add(question)
            self.missing.append(size_of_request(request))
        raise CallFailed("it is not cached")


class _JudgedMetricsOnly(Scorer):
    async def score(
        self,
        specs: Sequence[MetricSpec],
        case: Case,
        transcript: Transcript | None,
        services: Services,
    ) -> dict[str, Score]:
        judged = [spec for spec in specs if spec.type in JUDGED_TYPES]
        return await super().score(judged, case, transcript, services)


class Rehearsal:
    def __init__(self, context: RunContext, scorer: Scorer) -> None:
        self._context = context
        self._scorer = _JudgedMetricsOnly(scorer.folder)
        self._judge = _CachedJudge(context)
        settings = context.settings
        self._agent = agent_for(
            settings,
            _CachedModel(context.model),
            context.tool_runner,
            context.environments,
            profile_of(settings.agent),
            context.user_identity,
        )

    def follow(self, jobs: Sequence[Job]) -> list[Rehearsed]:
        if not self._knows_all_tools(jobs):
            return [Rehearsed(job, "new") for job in jobs]
        cache = self._context.model.cache
        begun = [cache.peek(request) is not None for request in self._context.openings(jobs)]
        if not any(begun):
            return [Rehearsed(job, "new") for job in jobs]
        return run_async(self._follow_all(jobs, begun))

    def _knows_all_tools(self, jobs: Sequence[Job]) -> bool:
        """Tell whether the cache has the tools of each MCP server, which a first request names."""
        servers = self._context.tool_runner.servers
        return not jobs or all(servers.listing(each) for each in jobs[0].suite.mcp_servers)

    async def _follow_all(self, jobs: Sequence[Job], begun: Sequence[bool]) -> list[Rehearsed]:
        rehearsed = []
        for job, is_begun in zip(jobs, begun, strict=True):
            rehearsed.append(await self._follow(job) if is_begun else Rehearsed(job, "new"))
            # A cached trial never waits, and would leave no opening for a Ctrl-C.
            await asyncio.sleep(0)
        return rehearsed

    async def _follow(self, job: Job) -> Rehearsed:
        if self._context.setups.prepared(job.case) is None:
            return Rehearsed(job, "new")
        if self._could_act_unseen(job):
            return Rehearsed(job, "acted")
        self._judge.missing = []
        try:
            prepared = self._context.prepared(job)
            trial, _ = await run_trial(prepared, self._agent, self._scorer, self._judge)
        except _Halted as halt:
            return Rehearsed(job, halt.progress)
        return Rehearsed(job, "answered", trial, tuple(self._judge.missing))

    def _could_act_unseen(self, job: Job) -> bool:
        """Tell whether a reply could run something, though it only seems to read or talk."""
        if not self._context.capabilities.takes_tools:
            return job.suite.environment is not None
        skills = job.arm.skills
        if job.suite.environment or job.replay or any(skill.executor for skill in skills):
            return True
        # This harness turns prose into a call.
        can_run = job.suite.workspace or any(scripts_of(skill) for skill in skills)
        return job.arm.harness == "repair" and (can_run or bool(job.suite.mcp_servers))

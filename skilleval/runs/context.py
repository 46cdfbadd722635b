"""What the runs of one command share: the models, their cache and budget, and the sandbox."""

import copy
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from skilleval.agents.choice import agent_for
from skilleval.agents.toolbox import scripts_of
from skilleval.cache.store import open_store
from skilleval.core.calls import Request
from skilleval.core.errors import InputError
from skilleval.core.inputs import Skill
from skilleval.core.manifest import Manifest, Outcome
from skilleval.core.observer import Observer
from skilleval.core.settings import Settings
from skilleval.environments.runner import EnvironmentRunner
from skilleval.models.budget import Budget
from skilleval.models.key_notices import TESTED, KeyNotices, Role
from skilleval.models.programs.model import program_in
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.stack import ModelStack
from skilleval.models.throttle import Throttle
from skilleval.runs.loop import run_async
from skilleval.runs.trial import Job, jobs_of, whole_grid
from skilleval.scoring.scorer import Scorer
from skilleval.tools.runner import tool_runner_for


class RunContext:
    def __init__(self, settings: Settings, observer: Observer) -> None:
        self.settings = settings
        self.observer = observer
        self.store = open_store(settings.cache_dir)
        self.budget = Budget(settings.max_cost)
        self._off_limits = OffLimits(self.store.folder)
        # Every model of the command, for its tally.
        self._stacks: list[ModelStack] = []
        self._throttles: dict[tuple[str, str | None], Throttle] = {}
        self._helpers: dict[tuple[Settings, Role], ModelStack] = {}
        self._key_notices = KeyNotices(observer.say)
        self.model = self._stack(settings, TESTED)
        self.judge_stack = None
        if settings.judge_model:
            self.judge_stack = self.helper(
                "judge", settings.judge_model, settings.judge_api_base, settings.judge_api_key_env
            )
        self.tool_runner = tool_runner_for(settings, self.store, [Path(), self.store.folder])
        self.environments = EnvironmentRunner(self.tool_runner, self.store, settings.timeout)
        self.agent = agent_for(settings, self.model, self.tool_runner, self.environments)

    def on(self, settings: Settings, role: Role = TESTED) -> "RunContext":
        """With another model under test, and all else shared."""
        other = copy.copy(self)
        other.settings = settings
        other.model = self._stack(settings, role)
        other.agent = agent_for(settings, other.model, self.tool_runner, self.environments)
        return other

    def helper(
        self,
        role: str,
        model: str,
        api_base: str | None,
        api_key_env: str | None,
        key_option: str | None = None,
        **more: Any,
    ) -> ModelStack:
        """Return a model that is not under test, such as the judge.

        Without a server of its own, it takes the tested model's server, and by default its key.
        `key_option` is how the user chooses its key, if not by the role's flag. `more` are other
        settings of its own.
        """
        # An address that serves one kind of client is of no use to another.
        if api_base is None and program_in(model) == self.model.program:
            api_base = self.settings.api_base
            api_key_env = api_key_env or self.settings.api_key_env
        own = replace(
            self.settings,
            model=model,
            api_base=api_base,
            api_key_env=api_key_env,
            agent=None,
            agent_command=None,
            **more,
        )
        use = Role(role, key_option or f"--{role}-api-key-env")
        if (own, use) not in self._helpers:
            self._helpers[own, use] = self._stack(own, use, judging=True)
        return self._helpers[own, use]

    def _stack(self, settings: Settings, role: Role, judging: bool = False) -> ModelStack:
        stack = ModelStack(
            settings,
            self.store,
            self.budget,
            self.observer.say,
            self._off_limits,
            self._throttles,
            self._key_notices,
            role,
            judging,
        )
        self._stacks.append(stack)
        return stack

    def tally(self) -> Outcome:
        """So far. Its `seconds` count from no fixed time."""
        return Outcome(
            made=sum(stack.paid.made for stack in self._stacks),
            cached=sum(stack.cache.hits for stack in self._stacks),
            retries=sum(stack.retry.retries for stack in self._stacks),
            judge=sum(stack.paid.judged for stack in self._stacks),
            spent=self.budget.spent,
            seconds=time.monotonic(),
            cached_tokens=sum(stack.paid.cached_tokens for stack in self._stacks),
            saved=sum(stack.paid.saved for stack in self._stacks),
        )

    def outcome_since(self, before: Outcome) -> Outcome:
        now = self.tally()
        spent = None if now.spent is None else now.spent - (before.spent or 0.0)
        return Outcome(
            made=(made := now.made - before.made),
            cached=now.cached - before.cached,
            retries=now.retries - before.retries,
            judge=now.judge - before.judge,
            spent=spent if made else 0.0,
            seconds=now.seconds - before.seconds,
            cached_tokens=now.cached_tokens - before.cached_tokens,
            saved=now.saved - before.saved,
        )

    def hide(self, secret: Iterable[Path], skill: Skill) -> None:
        """From a real agent, which could else find the skill or the answers on disk."""
        paths = [*secret, *(Path(each.path) for each in skill.each if each.path)]
        self._off_limits.add(paths, [each.name for each in skill.each if each.path])

    def judge(self) -> ModelStack:
        if self.judge_stack is None:
            raise InputError(
                "The suite has assertions in prose, or a rubric, which take a judge. Name one with "
                "--judge-model: a capable model, and best not the one under test."
            )
        return self.judge_stack

    def openings(self, jobs: Iterable[Job]) -> Iterator[Request]:
        return (self.agent.opening(job.task, job.arm, job.seed) for job in jobs)

    def ready_for(self, manifest: Manifest, scorer: Scorer) -> int:
        """Refuses a run that lacks a key, a judge, a sandbox or a host. Counts its new trials."""
        scorer.load_code()
        judge = self._check(manifest, scorer)
        uncached = self.model.prepare(self.openings(jobs_of(manifest, whole_grid(manifest))))
        if judge and uncached:
            judge.get_ready()
        return uncached

    def _check(self, manifest: Manifest, scorer: Scorer) -> ModelStack | None:
        metrics = scorer.metrics_in(manifest.suite)
        judge = self.judge() if any(metric.needs_judge for metric in metrics) else None
        skills = [skill for arm in manifest.arms for skill in arm.skills]
        self.tool_runner.sandbox.hidden.append(Path(manifest.suite.path).parent)
        suite, agent = manifest.suite, self.settings.agent
        if agent and (suite.environment or any(skill.executor for skill in skills)):
            instead = "--model" + f" {agent}" * (agent != "command")
            raise InputError(
                f"--agent {agent} has its own tools, and cannot take an environment or a skill's "
                f"executor. Give {instead} in its place, to run them in skilleval's loop."
            )
        if not (agent or suite.workspace) and any(metric.needs_workspace for metric in metrics):
            raise InputError(
                "A metric checks the files that the agent leaves. Put `workspace: true` in the "
                "suite, or give --agent."
            )
        if agent == "command" and any(metric.needs_calls for metric in metrics):
            raise InputError("A command tells of no tool calls, so `tool_used` cannot be scored.")
        our_tools = not agent and (suite.workspace or any(map(scripts_of, skills)))
        if our_tools or any(metric.needs_sandbox for metric in metrics):
            run_async(self.tool_runner.prepare(None))
        if suite.environment and not self.settings.offline:
            run_async(self.environments.prepare(suite.environment))
        for skill in skills:
            if skill.executor:
                run_async(self.tool_runner.prepare(skill.executor))
        return judge

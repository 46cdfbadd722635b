"""What the runs of one command share: the models, their cache and budget, and the sandbox."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from skilleval.agents.loop import LoopAgent
from skilleval.agents.toolbox import scripts_of
from skilleval.cache.store import Store, default_folder
from skilleval.core.calls import Request
from skilleval.core.errors import InputError
from skilleval.core.manifest import Manifest
from skilleval.core.observer import Observer
from skilleval.core.settings import Settings
from skilleval.environments.sandbox import Sandbox
from skilleval.environments.workbench import Workbench
from skilleval.models.budget import Budget
from skilleval.models.stack import ModelStack
from skilleval.runs.loop import run_async
from skilleval.runs.trial import Job
from skilleval.scoring.scorer import Scorer


class Lab:
    def __init__(self, settings: Settings, observer: Observer) -> None:
        self.settings = settings
        self.observer = observer
        self.store = Store(Path(settings.cache_dir or default_folder() / "calls").expanduser())
        self.budget = Budget(settings.max_cost)
        self.model = ModelStack(settings, self.store, self.budget, observer.say)
        self.judge_stack = None
        if settings.judge_model:
            base = settings.judge_api_base or settings.api_base
            judging = replace(settings, model=settings.judge_model, api_base=base)
            self.judge_stack = ModelStack(judging, self.store, self.budget, observer.say, True)
        sandbox = Sandbox(settings.sandbox, [Path(), self.store.folder])
        hosts = [host.strip() for host in (settings.allow_host or "").split(",")]
        self.workbench = Workbench(sandbox, self.store, hosts, settings.offline)
        self.agent = LoopAgent(self.model, self.workbench, settings)

    def judge(self) -> ModelStack:
        if self.judge_stack is None:
            raise InputError(
                "The suite has assertions in prose, or a rubric, which take a judge. Name one with "
                "--judge-model: a capable model, and best not the one under test."
            )
        return self.judge_stack

    def openings(self, jobs: Iterable[Job]) -> Iterator[Request]:
        return (self.agent.opening(job.task, job.arm, job.seed) for job in jobs)

    def check(self, manifest: Manifest, scorer: Scorer) -> ModelStack | None:
        """Refuses a run that lacks a judge, a sandbox or a host. Returns its judge."""
        metrics = scorer.metrics_in(manifest.suite)
        judge = self.judge() if any(metric.needs_judge for metric in metrics) else None
        skills = [skill for arm in manifest.arms for skill in arm.skills]
        self.workbench.sandbox.hidden.append(Path(manifest.suite.path).parent)
        if any(metric.needs_sandbox for metric in metrics) or any(map(scripts_of, skills)):
            run_async(self.workbench.prepare(None))
        for skill in skills:
            if skill.executor:
                run_async(self.workbench.prepare(skill.executor))
        return judge

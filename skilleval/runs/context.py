"""What the runs of one command share: the models, their cache and budget, and the sandbox."""

import copy
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from skilleval.agents.choice import agent_for
from skilleval.agents.profile import profile_of
from skilleval.cache.store import open_store
from skilleval.core.calls import Request
from skilleval.core.capabilities import capabilities_of
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, Skill, Suite
from skilleval.core.manifest import Manifest, Outcome
from skilleval.core.model_spec import ModelSpec, judge_spec, tested_spec, user_spec
from skilleval.core.observer import Observer
from skilleval.core.own_agents import agent_name
from skilleval.core.plugins import AGENTS, AGENTS_AS_MODELS, program_in
from skilleval.core.protocols import Solver
from skilleval.core.records import replace
from skilleval.core.request_options import RequestOptions
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.core.values import digest
from skilleval.environments.runner import EnvironmentRunner
from skilleval.models.budget import Budget
from skilleval.models.key_notices import KeyNotices
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.stack import ModelResources, ModelStack
from skilleval.runs.loop import run_async
from skilleval.runs.mock_checks import check_mocks
from skilleval.runs.readers import require_readers
from skilleval.runs.servers import check_servers, list_tools
from skilleval.runs.setup_checks import check_for_a_program, check_for_a_prompt
from skilleval.runs.subject_copies import check_for_copies
from skilleval.runs.trial import Job, jobs_of, whole_grid
from skilleval.scoring.metric import Metric
from skilleval.scoring.scorer import Scorer
from skilleval.tools.runner import tool_runner_for
from skilleval.tools.setup import Setups
from skilleval.tools.skills import scripts_of

_NO_USER_MODEL = (
    "{} has a `user`, which is a brief for a simulated user. Name the model that plays it with "
    "--user-model."
)


class RunContext:
    def __init__(
        self, settings: Settings, observer: Observer, tested: ModelSpec | None = None
    ) -> None:
        """Set up the models and the tools. `tested` stands in for the model that is named."""
        self.observer = observer
        self.store = open_store(settings.cache_dir)
        self.budget = Budget(settings.max_cost)
        # The user has been told what the command will cost.
        self.is_announced = False
        self._off_limits = OffLimits(self.store.folder)
        self._working_metrics: set[type[Metric]] = set()
        # The tally counts the calls of all these.
        self._stacks: list[ModelStack] = []
        self._helpers: dict[ModelSpec, ModelStack] = {}
        self._resources = ModelResources(
            settings,
            self.store,
            self.budget,
            observer.say,
            observer.slowed,
            self._off_limits,
            KeyNotices(observer.say),
        )
        self.sight_tests = self._resources.sight_tests
        self._put_under_test(tested or tested_spec(settings))
        self.judge_stack = self._open_role(judge_spec(settings))
        self.user_stack = self._open_role(user_spec(settings))
        self.tool_runner = tool_runner_for(settings, self.store, [Path(), self.store.folder])
        self.setups = Setups(self.tool_runner.sandbox, self.store, settings.offline)
        self.environments = EnvironmentRunner(
            self.tool_runner.sandbox, self.store, settings, self.judge
        )
        self.agent = self._solver()

    def _put_under_test(self, spec: ModelSpec) -> None:
        self.settings = spec.under_test(self._resources.settings)
        self.model = self._stack(spec, is_tested=True)
        # A program takes no seed, even where it only stands in for a model.
        is_seeded = self.model.calling_program is None
        self.capabilities = replace(capabilities_of(spec.agent), is_seeded=is_seeded)

    def _open_role(self, spec: ModelSpec) -> ModelStack | None:
        if spec.model:
            return self.helper(spec)
        if options := spec.options_given():
            raise InputError(
                f"There is no {spec.role}, so {listing(options)} would have no effect. "
                f"Name one with {spec.model_option}."
            )
        return None

    def request_options(
        self, is_judged: bool, is_simulated: bool = True
    ) -> tuple[RequestOptions, ...]:
        """Return what the user added to the requests of the tested model and the other roles."""
        found = []
        if tested := self.model.request_options:
            found.append(replace(tested, role="model"))
        for stack in self._helpers.values():
            if stack is self.judge_stack and not is_judged:
                continue
            if stack is self.user_stack and not is_simulated:
                continue
            if stack.request_options and stack.request_options not in found:
                found.append(stack.request_options)
        return tuple(found)

    def _solver(self) -> Solver:
        profile = profile_of(self.settings.agent)
        return agent_for(
            self.settings,
            self.model,
            self.tool_runner,
            self.environments,
            profile,
            self.user_identity,
        )

    def user_identity(self) -> str:
        """Return what stands in cache keys for the model that plays the user, if there is one."""
        user = self.user_stack
        return digest(user.identity, user.endpoint) if user else ""

    def on(self, spec: ModelSpec) -> "RunContext":
        """Return a context with another model under test, and all else shared."""
        other = copy.copy(self)
        other._put_under_test(spec)
        other.agent = other._solver()
        return other

    def helper(self, spec: ModelSpec) -> ModelStack:
        """Return a model that is not under test, such as the judge.

        Without a server of its own, it takes the tested model's server, and by default its key and
        its headers. It never takes that model's effort or extra body.
        """
        # An address that serves one kind of client is of no use to another.
        if spec.api_base is None and program_in(spec.model) == self.model.calling_program:
            spec = spec.at_default_server(self.settings)
        spec = spec.with_default_prices(self.settings)
        if spec not in self._helpers:
            self._helpers[spec] = self._stack(spec, is_tested=False)
        return self._helpers[spec]

    def _stack(self, spec: ModelSpec, is_tested: bool) -> ModelStack:
        stack = ModelStack(spec, self._resources, is_tested)
        self._stacks.append(stack)
        return stack

    def tally(self) -> Outcome:
        """Count the command's calls so far. The `seconds` count from no fixed time."""
        return Outcome(
            made=sum(stack.paid.made for stack in self._stacks),
            cached=sum(stack.cache.hits for stack in self._stacks),
            retries=sum(stack.retries for stack in self._stacks),
            judge=sum(stack.paid.judged for stack in self._stacks),
            user=sum(stack.paid.as_user for stack in self._stacks),
            spent=self.budget.spent,
            seconds=time.monotonic(),
            cached_tokens=sum(stack.paid.cached_tokens for stack in self._stacks),
            saved=sum(stack.paid.saved for stack in self._stacks),
        )

    def outcome_since(self, before: Outcome) -> Outcome:
        now = self.tally()
        made = now.made - before.made
        spent: float | None
        if now.spent is not None:
            spent = now.spent - (before.spent or 0.0)
        elif made:
            spent = None
        else:
            spent = 0.0
        return Outcome(
            made=made,
            cached=now.cached - before.cached,
            retries=now.retries - before.retries,
            judge=now.judge - before.judge,
            user=now.user - before.user,
            spent=spent,
            seconds=now.seconds - before.seconds,
            cached_tokens=now.cached_tokens - before.cached_tokens,
            saved=now.saved - before.saved,
        )

    def hide(self, secret: Iterable[Path], skill: Skill) -> None:
        """Hide the skill and the answers from an agent, which could else find them on disk."""
        paths = [*secret, *(Path(each.path) for each in skill.each if each.path)]
        # A plugin's parts have its name before their own, which an agent's own skill may share.
        names = [each.name for each in skill.each if each.path and each.plugin is None]
        self._off_limits.add(paths, names)

    def judge(self) -> ModelStack:
        if self.judge_stack is None:
            raise InputError(
                "The suite has assertions in prose, a rubric or another metric that needs a judge. "
                "Name one with --judge-model: a capable model, and best not the one under test."
            )
        return self.judge_stack

    def set_up(self, suite: Suite) -> None:
        """Run a suite's set-up, and refuse files that are unfit for the agent."""
        self.run_setup(suite)
        program = agent_name(self.settings.agent)
        has_folder = suite.workspace or suite.environment or self.capabilities.has_own_workspace
        for case in suite.cases:
            prepared = self.setups.prepared(case) or case
            check_for_copies(case, prepared, suite)
            if not has_folder:
                check_for_a_prompt(case, prepared, suite.path)
            if program in AGENTS.built_in and not self.settings.agent_bypass:
                check_for_a_program(case, prepared, str(program), suite.path)

    def run_setup(self, suite: Suite) -> None:
        """Run the set-up commands of a suite's cases, but for those whose result is cached."""
        if any(case.setup for case in suite.cases):
            self.tool_runner.sandbox.hidden.append(Path(suite.path).parent)
            run_async(self.setups.run(suite.cases))

    def prepared(self, job: Job) -> Job:
        """Give a trial the files that its case's set-up left, if that has run. It runs nothing."""
        case = self.setups.prepared(job.case) or job.case
        return job if case is job.case else replace(job, case=case)

    def user_model(self) -> ModelStack:
        if self.user_stack is None:
            raise InputError(_NO_USER_MODEL.format("A case"))
        return self.user_stack

    def openings(self, jobs: Iterable[Job]) -> Iterator[Request]:
        jobs = map(self.prepared, jobs)
        return (self.agent.opening(job.task, job.arm, job.seed) for job in jobs)

    def ready_for(self, manifest: Manifest, scorer: Scorer) -> int:
        """Refuse a run that lacks a key, a judge, a sandbox or a host. Count its new trials."""
        judge = self.check(manifest, scorer)
        self.set_up(manifest.suite)
        # A set-up may have made an image.
        require_readers(self, manifest.suite, scorer)
        uncached = self._count_new(jobs_of(manifest, whole_grid(manifest)), manifest)
        if judge and uncached:
            judge.get_ready()
        if uncached and any(case.user for case in manifest.suite.cases):
            self.user_model().get_ready()
        return uncached

    def _count_new(self, jobs: Sequence[Job], manifest: Manifest) -> int:
        """Count the trials that are not cached. If there are any, see that each server starts."""
        if not (manifest.suite.mcp_servers and jobs):
            return self.model.prepare(self.openings(jobs))
        servers = self.tool_runner.servers
        files = self.prepared(jobs[0]).case.files
        list_tools(manifest, servers, files, self.observer, anew=False)
        uncached = self.model.prepare(self.openings(jobs))
        if uncached and list_tools(manifest, servers, files, self.observer, anew=True):
            return self.model.prepare(self.openings(jobs))
        return uncached

    def ready_for_jobs(self, jobs: Iterable[Job], manifest: Manifest) -> int:
        """Get ready for a later batch of a run, and count its new trials."""
        uncached = self.model.prepare(self.openings(jobs))
        if uncached and manifest.parameters and manifest.parameters.judge:
            self.judge().get_ready()
        if uncached and any(case.user for case in manifest.suite.cases):
            self.user_model().get_ready()
        return uncached

    def _needs_our_loop(self) -> str:
        agent = self.model.program
        instead = f"--model {agent}" if agent in AGENTS_AS_MODELS else "--model"
        return (
            f"--agent {agent} has its own tools, and cannot take an environment or a skill's "
            f"executor. Give {instead} in its place, to run them in skilleval's loop."
        )

    def _check_conversations(self, cases: Iterable[Case]) -> None:
        can = self.capabilities
        for case in cases:
            lacks = None
            if case.is_conversation and not can.holds_conversation:
                lacks = "hold a conversation, and case '{}' has `turns` or a `user`"
            elif case.history and not can.takes_history:
                lacks = "be given earlier messages, and case '{}' has a `history`"
            if lacks:
                raise InputError(
                    f"--agent {self.model.program} cannot {lacks.format(case.id)}. Give --model "
                    "in its place, to run the suite in skilleval's loop."
                )
            if case.user and self.user_stack is None:
                raise InputError(_NO_USER_MODEL.format(f"Case '{case.id}'"))

    def _check_machine(self, metrics: Iterable[Metric]) -> None:
        """Have each type of metric try the programs that it needs, once in a command."""
        for kind in {type(metric) for metric in metrics} - self._working_metrics:
            run_async(kind.check_machine(self.tool_runner.sandbox))
            self._working_metrics.add(kind)

    def check(self, manifest: Manifest, scorer: Scorer) -> ModelStack | None:
        """Refuse a suite or a skill that cannot run here. Return the judge, if it needs one."""
        scorer.load_code()
        metrics = scorer.metrics_in(manifest.suite)
        judge = self.judge() if any(metric.needs_judge for metric in metrics) else None
        require_readers(self, manifest.suite, scorer)
        skills = [skill for arm in manifest.arms for skill in arm.skills]
        self.tool_runner.sandbox.hidden.append(Path(manifest.suite.path).parent)
        copies = {folder for metric in metrics for folder in metric.off_limits()}
        self._off_limits.add(filter(Path.is_dir, copies), skills=())
        suite = manifest.suite
        can = self.capabilities
        has_executor = any(skill.executor for skill in skills)
        if (suite.environment and not can.plays_environments) or (
            has_executor and not can.takes_tools
        ):
            raise InputError(self._needs_our_loop())
        check_mocks(manifest, can, self.model.program)
        self._check_conversations(suite.cases)
        check_servers(suite, self.tool_runner.servers, can, self.model.program)
        has_workspace = can.has_own_workspace or suite.workspace
        if not has_workspace and any(metric.needs_workspace for metric in metrics):
            raise InputError(
                "A metric checks the files that the agent leaves. Put `workspace: true` in the "
                "suite, or give --agent."
            )
        if not can.reports_tool_calls and any(metric.needs_calls for metric in metrics):
            raise InputError(
                f"--agent {self.model.program} does not report its tool calls, so `tool_used` "
                "cannot be scored, nor can any other metric that reads them. Remove that metric, "
                "or use an agent that reports them."
            )
        our_tools = can.takes_tools and (suite.workspace or any(map(scripts_of, skills)))
        runs_code = our_tools or any(metric.needs_sandbox for metric in metrics)
        # A replay finds every command's result in the cache.
        if runs_code and not self.settings.offline:
            run_async(self.tool_runner.prepare(None))
            self._check_machine(metrics)
        if suite.environment:
            run_async(self.environments.prepare(suite))
            if self.environments.needs_judge(suite.environment):
                judge = self.judge()
        for skill in skills:
            if skill.executor:
                run_async(self.tool_runner.prepare(skill.executor))
        return judge

"""One trial of a user's agent in a fresh folder, behind the Model protocol."""

import asyncio
import inspect
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future

from skilleval.core.calls import Reply, Request, Usage
from skilleval.core.errors import CallFailed
from skilleval.core.model_spec import ModelSpec
from skilleval.core.plugins import AGENTS
from skilleval.core.protocols import Agent
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.core.values import digest
from skilleval.models.budget import Budget, at_prices
from skilleval.models.failures import CONTROLS
from skilleval.models.key_notices import KeyRoute
from skilleval.models.keys import redact
from skilleval.models.own_agent.trial import Loan, RunningTrial
from skilleval.models.programs.base import Program, Reading
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.programs.trial_folder import trial_folder


class OwnAgentModel:
    def __init__(
        self,
        agent: Agent,
        spec: ModelSpec,
        loan: Loan | None,
        budget: Budget,
        off_limits: OffLimits,
        timeout: float,
    ) -> None:
        self._agent = agent
        self._spec = spec
        self._loan = loan
        self._budget = budget
        self._off_limits = off_limits
        self._timeout = timeout
        self._version = f"{spec.agent_name} {agent.version}"
        self.endpoint = loan.model.endpoint if loan else None
        package = AGENTS.version(spec.agent) if isinstance(spec.agent, str) else None
        borrowed = (loan.model.identity, float(loan.temperature), loan.max_tokens) if loan else None
        self.identity = digest("own agent", spec.name, agent.version, package, borrowed)

    def prices(self) -> None:
        return None

    def prepare(self, requests: list[Request]) -> None:
        """Check nothing. The agent may reach its model in its own way, and need no key of ours."""

    def key_routes(self) -> list[KeyRoute]:
        return []

    async def complete(self, request: Request) -> Reply:
        with trial_folder(request.workspace or {}, Program.SKILLS, self._off_limits) as folder:
            trial = RunningTrial(request, folder.work, self._loan)
            started = time.perf_counter()
            try:
                answer = await self._answer(trial)
            finally:
                trial.end()
                # What a failed trial spent counts too. Borrowed calls were charged one by one.
                reported = [at_prices(usage, self._spec.prices) for usage in trial.usages]
                for usage in reported:
                    self._budget.charge(usage.cost, self._version)
            latency = time.perf_counter() - started
            usage = _total([*reported, *(reply.usage for reply in trial.replies)])
            if not (reported or trial.replies) and self._spec.prices != (0, 0):
                # It told nothing of its spending, which is therefore unknown.
                self._budget.charge(None, self._version)
            reading = Reading(answer=answer, actions=list(trial.actions))
            text, trace = folder.outcome(reading, [trial.system, trial.prompt])
        reply = Reply(
            text=text,
            finish="stop",
            usage=replace(usage, latency=latency),
            created=time.time(),
            model_version=self._version,
            dropped=tuple(sorted(CONTROLS)),
            trace=trace,
        )
        if not trial.replies:
            return reply
        last = trial.replies[-1]
        return replace(
            reply,
            # An answer that rests on a reply that was cut off is cut off too.
            finish=last.finish,
            model_version=f"{last.model_version or self._spec.model} in {self._version}",
            dropped=last.dropped,
        )

    async def _answer(self, trial: RunningTrial) -> str:
        """Run the agent. Whatever goes wrong in it leaves the trial unscored."""
        limit = asyncio.timeout(self._timeout)
        try:
            async with limit:
                answer = await _run(self._agent, trial)
        except (Exception, SystemExit) as error:  # The user's code can raise anything.
            if trial.failure:
                raise trial.failure from None
            if limit.expired():
                cause = f"it timed out after {self._timeout:g} s; --timeout allows more"
            else:
                cause = f"{type(error).__name__}: {error}"
            raise self._failure(cause) from error
        if trial.failure:
            raise trial.failure
        if not isinstance(answer, str):
            raise self._failure(f"`run` must return text, and returned {type(answer).__name__}")
        return answer

    def _failure(self, cause: str) -> CallFailed:
        said = shorten(encodable(redact(cause, self._spec.api_base)), 300)
        return CallFailed(f"{self._spec.agent_name} failed: {said}")


async def _run(agent: Agent, trial: RunningTrial) -> object:
    """Call `run` in a thread of its own, and await its result if it is async.

    A pool's thread would keep the process alive after an agent that never returns.
    """
    outcome: Future[tuple[object, BaseException | None]] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result((agent.run(trial), None))
        except BaseException as error:  # It is raised again below.
            outcome.set_result((None, error))

    threading.Thread(target=call, daemon=True).start()
    result, error = await asyncio.wrap_future(outcome)
    if error:
        raise error
    return await result if inspect.isawaitable(result) else result


def _total(usages: Sequence[Usage]) -> Usage:
    """Add up a trial's calls. A sum is unknown if any of its parts is."""
    if not usages:
        return Usage()
    totals = {}
    for name in ("input_tokens", "output_tokens", "cost", "cached_tokens", "saved"):
        parts = [getattr(usage, name) for usage in usages]
        if None not in parts:
            totals[name] = sum(parts)
    return Usage(**totals)

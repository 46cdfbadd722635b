"""Put a named model inside its wrappers: cache, guards, budget, retry and throttle."""

import shutil
from collections.abc import Callable, Iterable
from typing import Protocol

from msgspec import Struct, field

from skilleval.cache.store import Store
from skilleval.core.calls import Reply, Request
from skilleval.core.errors import InputError, Problem
from skilleval.core.extras import has_local_extra
from skilleval.core.invocation import Invocation
from skilleval.core.model_spec import ModelSpec, Prices
from skilleval.core.own_agents import own_agent
from skilleval.core.plugins import AGENTS, AGENTS_AS_MODELS, program_in
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import listing, suggest
from skilleval.core.values import digest
from skilleval.models.budget import Budget, Budgeted, Payer, priced
from skilleval.models.cached import Cached, request_key
from skilleval.models.facts import Facts, facts_of
from skilleval.models.key_notices import Announced, KeyNotices, KeyRoute
from skilleval.models.keys import models_with_keys
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.local.model import LocalModel
from skilleval.models.meter import count_call
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.provider import ProviderModel
from skilleval.models.retry import Retrying
from skilleval.models.sight import Sight, SightGuard, SightTests
from skilleval.models.text_tools import as_plain_text
from skilleval.models.throttle import Throttle
from skilleval.models.truncation import TruncationGuard, may_truncate
from skilleval.models.waiting import ServerQueue

# A thinking model may take minutes for a reply, and an agent for its trial.
_USUAL_TIMEOUT = 600


def no_model_message(typed: Invocation | None = None, api_base: str | None = None) -> str:
    """Say which flags would name a model on this machine, each added to what was `typed`."""
    if api_base:
        return "No model is named. Add --model, with the name that your server uses."

    def command(flag: str, name: str) -> str:
        return typed.with_flag(flag, name).line() if typed else f"{flag} {name}"

    ways = []
    for variable, model in models_with_keys().items():
        ways.append(f"  With {variable}: {command('--model', model)}")
    for name in AGENTS_AS_MODELS:
        if shutil.which(AGENTS.load(name).EXECUTABLE):
            ways.append(f"  With the login of {name}: {command('--agent', name)}")
    if has_local_extra():
        ways.append(f"  With a small model, and no key: {command('--model', 'local')}")
    if ways:
        lines = ["No model is named. With what is set on this machine, these would work.", *ways]
    else:
        lines = [
            "No model is named. Give --model PROVIDER/NAME, and set that provider's API key in "
            "the environment."
        ]
    lines.append("For a server of your own, give its address with --api-base, and its --model.")
    lines.append('To name a model once for every command, put model = "NAME" in skilleval.toml.')
    if typed and typed.withheld:
        lines.append(typed.reminder())
    return "\n".join(lines)


class Backend(Model, Protocol):
    """A backend really answers a request. It is a provider, the embedded model or an agent."""

    @property
    def identity(self) -> str:
        """Return what stands for this model in cache keys."""

    @property
    def endpoint(self) -> str | None:
        """Return its server's address, without any secret."""

    def prices(self) -> Prices | None:
        """Return its list prices, where they are known. This needs no key."""

    def prepare(self, requests: list[Request]) -> None:
        """Refuse now whatever would fail every call, such as a missing key."""

    def key_routes(self) -> list[KeyRoute]:
        """Return where its keys go, unless that is their own provider."""


class ModelResources(Struct, frozen=True):
    """All the models of one command share these."""

    settings: Settings
    store: Store
    budget: Budget
    say: Callable[[str], None]
    # It is told the seconds of each wait for a rate limit.
    slowed: Callable[[float], None]
    off_limits: OffLimits
    key_notices: KeyNotices
    # There is one for each model's name and address, whatever its roles.
    throttles: dict[tuple[str, str | None], Throttle] = field(default_factory=dict)
    # There is one for each address.
    queues: dict[str | None, ServerQueue] = field(default_factory=dict)
    sight_tests: SightTests = field(default_factory=SightTests)


def _backend(spec: ModelSpec, resources: ModelResources, borrowed: "ModelStack | None") -> Backend:
    """Return what answers for a model. The code for agents is imported only where it is needed."""
    name = spec.name
    settings = resources.settings
    if agent := own_agent(spec.agent):
        from skilleval.models.own_agent.model import OwnAgentModel
        from skilleval.models.own_agent.trial import Loan

        loan = None
        if borrowed:
            loan = Loan(borrowed, settings.temperature, settings.max_tokens)
        else:
            _refuse_request_options(spec, f"The agent {name} borrows no model")
        timeout = settings.timeout or _USUAL_TIMEOUT
        return OwnAgentModel(agent, spec, loan, resources.budget, resources.off_limits, timeout)
    if spec.agent or program_in(name):
        from skilleval.models.programs.model import ProgramModel

        return ProgramModel(spec, settings, resources.store, resources.off_limits)
    if not name:
        raise InputError(no_model_message())
    if name in CHECKPOINTS:
        _refuse_request_options(spec, f"The embedded model {name} runs on this machine")
        return LocalModel(CHECKPOINTS[name], resources.say, spec.model_option)
    if name.startswith("local:"):
        raise InputError(f"There is no embedded model '{name}'. {suggest(name, CHECKPOINTS)}")
    return ProviderModel(spec, settings, resources.store, resources.queues)


def _refuse_request_options(spec: ModelSpec, cause: str) -> None:
    """Refuse what the user added to the requests of a model that sends none to a server."""
    options = spec.options_given()
    if spec.api_base and ModelSpec.header_option in options:
        # Those headers belong to --api-base, where another role may use them.
        options.remove(ModelSpec.header_option)
    if options:
        message = f"{cause}, so {listing(options)} would have no effect."
        raise InputError(Problem(message, "Leave that out, or name a model on a server."))


class ModelStack:
    def __init__(
        self, spec: ModelSpec, resources: ModelResources, is_tested: bool, is_borrowed: bool = False
    ) -> None:
        """Wrap the model. A borrowed one answers a user's agent, within that agent's trials."""
        settings = resources.settings
        self._spec = spec
        self._is_tested = is_tested
        self._is_borrowed = is_borrowed
        self._offline = settings.offline
        self._borrowed: ModelStack | None = None
        self._is_own_agent = bool(own_agent(spec.agent))
        if spec.model and self._is_own_agent:
            alone = replace(spec, agent=None)
            self._borrowed = ModelStack(alone, resources, is_tested, is_borrowed=True)
        self._backend = _backend(spec, resources, self._borrowed)
        self.name = spec.name
        self.request_options = spec.request_options
        self.endpoint = self._backend.endpoint
        # This is the agent that answers, whether it has its own tools or stands in for a model.
        self.program = spec.agent_name or program_in(spec.model)

        is_provider = isinstance(self._backend, ProviderModel)
        self._spells_out_tools = not (is_provider and settings.tool_protocol == "auto")
        could_truncate = is_provider and may_truncate(self.name, self.endpoint)

        self._announced = Announced(
            self._backend, self._backend.key_routes, spec, resources.key_notices
        )
        throttle = resources.throttles.setdefault((self.name, self.endpoint), Throttle(settings))
        timeout = settings.timeout or _USUAL_TIMEOUT
        self._retry = Retrying(self._announced, throttle, timeout, resources.slowed)
        sender: Model = self._retry
        if self._is_own_agent:
            # Its borrowed calls are retried and throttled one by one, and the whole trial is not.
            sender = self._backend
        payer = self._payer(resources.budget)
        if spec.agent and not self._is_own_agent:
            from skilleval.models.programs.model import ProgramModel
            from skilleval.models.programs.session import WholeSessions

            assert isinstance(self._backend, ProgramModel)
            # Its turns are paid for one by one, and the whole trial counts as one call.
            sender = WholeSessions(Budgeted(sender, payer, self._price), self._backend)
            payer = None
        self.paid = Budgeted(sender, payer, self._price)
        facts = self.facts if is_provider else None
        self.sight = Sight(spec, self.endpoint, facts, self.paid, resources.store)
        guarded: Model = self.paid
        if could_truncate:
            guarded = TruncationGuard(guarded, self.name, spec.role)
        guarded = SightGuard(guarded, self.sight, resources.sight_tests)
        caller = None if settings.offline else guarded
        self.cache = Cached(caller, resources.store, self._key, self._price, could_truncate)

    @property
    def identity(self) -> str:
        """Return what stands for this model in cache keys. Headers are no part of it."""
        spec = self._spec
        if not (spec.reasoning_effort or spec.extra_body):
            return self._backend.identity
        return digest(self._backend.identity, spec.reasoning_effort, spec.extra_body)

    @property
    def is_embedded(self) -> bool:
        return isinstance(self._backend, LocalModel)

    @property
    def retries(self) -> int:
        return self._borrowed.retries if self._borrowed else self._retry.retries

    @property
    def calling_program(self) -> str | None:
        """Return the agent that calls this model's server, or None where skilleval calls it."""
        return self._borrowed.program if self._borrowed else self.program

    def _payer(self, budget: Budget) -> Payer | None:
        if self._is_free():
            return None
        if self._is_borrowed:
            return budget.pay_within_trial
        if self._is_own_agent:
            return budget.admit
        return budget.pay

    def _is_free(self) -> bool:
        if self._spec.prices == (0, 0):
            return True
        return self.name in CHECKPOINTS and not self.is_at_stated_prices

    def _key(self, request: Request) -> str:
        # The text protocol's wording shapes the reply, so it must be in the key.
        sent = as_plain_text(request) if self._spells_out_tools else request
        return request_key(self.identity, self.endpoint, sent)

    def _price(self, reply: Reply) -> Reply:
        """Apply the stated prices. Another role's model takes them only if it has none."""
        if not self._is_tested and reply.usage.cost is not None:
            return reply
        return priced(reply, self._spec.prices)

    def prices(self) -> Prices | None:
        """Return the prices, or None where they are unknown. This needs no key."""
        if self._is_tested:
            return self._spec.prices or self._backend.prices()
        return self._backend.prices() or self._spec.prices

    @property
    def is_at_stated_prices(self) -> bool:
        """Tell whether the user's prices hold, whatever the provider reports."""
        return self._is_tested and self._spec.prices is not None

    @property
    def facts(self) -> Facts:
        """Return what litellm's table says of a provider's model. This needs no key."""
        if isinstance(self._backend, ProviderModel):
            return facts_of(self._backend.identity)
        return Facts()

    def peek(self, request: Request) -> Reply | None:
        """Return the cached reply with its key, if there is one. This is no call and no hit."""
        reply = self.cache.peek(request)
        return reply and replace(reply, key=self._key(request), cached=True)

    def get_ready(self) -> None:
        """Get ready for calls that cannot be known in advance."""
        self._prepare_backend([])

    def prepare(self, requests: Iterable[Request]) -> int:
        """Get ready for the requests that are not cached (keys, downloads), and count them."""
        misses = 0
        distinct = {}
        for request in requests:
            if self.cache.peek(request) is None:
                misses += 1
                # Only an embedded model looks at them, for their length.
                if self.name in CHECKPOINTS:
                    distinct[request.messages] = request
        if misses:
            self._prepare_backend(list(distinct.values()))
        return misses

    def _prepare_backend(self, requests: list[Request]) -> None:
        if not self._offline:
            self._backend.prepare(requests)
            self._announced.expect_calls()

    async def complete(self, request: Request) -> Reply:
        reply = await self.cache.complete(request)
        # A hit counts too: on a rerun, only the bad cases are sent, and that is no outage.
        self._retry.answered(request.arm)
        # A borrowed call is paid for as a part of its agent's trial.
        if not self._is_borrowed:
            count_call(request, reply)
        return reply

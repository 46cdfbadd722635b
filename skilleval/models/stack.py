"""A named model inside its wrappers: cache, truncation guard, budget, retry, throttle."""

import shutil
from collections.abc import Callable, Iterable

from skilleval.cache.store import Store
from skilleval.core.calls import Reply, Request
from skilleval.core.errors import InputError
from skilleval.core.protocols import Model
from skilleval.core.settings import Settings
from skilleval.core.text import suggest
from skilleval.models.budget import Budget, Budgeted, Prices, priced
from skilleval.models.cached import Cached, request_key
from skilleval.models.key_notices import Announced, KeyNotices, KeyRoute, Role
from skilleval.models.keys import models_with_keys
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.local.model import LocalModel
from skilleval.models.programs.model import PROGRAMS, ProgramModel, program_in
from skilleval.models.programs.off_limits import OffLimits
from skilleval.models.provider import ProviderModel
from skilleval.models.retry import Retrying
from skilleval.models.text_tools import as_plain_text
from skilleval.models.throttle import Throttle, Throttled
from skilleval.models.truncation import TruncationGuard, may_truncate


def no_model_message(command: str = "", api_base: str | None = None) -> str:
    """Which flags would work here, after `command`."""
    if api_base:
        return f"No model is named. Give the name that your server uses: {command}--model NAME"
    lines = ["No model is named. With what is set on this machine, these would work:"]
    for variable, model in models_with_keys().items():
        lines.append(f"  {command}--model {model}    # uses {variable}")
    for name, kind in PROGRAMS.items():
        if kind.EXECUTABLE and shutil.which(kind.EXECUTABLE):
            lines.append(f"  {command}--agent {name}    # uses its login")
    lines.append(f"  {command}--model local    # small, on this machine, no key")
    lines.append("For a server of your own: --model NAME --api-base http://localhost:8000/v1")
    return "\n".join(lines)


class ModelStack:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        budget: Budget,
        say: Callable[[str], None],
        off_limits: OffLimits,
        throttles: dict[tuple[str, str | None], Throttle],
        key_notices: KeyNotices,
        role: Role,
        judging: bool = False,
    ) -> None:
        name, self.program = settings.model or "", settings.agent or program_in(settings.model)
        self._source: LocalModel | ProviderModel | ProgramModel
        if self.program:
            self._source = ProgramModel(settings, store, off_limits)
            name = self._source.name
        elif not name:
            raise InputError(no_model_message())
        elif name in CHECKPOINTS:
            self._source = LocalModel(CHECKPOINTS[name], say)
        elif name.startswith("local:"):
            raise InputError(f"There is no embedded model '{name}'. {suggest(name, CHECKPOINTS)}")
        else:
            self._source = ProviderModel(name, settings, store)
        self.name, self.endpoint = name, self._source.endpoint
        self._offline = settings.offline
        prices = None
        if settings.input_price is not None and settings.output_price is not None:
            prices = (settings.input_price, settings.output_price)
        self._prices = prices
        throttle = throttles.setdefault((name, self.endpoint), Throttle(settings))
        self._announced = Announced(self._source, self._key_routes, role, key_notices)
        self.retry = Retrying(
            Throttled(self._announced, throttle), settings.timeout or (600 if self.program else 60)
        )
        self._judging = judging
        free = prices == (0, 0) or (name in CHECKPOINTS and (judging or not prices))
        self.paid = Budgeted(self.retry, None if free else budget, self._price)
        native = settings.tool_protocol == "auto" and isinstance(self._source, ProviderModel)
        self._text_tools = not native
        watched = isinstance(self._source, ProviderModel) and may_truncate(name, self.endpoint)
        caller: Model | None = self.paid
        if settings.offline:
            caller = None
        elif watched:
            caller = TruncationGuard(self.paid, name, role.name)
        self.cache = Cached(caller, store, self._key, self._price, watched)

    def _key(self, request: Request) -> str:
        # The text protocol's wording shapes the reply, so it must be in the key.
        sent = as_plain_text(request) if self._text_tools else request
        return request_key(self._source.identity, self.endpoint, sent)

    def _key_routes(self) -> list[KeyRoute]:
        if isinstance(self._source, LocalModel):
            return []
        return self._source.key_routes()

    def _price(self, reply: Reply) -> Reply:
        """Stated prices are the tested model's. They hold for a judge only if it has none."""
        return (
            reply if self._judging and reply.usage.cost is not None else priced(reply, self._prices)
        )

    def get_ready(self) -> None:
        """For calls that cannot be known in advance."""
        if not self._offline:
            self._source.prepare([])
            self._announced.expect_calls()

    def prices(self) -> Prices | None:
        """None where unknown. It needs no key."""
        if self._judging:
            return self._source.prices() or self._prices
        return self._prices or self._source.prices()

    def prepare(self, requests: Iterable[Request]) -> int:
        """Get ready for those that are not cached (keys, downloads), and count them."""
        misses, distinct = 0, {}
        for request in requests:
            if self.cache.peek(request) is None:
                misses += 1
                # Only an embedded model looks at them, for their length.
                distinct[request.messages if self.name in CHECKPOINTS else ()] = request
        if misses and not self._offline:
            self._source.prepare(list(distinct.values()))
            self._announced.expect_calls()
        return misses

    async def complete(self, request: Request) -> Reply:
        reply = await self.cache.complete(request)
        # A hit counts too: on a rerun, only the bad cases are sent, and that is no outage.
        self.retry.answered(request.arm)
        return reply

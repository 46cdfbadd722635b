"""Call a model behind an API, and leave out the parts of a request that it refuses."""

import os
import time

from skilleval.cache.store import Store
from skilleval.core.calls import Reply, Request, Usage
from skilleval.core.model_spec import ModelSpec, Prices
from skilleval.core.settings import Settings
from skilleval.core.text import encodable
from skilleval.models.client_choice import choose_client
from skilleval.models.facts import facts_of
from skilleval.models.failures import TIMED_OUT, classify, file_refused, is_overflow
from skilleval.models.fallbacks import Form
from skilleval.models.key_notices import KeyRoute, foreign_routes
from skilleval.models.keys import public_address, redact
from skilleval.models.refusals import Refusal
from skilleval.models.text_tools import with_calls
from skilleval.models.waiting import ServerQueue
from skilleval.models.wire import Answered, Client, Json, reply_of


def _address_from_environment(model: str) -> str | None:
    """Return the address that litellm would take from a variable. The cache must know of it."""
    prefix, slash, _ = model.partition("/")
    if slash:
        provider = prefix
    elif model.startswith("claude"):
        provider = "anthropic"
    else:
        provider = "openai"
    stem = provider.upper().removesuffix("_CHAT")
    return os.environ.get(f"{stem}_BASE_URL") or os.environ.get(f"{stem}_API_BASE")


class ProviderModel:
    def __init__(
        self,
        spec: ModelSpec,
        settings: Settings,
        store: Store,
        queues: dict[str | None, ServerQueue],
    ) -> None:
        """`queues` holds one for each server that the command calls."""
        self.identity = spec.name
        self._settings = settings
        self._store = store
        self._spec = spec
        self._address = spec.api_base or _address_from_environment(spec.name)
        self.endpoint = public_address(self._address) if self._address else None
        self._client: Client | None = None
        self._queue = queues.setdefault(self.endpoint, ServerQueue(settings.concurrency))
        # The model has refused these parts of a request, so they are no longer sent.
        self._refused: frozenset[str] = frozenset()

    def prices(self) -> Prices | None:
        return facts_of(self.identity).prices

    def prepare(self, requests: list[Request]) -> None:
        self._connect()

    def key_routes(self) -> list[KeyRoute]:
        """Return where the key goes, unless that is known to be its own provider."""
        client = self._connect()
        if client.key_sent is None:
            return []
        if self._address:
            return foreign_routes([client.key_sent], self._address)
        # A judge takes over the variable that --api-key-env names, even at another provider.
        if self._spec.api_key_env and client.provider.upper() not in client.key_sent:
            return [KeyRoute(client.key_sent, f"the provider {client.provider}")]
        return []

    def _connect(self) -> Client:
        if self._client is None:
            is_own_server = bool(self._address)
            self._client = choose_client(self._spec, self._settings, self._store, is_own_server)
        return self._client

    async def complete(self, request: Request) -> Reply:
        client = self._connect()
        form = Form(request, self._refused, text_only=self._settings.tool_protocol != "auto")
        while True:
            started = time.perf_counter()
            body = form.body()
            try:
                answered = await self._send(client, body, request.timeout)
                break
            except Refusal as raised:
                refusal = self._fit_to_show(raised)
                if is_overflow(refusal):
                    usage = Usage(cost=0.0, context_share=1.0)
                    return Reply("", "context_overflow", usage, time.time())
                if request.attachments and (failure := file_refused(refusal)):
                    raise failure from None
                if not form.adapt(refusal):
                    raise classify(refusal, client, self._spec) from None
        # Only now is it sure that those parts were the cause.
        self._refused |= form.lasting
        latency = time.perf_counter() - started
        reply = reply_of(answered, client.facts, latency, form.dropped, "tools" in body)
        return with_calls(reply) if form.calls_in_text and request.tools else reply

    async def _send(self, client: Client, body: Json, timeout: float | None) -> Answered:
        try:
            async with self._queue.waiting(timeout):
                return await client.send(body)
        except TimeoutError:
            message = f"no reply within {timeout:g} s; --timeout allows more"
            raise Refusal(TIMED_OUT, message) from None

    def _fit_to_show(self, refusal: Refusal) -> Refusal:
        """Return the refusal with a message that holds no key."""
        if refusal.status is None:
            message = f"no connection to {self.endpoint or 'the provider'}, or it was dropped"
        else:
            message = encodable(redact(refusal.message, self._address))
        return Refusal(refusal.status, message, refusal.headers, refusal.body)

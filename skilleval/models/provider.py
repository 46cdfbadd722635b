"""Call a model behind an API, and drop the controls that it refuses."""

import asyncio
import os
import time

from skilleval.cache.store import Store
from skilleval.core.calls import Reply, Request, Usage
from skilleval.core.errors import CallFailed, RunStopped
from skilleval.core.model_spec import ModelSpec, Prices
from skilleval.core.settings import Settings
from skilleval.core.text import encodable, shorten
from skilleval.models.any_provider import LitellmClient, litellm
from skilleval.models.facts import facts_of, litellm_folder
from skilleval.models.failures import classify, is_overflow, refused_controls
from skilleval.models.key_notices import KeyRoute, foreign_routes
from skilleval.models.keys import public_address, redact
from skilleval.models.text_tools import as_plain_text, with_calls
from skilleval.models.wire import Answered, Client, Refusal, body_of, reply_of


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
    def __init__(self, spec: ModelSpec, settings: Settings, store: Store) -> None:
        self.identity = spec.name
        self._settings = settings
        self._store = store
        self._spec = spec
        self._address = spec.api_base or _address_from_environment(spec.name)
        self.endpoint = public_address(self._address) if self._address else None
        self._client: Client | None = None
        self._dropped: set[str] = set()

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
        if self._client is not None:
            return self._client
        if self._spec.api_base and self._goes_direct():
            from skilleval.models.direct import DirectClient

            self._client = DirectClient(self._spec, self._spec.api_base)
        else:
            self._client = LitellmClient(self._spec, is_own_server=bool(self._address))
        return self._client

    def _goes_direct(self) -> bool:
        """Tell whether the server can be called without litellm."""
        prefix, slash, _ = self.identity.partition("/")
        as_sent = f"openai/{self.identity.removeprefix('openai/')}"
        if self._settings.client == "litellm" or not facts_of(as_sent).is_plain:
            return False
        if not slash or prefix == "openai":
            return True
        # Only litellm knows whether this is a provider, or an owner as in meta-llama/Llama-3.
        key = f"providers:{litellm_folder().stat().st_mtime_ns}"
        providers = self._store.get(key, list[str])
        if providers is None:
            providers = [getattr(each, "value", each) for each in litellm().provider_list]
            self._store.set(key, providers)
        return prefix not in providers

    async def complete(self, request: Request) -> Reply:
        client = self._connect()
        uses_tools = bool(request.tools) or any(m.tool_calls for m in request.messages)
        dropped = set(self._dropped)
        if not uses_tools:
            dropped.discard("tools")
        while True:
            started = time.perf_counter()
            # With every tool withdrawn, providers refuse the earlier calls unless they are text.
            native = self._settings.tool_protocol == "auto" and "tools" not in dropped
            in_text = uses_tools and not (native and request.tools)
            sent = as_plain_text(request) if in_text else request
            try:
                answered = await _send(client, sent, dropped)
            except Refusal as refusal:
                status = refusal.status
                message = encodable(redact(refusal.message, self._address))
                if is_overflow(status, message):
                    usage = Usage(cost=0.0, context_share=1.0)
                    return Reply("", "context_overflow", usage, time.time())
                if refused := refused_controls(status, message, uses_tools) - dropped:
                    dropped |= refused
                    continue
                raise self._failure(refusal, message, client) from None
            # Only now is it sure that the control was the cause.
            self._dropped |= dropped
            reply = reply_of(answered, client.facts, time.perf_counter() - started, dropped)
            return with_calls(reply) if in_text and request.tools else reply

    def _failure(self, refusal: Refusal, message: str, client: Client) -> CallFailed | RunStopped:
        if refusal.status is None:
            message = f"no connection to {self.endpoint or 'the provider'}, or it was dropped"
        said = shorten(message, 300)
        return classify(refusal.status, said, refusal.headers, client.key_name, self._spec)


async def _send(client: Client, request: Request, dropped: set[str]) -> Answered:
    try:
        # A client's own time-out is for each read, which a trickling server never trips.
        async with asyncio.timeout(request.timeout):
            return await client.send(body_of(request, dropped), request.timeout)
    except TimeoutError:
        raise Refusal(
            408, f"no reply within {request.timeout:g} s; --timeout allows more"
        ) from None

"""Choose between the direct client, which is quick, and litellm, which reaches every provider."""

from typing import Any

from skilleval.cache.store import Store
from skilleval.core.model_spec import ModelSpec
from skilleval.core.settings import Settings
from skilleval.models.facts import facts_of, litellm_folder
from skilleval.models.hosted import Route, hosted_route
from skilleval.models.wire import Client


def choose_client(spec: ModelSpec, settings: Settings, store: Store, is_own_server: bool) -> Client:
    """Return the client for a model. Each is imported only when it is chosen."""
    if settings.client == "litellm":
        return _litellm_client(spec, settings, is_own_server)
    if spec.api_base:
        if route := _own_server_route(spec, spec.api_base, settings, store):
            from skilleval.models.direct import DirectClient

            return DirectClient(spec, route)
    elif route := hosted_route(spec):
        from skilleval.models.hosted_client import HostedClient

        return HostedClient(spec, route)
    return _litellm_client(spec, settings, is_own_server)


def _litellm_client(spec: ModelSpec, settings: Settings, is_own_server: bool) -> Client:
    from skilleval.models.any_provider import LitellmClient

    _import_litellm(settings)
    return LitellmClient(spec, is_own_server)


def _import_litellm(settings: Settings) -> Any:
    """Start the workers first, so that they import litellm while this process does."""
    from skilleval.models.litellm_calls.library import litellm
    from skilleval.models.litellm_calls.workers import WORKERS

    WORKERS.start(settings.concurrency)
    return litellm()


def _own_server_route(
    spec: ModelSpec, address: str, settings: Settings, store: Store
) -> Route | None:
    """Return the route to the server of --api-base, or None if the model needs litellm."""
    model = spec.name.removeprefix("openai/")
    if not facts_of(f"openai/{model}").is_plain:
        return None
    prefix, slash, _ = spec.name.partition("/")
    if slash and prefix != "openai" and prefix in _litellm_providers(settings, store):
        return None
    return Route("openai", model, address, spec.api_key_env or "OPENAI_API_KEY")


def _litellm_providers(settings: Settings, store: Store) -> list[str]:
    """List the prefixes that name a provider, and not an owner as in meta-llama/Llama-3."""
    key = f"providers:{litellm_folder().stat().st_mtime_ns}"
    providers = store.get(key, list[str])
    if providers is None:
        listed = _import_litellm(settings).provider_list
        providers = [getattr(each, "value", each) for each in listed]
        store.set(key, providers)
    return providers

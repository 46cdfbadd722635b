"""Tell which hosted models can be called without litellm, and where.

A model qualifies only if litellm would send our request as it stands. In any doubt, and where a key
is missing, the answer is no, and litellm deals with it.
"""

import os
from urllib.parse import urlsplit

from msgspec import Struct

from skilleval.core.model_spec import ModelSpec
from skilleval.core.settings import address_problems
from skilleval.models.facts import Facts, facts_of
from skilleval.models.keys import first_set
from skilleval.models.list_prices import can_be_priced


class Route(Struct, frozen=True):
    """Where the direct client sends a model's calls."""

    provider: str
    # This is the name that the provider knows, without litellm's prefix.
    model: str
    address: str
    key_name: str


class Host(Struct, frozen=True, kw_only=True):
    """A provider whose own route is OpenAI-compatible. Its variables are in litellm's order."""

    address: str
    address_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    # litellm passes these levels of reasoning effort on, and translates any other.
    plain_efforts: tuple[str, ...] = ()


_USUAL_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")

HOSTS = {
    "openai": Host(
        address="https://api.openai.com/v1",
        address_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        key_variables=("OPENAI_API_KEY",),
    ),
    "deepseek": Host(
        address="https://api.deepseek.com/beta",
        address_variables=("DEEPSEEK_API_BASE",),
        key_variables=("DEEPSEEK_API_KEY",),
    ),
    "groq": Host(
        address="https://api.groq.com/openai/v1",
        address_variables=("GROQ_API_BASE",),
        key_variables=("GROQ_API_KEY",),
        plain_efforts=_USUAL_EFFORTS,
    ),
    "openrouter": Host(
        address="https://openrouter.ai/api/v1",
        address_variables=("OPENROUTER_API_BASE",),
        key_variables=("OPENROUTER_API_KEY",),
        plain_efforts=_USUAL_EFFORTS,
    ),
    "together_ai": Host(
        address="https://api.together.ai/v1",
        address_variables=("TOGETHER_AI_API_BASE",),
        key_variables=(
            "TOGETHER_API_KEY",
            "TOGETHER_AI_API_KEY",
            "TOGETHERAI_API_KEY",
            "TOGETHER_AI_TOKEN",
        ),
    ),
    "xai": Host(
        address="https://api.x.ai/v1",
        address_variables=("XAI_API_BASE",),
        key_variables=("XAI_API_KEY",),
        plain_efforts=_USUAL_EFFORTS,
    ),
}

# These change how a call is made, and only litellm or OpenAI's library reads them.
_VARIABLES_FOR_LITELLM = (
    "LITELLM_ROUTE_ALL_CHAT_OPENAI_TO_RESPONSES",
    "OPENAI_CUSTOM_HEADERS",
    "OPENAI_ORG_ID",
    "OPENAI_PROJECT_ID",
    "OR_APP_NAME",
    "OR_SITE_URL",
    "SSL_CERTIFICATE",
    "SSL_ECDH_CURVE",
    "SSL_SECURITY_LEVEL",
    "SSL_VERIFY",
    "USE_LITELLM_PROXY",
)


def hosted_route(spec: ModelSpec) -> Route | None:
    """Return the route to a model at its own provider, or None if it needs litellm."""
    provider, slash, model = spec.name.partition("/")
    if not slash:
        provider = "openai"
        model = spec.name
    host = HOSTS.get(provider)
    if host is None or first_set(*_VARIABLES_FOR_LITELLM):
        return None
    if not _is_sent_unchanged(provider, model, facts_of(f"{provider}/{model}")):
        return None
    # An extra field can switch on something that has a price of its own, such as a web search.
    if spec.extra_body:
        return None
    if spec.reasoning_effort and spec.reasoning_effort not in host.plain_efforts:
        return None
    key_name = spec.api_key_env or first_set(*host.key_variables)
    address = _address(host)
    if key_name is None or address is None:
        return None
    return Route(provider, model, address, key_name)


def _is_sent_unchanged(provider: str, model: str, facts: Facts) -> bool:
    if facts.known.get("mode", "chat") != "chat" or model.startswith("responses/"):
        return False
    if not can_be_priced(facts):
        return False
    if provider == "openrouter":
        # Few of its models are in the table, but it takes one format for all, and tells each cost.
        return "/" in model and not model.startswith("openrouter/")
    # litellm guesses the needs and the price of a model that is not in its table.
    if facts.known.get("litellm_provider") != provider or not facts.prices:
        return False
    if provider == "openai":
        return facts.is_plain and model.startswith(("gpt-3", "gpt-4"))
    if provider == "groq":
        # For the others, litellm turns a request for JSON into a tool.
        return bool(facts.known.get("supports_response_schema"))
    return True


def _address(host: Host) -> str | None:
    """Return the provider's address, or None if a variable names one that needs litellm."""
    variable = first_set(*host.address_variables)
    if variable is None:
        return host.address
    address = os.environ[variable]
    if address_problems(variable, address):
        return None
    # OpenAI's regional addresses have prices of their own.
    if str(urlsplit(address).hostname).endswith(".api.openai.com"):
        return None
    return address.rstrip("/").removesuffix("/chat/completions")

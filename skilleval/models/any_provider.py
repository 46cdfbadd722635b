"""Any provider that litellm reaches."""

import logging
import os
import re
import warnings
from functools import cache
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.text import suggest
from skilleval.models.facts import facts_of
from skilleval.models.keys import SUGGESTED, first_set, is_secret, key_in
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.wire import Answered, Json, Refusal

# These find credentials in files or on the machine too, so an unset variable proves nothing.
_OTHER_LOGINS = ("bedrock", "sagemaker", "vertex_ai", "ollama", "azure")
# The variables that litellm tries in turn, where that is not PROVIDER_API_KEY alone.
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "AZURE_AD_TOKEN"),
    "gemini": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "ollama": ("OLLAMA_API_KEY",),
    "ollama_chat": ("OLLAMA_API_KEY",),
}
# Where Claude caches a prompt only if it is asked to.
_OPT_IN = ("anthropic", "bedrock", "vertex_ai", "openrouter")
# Shorter prompts are never cached: the least is 1,024 tokens.
_WORTH_CACHING = 3000


@cache
def litellm() -> Any:
    """Imported on the first cache miss only: it takes seconds."""
    # Else it fetches prices, which could change mid-run, and reads .env files.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_OFFLINE_MODE"] = "true"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    # About litellm's own types, and about its calls that a stop cancels: nothing a user can mend.
    warnings.filterwarnings("ignore", module="pydantic")
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")
    return litellm


class LitellmClient:
    def __init__(
        self, model: str, api_base: str | None, own_server: bool, key_variable: str | None
    ) -> None:
        if api_base and model.partition("/")[0] not in litellm().provider_list:
            model = f"openai/{model}"
        try:
            _, provider, found_key, _ = litellm().get_llm_provider(model, api_base=api_base)
        except Exception:
            raise InputError(
                f"No provider is known for the model '{model}'. Write it as provider/name, or give "
                f"--api-base. {suggest(model, [*CHECKPOINTS, *SUGGESTED.values()])}"
            ) from None
        self._route = {"model": model, "api_base": api_base}
        self.key_name, self.facts = key_variable or f"{provider.upper()}_API_KEY", facts_of(model)
        if key_variable or (own_server and provider == "openai"):
            self._route["api_key"] = key_in(self.key_name, needed=bool(key_variable))
        elif not provider.startswith(_OTHER_LOGINS):
            self._require_key(model, api_base)
        self.provider = provider
        if "api_key" in self._route:
            self.key_sent = first_set(self.key_name)
        else:
            self.key_sent = _variable_read_by_litellm(provider, found_key)
        self._marks = "claude" in model and provider.startswith(_OPT_IN)

    def _require_key(self, model: str, api_base: str | None) -> None:
        missing = litellm().validate_environment(model, api_base=api_base)["missing_keys"]
        if not os.environ.get(self.key_name, "unset").strip():
            missing = [self.key_name]
        if missing:
            names = " or ".join(missing) if len(missing) <= 2 else ", ".join(missing)
            raise InputError(
                f"The model '{model}' needs an API key. Set {names} in the environment, "
                "or use --model local, which needs none."
            )

    async def send(self, body: Json, timeout: float | None) -> Answered:
        if self._marks:
            body = {**body, "messages": _marked(body["messages"])}
        try:
            response = await litellm().acompletion(
                timeout=timeout and timeout + 1,
                num_retries=0,
                max_retries=0,
                drop_params=False,
                **self._route,
                **body,
            )
        except Exception as error:  # litellm's errors have no common base.
            raise _refusal(error) from None
        return Answered(response.model_dump(), response._hidden_params.get("response_cost"))


def _variable_read_by_litellm(provider: str, found_key: str | None) -> str | None:
    """Return the variable from which litellm takes the key when we pass it none."""
    usual = _KEY_VARIABLES.get(provider, (f"{provider.upper()}_API_KEY",))
    if found_key:
        candidates = [*usual, *filter(is_secret, os.environ)]
        return next((name for name in candidates if os.environ.get(name) == found_key), None)
    if "openai" in provider or provider in litellm().openai_compatible_providers:
        return first_set(*usual, "OPENAI_API_KEY")
    return first_set(*usual)


def _marked(messages: list[Json]) -> list[Json]:
    """What will be sent again: the arm's prompt, and all of a trial that has several steps."""
    places = [0] * (messages[0]["role"] == "system")
    places += [len(messages) - 1] * any(each["role"] == "assistant" for each in messages)
    marked = list(messages)
    for n in places:
        if sum(len(each["content"].encode()) for each in messages[: n + 1]) >= _WORTH_CACHING:
            part = {"type": "text", "text": messages[n]["content"]}
            marked[n] = {
                **messages[n],
                "content": [part | {"cache_control": {"type": "ephemeral"}}],
            }
    return marked


def _refusal(error: Exception) -> Refusal:
    status = getattr(error, "status_code", None)
    message = re.sub(r"^(litellm\.\w+: |\w+Error: |\w+Exception - )+", "", str(error))
    if isinstance(error, litellm().ContextWindowExceededError):
        status, message = 400, f"context window exceeded: {message}"
    if code := getattr(error, "code", None):
        message += f" [{code}]" if str(code) != str(status) else ""
    # It makes up a 500 where there was no HTTP answer.
    status = None if message.startswith("Connection error") else status
    return Refusal(status, message, getattr(error, "litellm_response_headers", None))

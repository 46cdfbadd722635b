"""Call any provider that litellm reaches."""

import os

from skilleval.core.errors import InputError
from skilleval.core.extras import has_local_extra
from skilleval.core.model_spec import ModelSpec
from skilleval.core.text import suggest
from skilleval.models.cache_marks import caches_on_request, with_cache_marks
from skilleval.models.facts import facts_of
from skilleval.models.keys import SUGGESTED, first_set, is_secret, key_in
from skilleval.models.litellm_calls.library import litellm
from skilleval.models.litellm_calls.replies import as_received
from skilleval.models.litellm_calls.workers import WORKERS
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.wire import Answered, Json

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
# These speak OpenAI's format too, though litellm does not list them as compatible.
_OPENAI_FORMAT = ("openai", "azure", "openrouter", "mistral", "custom_openai", "openai_like")


class LitellmClient:
    def __init__(self, spec: ModelSpec, is_own_server: bool) -> None:
        model = spec.name
        if spec.api_base and model.partition("/")[0] not in litellm().provider_list:
            model = f"openai/{model}"
        try:
            _, provider, found_key, _ = litellm().get_llm_provider(model, api_base=spec.api_base)
        except Exception:
            raise InputError(
                f"No provider is known for the model '{model}'. Write it as provider/name, or give "
                f"{spec.address_option}. {suggest(model, [*CHECKPOINTS, *SUGGESTED.values()])}"
            ) from None
        self.provider = provider
        self.facts = facts_of(model)
        self.key_name = spec.api_key_env or f"{provider.upper()}_API_KEY"
        compatible = litellm().openai_compatible_providers
        self._speaks_openai = provider in _OPENAI_FORMAT or provider in compatible
        self._extra_body = spec.extra_body
        self._route: Json = {"model": model, "api_base": spec.api_base}
        if spec.headers:
            self._route["extra_headers"] = dict(spec.headers)
        if spec.reasoning_effort:
            self._route["reasoning_effort"] = spec.reasoning_effort
            if self._speaks_openai:
                # Else litellm refuses it for every model that is not in its table.
                self._route["allowed_openai_params"] = ["reasoning_effort"]
        if spec.api_key_env or (is_own_server and provider == "openai"):
            chosen_with = spec.key_option if spec.api_key_env else None
            self._route["api_key"] = key_in(self.key_name, chosen_with)
            self.key_sent = first_set(self.key_name)
        else:
            if not provider.startswith(_OTHER_LOGINS):
                self._require_key(model, spec)
            self.key_sent = _variable_read_by_litellm(provider, found_key)
        self._asks_for_caching = caches_on_request(provider, model)
        # Any other login may ask the user something, which a worker cannot do.
        self._may_share = "api_key" in self._route or self.key_sent is not None

    def _require_key(self, model: str, spec: ModelSpec) -> None:
        missing = litellm().validate_environment(model, api_base=spec.api_base)["missing_keys"]
        is_blank = self.key_name in os.environ and not first_set(self.key_name)
        if is_blank:
            missing = [self.key_name]
        if not missing:
            return
        names = " or ".join(missing) if len(missing) <= 2 else ", ".join(missing)
        instead = f"name another variable with {spec.key_option}"
        if spec.model_option == ModelSpec.model_option and has_local_extra():
            instead = "use --model local, which needs none"
        raise InputError(
            f"The model '{model}' needs an API key. Set {names} in the environment, or {instead}."
        )

    async def send(self, body: Json) -> Answered:
        answered = await WORKERS.call(self._route | self._arguments(body), self._may_share)
        if self._speaks_openai:
            return Answered(as_received(answered.body), answered.cost)
        return answered

    def _arguments(self, body: Json) -> Json:
        arguments = dict(body)
        if self._asks_for_caching:
            arguments["messages"] = with_cache_marks(body["messages"])
        extra_body = dict(self._extra_body)
        if "max_completion_tokens" in arguments:
            # For many providers, litellm would change it back to the name that was just refused.
            extra_body["max_completion_tokens"] = arguments.pop("max_completion_tokens")
        if extra_body:
            arguments["extra_body"] = extra_body
        return arguments


def _variable_read_by_litellm(provider: str, found_key: str | None) -> str | None:
    """Return the variable from which litellm takes the key when we pass it none."""
    usual = _KEY_VARIABLES.get(provider, (f"{provider.upper()}_API_KEY",))
    if found_key:
        candidates = [*usual, *filter(is_secret, os.environ)]
        return next((name for name in candidates if os.environ.get(name) == found_key), None)
    if "openai" in provider or provider in litellm().openai_compatible_providers:
        return first_set(*usual, "OPENAI_API_KEY")
    return first_set(*usual)

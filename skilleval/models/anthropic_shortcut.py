"""Call litellm's handler for Anthropic without the wrapper of `acompletion`.

The wrapper takes half of a call's processor time, for routing, fallbacks and logs that we do not
use. The handler still translates the request, sends it and reads the reply, and litellm prices it.

The handler is no documented part of litellm. So the shortcut is taken only with the version that
the tests compare with `acompletion`, and only where the wrapper would change nothing.
"""

import json
import os
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import uuid4

from skilleval.models.wire import Json

# Before you raise this, read what that version's `acompletion` does on the way to the handler.
COMPARED_VERSION = "1.114.2"

_PROVIDER = "anthropic"
_USUAL_ADDRESS = "https://api.anthropic.com/v1/messages"
_PARAMETERS = ("temperature", "seed", "max_tokens", "tools", "response_format", "reasoning_effort")
_OTHER_ARGUMENTS = ("model", "messages", "api_base", "api_key", "extra_headers")
# The wrapper acts on these settings of litellm, which a user's Python code or variables may set.
_WRAPPER_SETTINGS = (
    "add_function_to_prompt",
    "anthropic_key",
    "api_base",
    "api_key",
    "cache",
    "callbacks",
    "custom_provider_map",
    "drop_params",
    "enable_anthropic_prompt_caching",
    "enable_json_schema_validation",
    "failure_callback",
    "headers",
    "input_callback",
    "max_budget",
    "model_alias_map",
    "model_fallbacks",
    "modify_params",
    "num_retries",
    "num_retries_per_request",
    "post_call_rules",
    "pre_call_rules",
    "proxy_auth",
    "success_callback",
    # litellm moves a callback here from the lists above, if it is asynchronous.
    "_async_failure_callback",
    "_async_input_callback",
    "_async_success_callback",
)


def shortcut_for(route: Json, timeout: float) -> "AnthropicShortcut | None":
    """Return the shortcut for these arguments of `acompletion`, if there is one."""
    from importlib.metadata import version

    import litellm

    if version("litellm") != COMPARED_VERSION:
        return None
    model, provider, found_key, address = litellm.get_llm_provider(
        route["model"], api_base=route["api_base"], api_key=route.get("api_key")
    )
    # litellm guesses the needs of a model that is not in its table.
    known = litellm.model_cost.get(model, {})
    if not (provider == known.get("litellm_provider") == _PROVIDER and known.get("mode") == "chat"):
        return None
    key = found_key or route.get("api_key") or os.environ.get("ANTHROPIC_API_KEY")
    # Without a key, the handler may fetch a token, and that would hold up every other call.
    if not (key or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
        return None
    url = _url(address)
    return AnthropicShortcut(model, address, url, key, timeout) if url else None


def _url(given: str | None) -> str | None:
    """Return where the wrapper would send a call, or None if it has more to do for that address."""
    from litellm import get_secret
    from litellm.litellm_core_utils.get_llm_provider_logic import get_provider_affinity_header
    from litellm.litellm_core_utils.url_utils import ensure_api_route

    if "LITELLM_ANTHROPIC_DISABLE_URL_SUFFIX" in os.environ or get_provider_affinity_header(given):
        return None
    address = given or get_secret("ANTHROPIC_API_BASE") or get_secret("ANTHROPIC_BASE_URL")
    return str(ensure_api_route(address or _USUAL_ADDRESS, "v1/messages"))


class AnthropicShortcut:
    def __init__(
        self, model: str, given_address: str | None, url: str, key: str | None, timeout: float
    ) -> None:
        from litellm.llms.anthropic.chat import AnthropicChatCompletion

        self._handler = AnthropicChatCompletion()
        self._model = model
        self._given_address = given_address
        self._url = url
        self._key = key
        self._timeout = timeout

    def takes(self, arguments: Json) -> bool:
        """Tell whether the wrapper would pass this call on to the handler as it stands."""
        import litellm

        if any(getattr(litellm, name) for name in _WRAPPER_SETTINGS):
            return False
        if arguments.keys() - {*_PARAMETERS, *_OTHER_ARGUMENTS}:
            return False
        return all(map(_is_passed_on, arguments["messages"]))

    async def complete(self, arguments: Json) -> tuple[Any, float | None]:
        """Return the reply of `acompletion` and its cost, or raise its error."""
        import litellm

        try:
            return await self._complete(arguments)
        except Exception as error:
            raise litellm.exception_type(  # noqa: B904
                model=arguments["model"],
                custom_llm_provider=_PROVIDER,
                original_exception=error,
                completion_kwargs=arguments,
                extra_kwargs={},
            )

    async def _complete(self, arguments: Json) -> tuple[Any, float | None]:
        from litellm import ModelResponse, Usage
        from litellm.utils import validate_and_fix_openai_messages

        messages = validate_and_fix_openai_messages(arguments["messages"])
        given = {name: arguments[name] for name in _PARAMETERS if name in arguments}
        parameters = _translated(self._model, json.dumps(given))
        call_settings = self._new_call_settings()
        record = self._new_record(messages, call_settings)
        empty_reply = ModelResponse()
        empty_reply.usage = Usage()
        empty_reply._hidden_params["custom_llm_provider"] = _PROVIDER
        reply = await self._handler.completion(
            model=self._model,
            messages=messages,
            api_base=self._url,
            custom_llm_provider=_PROVIDER,
            custom_prompt_dict={},
            model_response=empty_reply,
            print_verbose=lambda text: None,
            encoding=None,
            api_key=self._key,
            logging_obj=record,
            optional_params=parameters,
            timeout=self._timeout,
            litellm_params=call_settings,
            acompletion=True,
            headers=dict(arguments.get("extra_headers", {})),
        )
        return reply, record.response_cost_calculator(reply, litellm_model_name=arguments["model"])

    def _new_call_settings(self) -> Json:
        """Return litellm's settings for one call. The handler adds its own notes to them."""
        from litellm.litellm_core_utils.get_litellm_params import get_litellm_params

        settings: Json = get_litellm_params(
            acompletion=True,
            api_base=self._given_address,
            api_key=self._key,
            custom_llm_provider=_PROVIDER,
            drop_params=False,
            max_retries=0,
            timeout=self._timeout,
        )
        return settings

    def _new_record(self, messages: list[Json], call_settings: Json) -> Any:
        """Return litellm's record of a call, which the handler needs and which prices the reply."""
        from litellm.litellm_core_utils.litellm_logging import Logging

        record = Logging(
            model=self._model,
            messages=messages,
            stream=False,
            call_type="acompletion",
            start_time=datetime.now(),
            litellm_call_id=str(uuid4()),
            function_id="",
        )
        record.update_environment_variables(
            call_settings, optional_params={}, custom_llm_provider=_PROVIDER
        )
        return record


def _is_passed_on(message: Json) -> bool:
    """The wrapper checks a PDF against the model, and cuts Gemini's signatures from calls' ids."""
    content = message["content"]
    if isinstance(content, list) and any(part.get("type") == "file" for part in content):
        return False
    return not any("__thought__" in call["id"] for call in message.get("tool_calls", ()))


@lru_cache(maxsize=64)
def _translated(model: str, parameters: str) -> Json:
    """Put parameters, given as JSON, in Anthropic's terms. The handler copies the result."""
    from litellm.utils import get_optional_params

    translated: Json = get_optional_params(
        model=model,
        custom_llm_provider=_PROVIDER,
        drop_params=False,
        max_retries=0,
        **json.loads(parameters),
    )
    return translated

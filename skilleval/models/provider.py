"""Any model that litellm reaches."""

import asyncio
import json
import logging
import os
import re
import time
import warnings
from dataclasses import asdict
from functools import cache
from typing import Any

from skilleval.core.calls import Message, Reply, Request, ToolCall, Usage
from skilleval.core.errors import CallFailed, InputError
from skilleval.core.settings import Settings
from skilleval.core.text import encodable, shorten, suggest
from skilleval.models.failures import CONTROLS, classify, is_overflow, refused_controls
from skilleval.models.keys import SUGGESTED, key_in, public_address, redact
from skilleval.models.local.catalog import CHECKPOINTS
from skilleval.models.text_tools import as_plain_text, with_calls

# These find credentials in files or on the machine too, so an unset variable proves nothing.
_OTHER_LOGINS = ("bedrock", "sagemaker", "vertex_ai", "ollama", "azure")
# litellm reports these as a normal stop.
_BROKEN_FINISH = re.compile("error|malformed_response|unspecified|abort|insufficient", re.I)


@cache
def _litellm() -> Any:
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


def _wire(message: Message) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_call_id:
        wire["tool_call_id"] = message.tool_call_id
    for call in message.tool_calls:
        # Providers refuse a history with a malformed call in it; the tool's error tells of it.
        try:
            arguments = call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
        except (ValueError, RecursionError):
            arguments = "{}"
        function = {
            "name": re.sub(r"[^A-Za-z0-9_-]", "_", call.name) or "_",
            "arguments": arguments,
        }
        wire.setdefault("tool_calls", []).append(
            {"id": call.id, "type": "function", "function": function}
        )
    return wire


def _known_facts(model: str) -> dict[str, Any]:
    """From litellm's bundled table. Its own look-up may ask a server."""
    table = _litellm().model_cost
    provider, _, name = model.partition("/")
    facts = table.get(model) or table.get(name, {})
    ours = model in table or str(facts.get("litellm_provider")).startswith(provider)
    return dict(facts) if ours else {}


def _address_from_environment(model: str) -> str | None:
    """litellm obeys these variables, so the cache must tell their values apart."""
    prefix, slash, _ = model.partition("/")
    provider = prefix if slash else "anthropic" if model.startswith("claude") else "openai"
    stem = provider.upper().removesuffix("_CHAT")
    return os.environ.get(f"{stem}_BASE_URL") or os.environ.get(f"{stem}_API_BASE")


class ProviderModel:
    def __init__(self, name: str, settings: Settings) -> None:
        self._text_tools = settings.tool_protocol == "text"
        self.identity = name
        self._api_base = api_base = settings.api_base
        self._key_variable = settings.api_key_env
        self._address = api_base or _address_from_environment(name)
        self.endpoint = public_address(self._address) if self._address else None
        self._route: dict[str, Any] = {}
        self._key_name = "the provider's credentials"
        self._context: int | None = None
        self._dropped: set[str] = set()

    def prices(self) -> tuple[float, float] | None:
        facts = _known_facts(self.identity)
        given, taken = (facts.get(f"{side}_cost_per_token") or 0 for side in ("input", "output"))
        return (1e6 * given, 1e6 * taken) if given or taken else None

    def prepare(self, requests: list[Request]) -> None:
        if self._route:
            return
        litellm, model = _litellm(), self.identity
        if self._api_base and model.partition("/")[0] not in litellm.provider_list:
            model = f"openai/{model}"
        try:
            provider = litellm.get_llm_provider(model, api_base=self._api_base)[1]
        except Exception:
            raise InputError(
                f"No provider is known for the model '{model}'. Write it as provider/name, or give "
                f"--api-base. {suggest(model, [*CHECKPOINTS, *SUGGESTED.values()])}"
            ) from None
        route = {"model": model, "api_base": self._api_base}
        self._key_name = f"{provider.upper()}_API_KEY"
        if self._key_variable:
            self._key_name, route["api_key"] = self._key_variable, key_in(self._key_variable)
        elif self._address and provider == "openai":
            # A server of one's own often needs no key, but the client insists on one.
            route["api_key"] = os.environ.get("OPENAI_API_KEY", "").strip() or "none"
        elif not provider.startswith(_OTHER_LOGINS):
            self._require_key(model)
        self._context = _known_facts(model).get("max_input_tokens")
        self._route = route

    def _require_key(self, model: str) -> None:
        missing = _litellm().validate_environment(model, api_base=self._api_base)["missing_keys"]
        if not os.environ.get(self._key_name, "unset").strip():
            missing = [self._key_name]
        if missing:
            names = " or ".join(missing) if len(missing) <= 2 else ", ".join(missing)
            raise InputError(
                f"The model '{model}' needs an API key. Set {names} in the environment, "
                "or use --model local, which needs none."
            )

    async def complete(self, request: Request) -> Reply:
        self.prepare([])
        uses_tools = bool(request.tools) or any(m.tool_calls for m in request.messages)
        dropped = self._dropped - (set() if uses_tools else {"tools"})
        while True:
            started = time.perf_counter()
            # With every tool withdrawn, providers refuse the earlier calls unless they are text.
            in_text = uses_tools and (self._text_tools or "tools" in dropped or not request.tools)
            try:
                response = await self._send(as_plain_text(request) if in_text else request, dropped)
            except Exception as error:  # litellm's errors have no common base.
                status, message = self._describe(error, request)
                if is_overflow(status, message):
                    usage = Usage(cost=0.0, context_share=1.0)
                    return Reply("", "context_overflow", usage, time.time())
                if refused := refused_controls(status, message, uses_tools) - dropped:
                    dropped |= refused
                    continue
                headers = getattr(error, "litellm_response_headers", None) or {}
                raise classify(status, shorten(message, 300), headers, self._key_name) from None
            # Only now is it sure that the control was the cause.
            self._dropped |= dropped
            reply = self._reply(response, time.perf_counter() - started, dropped)
            return with_calls(reply) if in_text and request.tools else reply

    async def _send(self, request: Request, dropped: set[str]) -> Any:
        controls = {name: getattr(request, name) for name in CONTROLS if name not in dropped}
        # The client's own time-out is for each read, which a trickling server never trips.
        async with asyncio.timeout(request.timeout):
            return await _litellm().acompletion(
                messages=[_wire(message) for message in request.messages],
                tools=[{"type": "function", "function": asdict(tool)} for tool in request.tools]
                or None,
                max_tokens=request.max_tokens,
                timeout=request.timeout and request.timeout + 1,
                num_retries=0,
                max_retries=0,
                drop_params=False,
                **self._route,
                **controls,
            )

    def _describe(self, error: Exception, request: Request) -> tuple[int | None, str]:
        if isinstance(error, TimeoutError):
            return 408, f"no reply within {request.timeout:g} s; --timeout allows more"
        status = getattr(error, "status_code", None)
        message = re.sub(r"^(litellm\.\w+: |\w+Error: |\w+Exception - )+", "", str(error))
        if isinstance(error, _litellm().ContextWindowExceededError):
            status, message = 400, f"context window exceeded: {message}"
        if code := getattr(error, "code", None):
            message += f" [{code}]" if str(code) != str(status) else ""
        # litellm makes up a 500 where there was no HTTP answer.
        if message.startswith("Connection error"):
            return None, f"no connection to {self.endpoint or 'the provider'}, or it was dropped"
        return status, encodable(redact(message, self._address))

    def _reply(self, response: Any, latency: float, dropped: set[str]) -> Reply:
        if not response.choices:
            raise CallFailed("the reply holds no answer", retry=True)
        choice = response.choices[0]
        native = (getattr(choice, "provider_specific_fields", None) or {}).get(
            "native_finish_reason"
        )
        if _BROKEN_FINISH.search(str(native or "")):
            raise CallFailed(f"the provider broke off its reply ({native})", retry=True)
        if choice.finish_reason == "content_filter":
            raise CallFailed("the provider's content filter withheld the reply")
        # litellm fills in zeros where the provider told nothing.
        usage = getattr(response, "usage", None)
        given = getattr(usage, "prompt_tokens", None) or None
        cost = response._hidden_params.get("response_cost")
        return Reply(
            text=encodable(choice.message.content or ""),
            finish="cut_off" if choice.finish_reason == "length" else "stop",
            usage=Usage(
                input_tokens=given,
                output_tokens=getattr(usage, "completion_tokens", None) if given else None,
                cost=float(cost) if cost and given else None,
                latency=latency,
                context_share=given / self._context if given and self._context else None,
            ),
            created=time.time(),
            reasoning=encodable(getattr(choice.message, "reasoning_content", None) or ""),
            tool_calls=tuple(
                ToolCall(
                    "call",
                    encodable(call.function.name or ""),
                    encodable(call.function.arguments or ""),
                )
                for call in getattr(choice.message, "tool_calls", None) or ()
            ),
            context_size=self._context,
            model_version=encodable(response.model) if response.model else None,
            fingerprint=getattr(response, "system_fingerprint", None),
            dropped=tuple(sorted(dropped)),
        )

"""An OpenAI-compatible server, without litellm, whose import and calls cost more than ours."""

import asyncio
import atexit
import json
import os
import ssl
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from skilleval.core.version import VERSION
from skilleval.models.facts import facts_of
from skilleval.models.keys import first_set, key_in
from skilleval.models.wire import Answered, Json, Refusal

_MOST_BYTES = 50_000_000


@cache
def _session(loop: asyncio.AbstractEventLoop) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        # The run sets its own limits, on time and on calls at once.
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
    )

    def close() -> None:
        with suppress(Exception):
            asyncio.run_coroutine_threadsafe(session.close(), loop).result(1)

    atexit.register(close)
    return session


@cache
def _trust() -> ssl.SSLContext:
    """The system's certificates, and those that litellm would use."""
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class DirectClient:
    def __init__(self, model: str, address: str, key_variable: str | None) -> None:
        self._model, parts = model.removeprefix("openai/"), urlsplit(address)
        self.key_name, self.facts = (
            key_variable or "OPENAI_API_KEY",
            facts_of(f"openai/{self._model}"),
        )
        key = key_in(self.key_name, needed=bool(key_variable))
        self.provider = "openai"
        self.key_sent = first_set(self.key_name)
        self._url = parts._replace(path=parts.path.rstrip("/") + "/chat/completions").geturl()
        self._headers = {
            "Authorization": f"Bearer {key}",
            "Content-Type": "application/json",
            "User-Agent": f"skilleval/{VERSION}",
        }
        if organization := os.environ.get("OPENAI_ORGANIZATION"):
            self._headers["OpenAI-Organization"] = organization
        # Once, and not for each call as aiohttp would.
        proxies = {} if proxy_bypass(parts.netloc) else getproxies()
        self._proxy = proxies.get(parts.scheme.lower()) or proxies.get("all")
        self._ssl = _trust() if parts.scheme.lower() == "https" else True

    async def send(self, body: Json, timeout: float | None) -> Answered:
        data, raw = json.dumps({"model": self._model, **body}).encode(), bytearray()
        try:
            async with _session(asyncio.get_running_loop()).post(
                self._url, data=data, headers=self._headers, proxy=self._proxy, ssl=self._ssl
            ) as response:
                async for chunk in response.content.iter_any():
                    raw += chunk
                    if len(raw) > _MOST_BYTES:
                        raise Refusal(502, "the reply does not end")
        except aiohttp.ClientSSLError as error:
            raise Refusal(
                495, f"{error.os_error}. SSL_CERT_FILE names certificates to trust"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Refusal(None, type(error).__name__) from None
        text = raw.decode(errors="replace")
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if response.status >= 300:
            raise Refusal(response.status, _complaint(found) or text, dict(response.headers))
        if not isinstance(found, dict):
            raise Refusal(500, f"the reply is not JSON: {text}")
        if found.get("error") and not found.get("choices"):
            # Some gateways send a failure with the status 200.
            code = found["error"].get("code") if isinstance(found["error"], dict) else None
            raise Refusal(code if code in range(400, 600) else 422, _complaint(found))
        return Answered(found)


def _complaint(found: object) -> str:
    error = found.get("error", found) if isinstance(found, dict) else None
    if not isinstance(error, dict) or "message" not in error:
        return json.dumps(found, ensure_ascii=False) if found else ""
    code = error.get("code")
    return str(error["message"]) + f" [{code}]" * isinstance(code, str)

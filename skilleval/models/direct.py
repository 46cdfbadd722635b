"""Call an OpenAI-compatible server without litellm, which is slower to import and to call."""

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

from skilleval.core.model_spec import ModelSpec
from skilleval.core.version import VERSION
from skilleval.models.facts import facts_of
from skilleval.models.failures import BAD_CERTIFICATE
from skilleval.models.hosted import Route
from skilleval.models.keys import first_set, key_in
from skilleval.models.refusals import Refusal, refusal_of
from skilleval.models.wire import Answered, Json

_MOST_BYTES = 50_000_000
_SECONDS_TO_CONNECT = 30


@cache
def _session(loop: asyncio.AbstractEventLoop) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        # The run sets its own limits, on time and on calls at once.
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(sock_connect=_SECONDS_TO_CONNECT),
        cookie_jar=aiohttp.DummyCookieJar(),
    )

    def close() -> None:
        with suppress(Exception):
            asyncio.run_coroutine_threadsafe(session.close(), loop).result(1)

    atexit.register(close)
    return session


@cache
def _trust() -> ssl.SSLContext:
    """Trust the system's certificates, and those that litellm would use."""
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class DirectClient:
    def __init__(self, spec: ModelSpec, route: Route) -> None:
        parts = urlsplit(route.address)
        self._model = route.model
        self.provider = route.provider
        self.facts = facts_of(f"{route.provider}/{route.model}")
        self.key_name = route.key_name
        key = key_in(self.key_name, spec.key_option if spec.api_key_env else None)
        self.key_sent = first_set(self.key_name)
        self._url = parts._replace(path=parts.path.rstrip("/") + "/chat/completions").geturl()
        # The names are in lower case, so that a user's header replaces ours of the same name.
        self._headers = {
            "authorization": f"Bearer {key}",
            "content-type": "application/json",
            "user-agent": f"skilleval/{VERSION}",
        }
        organization = os.environ.get("OPENAI_ORGANIZATION")
        if organization and route.provider == "openai":
            self._headers["openai-organization"] = organization
        self._headers |= {name.lower(): value for name, value in spec.headers.items()}
        # aiohttp keeps only Authorization from another host, and a user's header is secret too.
        self._follows_redirects = not spec.headers
        self._added_fields = dict(spec.extra_body)
        if spec.reasoning_effort:
            self._added_fields["reasoning_effort"] = spec.reasoning_effort
        # The proxy is looked up once. aiohttp would do that for each call.
        proxies = {} if proxy_bypass(parts.netloc) else getproxies()
        self._proxy = proxies.get(parts.scheme.lower()) or proxies.get("all")
        self._ssl = _trust() if parts.scheme.lower() == "https" else True

    async def send(self, body: Json) -> Answered:
        data = json.dumps({"model": self._model, **body, **self._added_fields}).encode()
        raw = bytearray()
        try:
            async with _session(asyncio.get_running_loop()).post(
                self._url,
                data=data,
                headers=self._headers,
                proxy=self._proxy,
                ssl=self._ssl,
                allow_redirects=self._follows_redirects,
            ) as response:
                async for chunk in response.content.iter_any():
                    raw += chunk
                    if len(raw) > _MOST_BYTES:
                        raise Refusal(502, "the reply does not end")
        except aiohttp.ClientSSLError as error:
            raise Refusal(
                BAD_CERTIFICATE, f"{error.os_error}. SSL_CERT_FILE names certificates to trust"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Refusal(None, type(error).__name__) from None
        text = raw.decode(errors="replace")
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if response.status >= 300:
            raise refusal_of(response.status, response.headers, text)
        if not isinstance(found, dict):
            raise Refusal(500, f"the reply is not JSON: {text}")
        if found.get("error") and not found.get("choices"):
            raise refusal_of(response.status, response.headers, text)
        return Answered(found)

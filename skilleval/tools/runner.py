"""Run tools. Results are cached, or one that reads the clock would undo the model's cache."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from skilleval.cache.store import Entries
from skilleval.core.errors import CallFailed, InputError, NoMoreCalls
from skilleval.core.settings import Settings
from skilleval.core.text import shorten
from skilleval.core.values import digest
from skilleval.tools.sandbox import OUTPUT, SECONDS, Ran, Sandbox, SandboxCommand

INTERPRETERS = {".py": "python", ".sh": "bash"}


class ToolError(Exception):
    """A tool's own failure, which the model is told of."""


class ToolRunner:
    def __init__(
        self, sandbox: Sandbox, store: Entries, hosts: Sequence[str], offline: bool
    ) -> None:
        self.sandbox = sandbox
        self._store = store
        self._hosts = [host.lower() for host in hosts]
        self._offline = offline

    async def prepare(self, executor: Mapping[str, Any] | None) -> None:
        """Refuses, before any spend, what could not be carried out. None stands for other code."""
        if executor is None or executor["type"] == "python":
            await self.sandbox.check()
            return
        address = urlsplit(executor["url"])
        if not {address.hostname, address.netloc.lower()} & set(self._hosts):
            raise InputError(
                f"The skill's tool calls {address.hostname}, which you have not allowed. "
                f"If you trust it with your cases, give --allow-host {address.hostname}."
            )

    async def run(self, command: SandboxCommand, occasion: Any = None) -> Ran:
        key = "ran:" + digest(command, occasion)
        if (ran := self._store.get(key, Ran)) is None:
            ran = await self.sandbox.run(command)
            # A missing package or a busy machine can be mended, so such a failure is tried again.
            if not ran.stopped and ran.code != 127 and "No module named" not in ran.err:
                self._store.set(key, ran)
        return ran

    async def post(self, url: str, arguments: Any, occasion: Any) -> str:
        key = "posted:" + digest(url, arguments, occasion)
        if (answer := self._store.get(key, tuple[int, str])) is None:
            if self._offline:
                raise NoMoreCalls(
                    "A tool's result is not in the cache, and --offline calls no host."
                )
            answer = await _request(url, arguments)
            self._store.set(key, answer)
        if answer[0] >= 300:
            raise ToolError(f"HTTP {answer[0]}: {shorten(answer[1], 200)}")
        return answer[1]


def tool_runner_for(settings: Settings, store: Entries, hidden: Sequence[Path]) -> ToolRunner:
    hosts = [host.strip() for host in (settings.allow_host or "").split(",")]
    return ToolRunner(Sandbox(settings.sandbox, hidden), store, hosts, settings.offline)


async def _request(url: str, arguments: Any) -> tuple[int, str]:
    """A host that is down is no fault of the skill's, so it leaves the trial unscored."""
    import asyncio

    import httpx

    body, host = b"", urlsplit(url).hostname
    try:
        # No redirect and no proxy: either would reach a host that was not allowed.
        async with (
            asyncio.timeout(3 * SECONDS),
            httpx.AsyncClient(trust_env=False, follow_redirects=False, timeout=None) as client,
            client.stream("POST", url, json=arguments) as response,
        ):
            async for chunk in response.aiter_bytes():
                if len(body := body + chunk) > OUTPUT:
                    return 413, f"the result passed the limit of {OUTPUT:,} bytes"
    except (httpx.HTTPError, TimeoutError) as error:
        raise CallFailed(f"the tool's host {host} failed: {type(error).__name__}") from None
    if response.status_code in (429, 502, 503, 504):
        raise CallFailed(f"the tool's host {host} failed: HTTP {response.status_code}")
    return response.status_code, body.decode(errors="replace")

"""Talk to one running server, through the official mcp package."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import (
    ConnectionClosedError,
    MCPError,
    RequestTimeoutError,
    SessionNotFoundError,
)
from mcp_types import INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR

from skilleval.core.contents import Files, NotKept, changes_between
from skilleval.core.errors import CallFailed
from skilleval.core.mcp import Listing, McpServer
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.tools.http import trusted_certificates
from skilleval.tools.mcp.credentials import Credentials
from skilleval.tools.mcp.process import ServerProcess
from skilleval.tools.mcp.replies import Answer, answer_from, listing_from, shown_text
from skilleval.tools.sandbox import Sandbox

# A server that works gets so long to end by itself.
_SECONDS_TO_END = 2
_FAULT_LENGTH = 300
_BROKEN_CONNECTION = (ConnectionClosedError, RequestTimeoutError, SessionNotFoundError)

# The package logs what a server sends, which may hold a secret.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


class Connection:
    """A fresh server. Any fault of it is raised as CallFailed, and `close` must always follow."""

    def __init__(
        self, server: McpServer, credentials: Credentials, sandbox: Sandbox, files: Files
    ) -> None:
        self._server = server
        self._credentials = credentials
        self._process = ServerProcess(server, sandbox, files) if server.command else None
        # The package must be entered and left in one task, while calls may come from any.
        self._holder: asyncio.Task[None] | None = None
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._is_working = False
        self._http_status: int = HTTPStatus.OK

    async def open(self) -> Listing:
        """Start the server, and return its tools."""
        async with self._watched("at its start"):
            self._holder = asyncio.create_task(self._hold())
            either: list[asyncio.Future[Any]] = [self._holder, self._client]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if self._holder.done():
                self._holder.result()
            client = self._client.result()
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            about = client.server_info
            version = f"{about.name} {about.version}".strip() if about else ""
            return listing_from(self._server, tools, version, self._credentials)

    async def call(self, tool: str, arguments: dict[str, Any], files: Files | None) -> Answer:
        """Call a tool by its own name. A command sees `files`, and its changes come back."""
        async with self._watched(f"in a call of '{tool}'"):
            if self._process is None or files is None:
                return await self._ask(tool, arguments)
            await self._process.put_files(files)
            answer = await self._ask(tool, arguments)
            changes = changes_between(files, await self._process.take_files())
            return replace(answer, changes=self._credentials.blanked_changes(changes))

    async def close(self) -> None:
        self._closing.set()
        try:
            if self._holder and self._is_working:
                await asyncio.wait([self._holder], timeout=_SECONDS_TO_END)
        finally:
            await self._end()

    async def _end(self) -> None:
        try:
            if self._process:
                self._process.kill()
            if self._holder:
                self._holder.cancel()
                await asyncio.gather(self._holder, return_exceptions=True)
        finally:
            if self._process:
                self._process.remove()

    async def _ask(self, tool: str, arguments: dict[str, Any]) -> Answer:
        try:
            result = await self._client.result().call_tool(tool, arguments)
        except MCPError as error:
            if not self._is_about_the_call(error):
                raise
            return Answer(shown_text(error.message, self._credentials), is_error=True)
        return answer_from(self._server, result, self._credentials)

    def _is_about_the_call(self, error: MCPError) -> bool:
        """Tell a tool's own error, which many servers send in this form, from a server's fault."""
        if isinstance(error, _BROKEN_CONNECTION) or error.code in (PARSE_ERROR, INVALID_REQUEST):
            return False
        if self._http_status == HTTPStatus.BAD_REQUEST:
            return error.code == INVALID_PARAMS
        return self._http_status < HTTPStatus.MULTIPLE_CHOICES

    async def _hold(self) -> None:
        async with AsyncExitStack() as stack:
            if self._process:
                transport = self._over_pipes(self._process)
            else:
                http = await stack.enter_async_context(self._http_client())
                transport = streamable_http_client(
                    self._server.url, http_client=http, keep_open_on_network_error=True
                )
            client = Client(transport, cache=None, validate_tool_results=False)
            self._client.set_result(await stack.enter_async_context(client))
            await self._closing.wait()

    def _over_pipes(self, process: ServerProcess) -> Any:
        command, *args = process.words()
        # The package would pass these on from the user's environment.
        env = dict.fromkeys(get_default_environment(), "")
        env |= process.variables(self._credentials.env)
        parameters = StdioServerParameters(command=command, args=args, env=env, cwd=process.folder)
        return stdio_client(parameters, errlog=process.log)

    def _http_client(self) -> httpx2.AsyncClient:
        # A proxy would be a host that was not allowed. The package follows no redirect to one.
        return httpx2.AsyncClient(
            headers=self._credentials.headers,
            trust_env=False,
            timeout=None,
            verify=trusted_certificates(),
            event_hooks={"response": [self._note_status]},
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_status = response.status_code

    @asynccontextmanager
    async def _watched(self, when: str) -> AsyncIterator[None]:
        """Hold the block to the server's time limit, and turn any error into CallFailed."""
        self._is_working = False
        try:
            async with asyncio.timeout(self._server.timeout):
                yield
        except Exception as error:
            cause = self._credentials.blanked(self._cause_of(error))
            cause = encodable(shorten(cause, _FAULT_LENGTH)).rstrip(".")
            message = f"the MCP server '{self._server.name}' failed {when}: {cause}"
            raise CallFailed(message, retry=True) from None
        self._is_working = True

    def _cause_of(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"it gave no answer within its `timeout` of {self._server.timeout:g} s"
        if isinstance(error, CallFailed | NotKept):
            return str(error)
        if self._http_status >= HTTPStatus.MULTIPLE_CHOICES:
            return f"HTTP {self._http_status}"
        if self._process and isinstance(error, ConnectionClosedError):
            said = self._credentials.blanked(self._process.last_words()).strip()
            last_line = said.rpartition("\n")[2]
            return f"it ended, and last said: {last_line}" if said else "it ended"
        if isinstance(error, MCPError):
            return str(error.__cause__ or "") or error.message
        # Other errors quote a part of what was sent, in which a secret could not be recognised.
        return type(error).__name__

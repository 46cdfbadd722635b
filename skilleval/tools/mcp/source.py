"""The tools of one trial's MCP servers.

A server keeps state, so a result is cached by all the calls before it. A server starts only when
the cache runs out, and is then brought to the state that the cached calls had left.
"""

import asyncio
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from skilleval.core.contents import Files
from skilleval.core.errors import CallFailed, Diverged
from skilleval.core.mcp import FROM_THE_CACHE, SHARED_STATE, McpServer
from skilleval.core.protocols import ToolRequest, ToolSource
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.trials import Arm, Task
from skilleval.core.values import digest
from skilleval.tools.activity import Activity
from skilleval.tools.mcp.replies import Answer
from skilleval.tools.mcp.servers import McpServers, changed_in_the_run, identity_of
from skilleval.tools.runner import ErrorReply
from skilleval.tools.workspace import Workspace

if TYPE_CHECKING:
    from skilleval.tools.mcp.connection import Connection

_RESUMED = (
    "A trial went on in a new session of the MCP server '{}'. Its earlier changes were not sent "
    "again, so the server may have lacked them."
)


class _Call(Struct, frozen=True):
    server: McpServer
    request: ToolRequest
    # The workspace before the call, if the server shares it.
    files: Files | None
    key: str


def owner_of(task: Task, arm: Arm, seed: int, settings: Settings) -> str:
    """Hash all that tells a trial from those that may run beside it.

    If two trials shared a result, the second would not have made the call that it tells of.
    """
    # The arm's name is left out, since one command's `skill` is another's `previous`.
    content = replace(arm, name="", cases=())
    model = (settings.model, float(settings.temperature), settings.reasoning_effort)
    return digest(task.id, task.input, content, seed, model)


class ServerTools(ToolSource):
    """Make one for each trial, and close it. Calls may come from any task."""

    # An error such as "no such ticket" is part of ordinary work.
    withdraws_failing_tools = False

    def __init__(
        self,
        task: Task,
        owner: str | None,
        servers: McpServers,
        workspace: Workspace,
        activity: Activity,
    ) -> None:
        """`owner` tells this trial from all others. See `owner_of`.

        Without one no result is cached, which suits a trial that is cached as a whole.
        """
        self._is_cached = owner is not None
        self._task = task
        self._servers = servers
        self._workspace = workspace
        self._activity = activity
        self._listings = servers.listings(task.mcp_servers)
        self.server_of: dict[str, McpServer] = {}
        for server in task.mcp_servers:
            if server.name not in self._listings:
                raise changed_in_the_run(server)
            self.server_of |= dict.fromkeys(self._listings[server.name].names, server)
        self.tools = tuple(tool for each in self._listings.values() for tool in each.tools)
        identities = [identity_of(server) for server in task.mcp_servers]
        # This hash stands for the servers, and for every call and result so far.
        self._history = digest(identities, self._listings, owner, task.files)
        self._cached: list[tuple[_Call, Answer]] = []
        self._connections: dict[str, Connection] = {}
        self._one_at_a_time = asyncio.Lock()

    def identity(self, request: ToolRequest) -> str:
        files = self._files_for(self.server_of[request.tool])
        return "mcp:" + digest(self._history, request.tool, request.arguments, files)

    async def call(self, request: ToolRequest, cache_key: str | None) -> Any:
        """Answer a call. Raise Diverged if the trial must begin anew, with a new source."""
        server = self.server_of[request.tool]
        self._activity.ran += 1
        async with self._one_at_a_time:
            # A call that had to wait has another key by now.
            call = _Call(server, request, self._files_for(server), self.identity(request))
            answer = self._from_the_cache(call) or await self._from_the_server(call)
            self._history = digest(call.key, answer)
            self._workspace.apply(answer.changes)
        self._activity.notes += answer.notes
        if answer.is_error:
            raise ErrorReply(answer.text.strip() or "The tool failed.")
        return answer.text

    async def close(self) -> None:
        await asyncio.gather(*(each.close() for each in self._connections.values()))

    def _files_for(self, server: McpServer) -> Files | None:
        return self._workspace.files if server.command and self._task.workspace else None

    def _from_the_cache(self, call: _Call) -> Answer | None:
        if self._connections or not self._is_cached:
            # A running server must see every call.
            return None
        answer = self._servers.store.get(call.key, Answer)
        if answer is None:
            return None
        self._cached.append((call, answer))
        if answer.is_from_outside:
            self._activity.notes.append(FROM_THE_CACHE)
        return answer

    async def _from_the_server(self, call: _Call) -> Answer:
        server = call.server
        notes = []
        if server.name not in self._connections:
            await self._start(server)
            if not await self._catch_up(server):
                notes.append(_RESUMED.format(server.name))
        if self._has_real_effects(call):
            notes.append(SHARED_STATE)
        answer = await self._send(call)
        answer = replace(
            answer,
            notes=(*answer.notes, *notes),
            is_from_outside=self._servers.has_real_effects(server),
        )
        if self._is_cached:
            self._servers.store.set(call.key, answer)
        return answer

    async def _start(self, server: McpServer) -> None:
        # It starts as it would have at its first call.
        first = next((call for call, _ in self._cached if call.server is server), None)
        files = first.files if first else self._files_for(server)
        connection = self._servers.connection(server, self._task.files if files is None else files)
        self._connections[server.name] = connection
        listing = await connection.open()
        self._servers.check_unchanged(server, self._listings[server.name], listing)

    async def _catch_up(self, server: McpServer) -> bool:
        """Send a fresh server the cached calls. Return False if some could not be sent again."""
        earlier = [(call, answer) for call, answer in self._cached if call.server is server]
        if self._servers.has_real_effects(server):
            # What those calls changed is still there, and must not be done twice.
            return not any(self._has_real_effects(call) for call, _ in earlier)
        for call, before in earlier:
            now = await self._send(call)
            if (now.text, now.is_error) != (before.text, before.is_error):
                self._begin_anew(server)
        return True

    def _begin_anew(self, server: McpServer) -> None:
        """Give up the cached calls, which told the model of a state that the server lacks."""
        if any(self._has_real_effects(call) for call, _ in self._cached):
            raise CallFailed(
                f"the MCP server '{server.name}' did not repeat its cached results, and to begin "
                "anew would repeat changes on another server. Raise its `version` to allow that"
            )
        first, _ = self._cached[0]
        self._servers.store.set(first.key, None)
        raise Diverged

    def _has_real_effects(self, call: _Call) -> bool:
        if call.request.tool in self._listings[call.server.name].read_only:
            return False
        return self._servers.has_real_effects(call.server)

    async def _send(self, call: _Call) -> Answer:
        name = call.server.name
        tool = self._listings[name].names[call.request.tool]
        return await self._connections[name].call(tool, dict(call.request.arguments), call.files)

"""Carry out an agent program's calls of the suite's mocks and servers, as our own loop would."""

import asyncio
import json

from skilleval.agents.toolbox import Toolbox
from skilleval.core.calls import Action, ToolCall, Trace
from skilleval.core.contents import Changes, Files, NotKept, changed, changes_between
from skilleval.core.errors import CallFailed
from skilleval.core.mcp import FROM_THE_CACHE
from skilleval.core.records import replace
from skilleval.core.sessions import AgentFolder
from skilleval.core.trials import Task
from skilleval.tools.activity import Activity
from skilleval.tools.live_folder import LiveFolder
from skilleval.tools.mcp.source import ServerTools
from skilleval.tools.mocks import MockTools
from skilleval.tools.runner import ToolRunner
from skilleval.tools.workspace import Workspace

_UNAVAILABLE = "This tool is out of order. End your turn."


class ProgramTools:
    """The tools of one trial. `close` must always follow."""

    def __init__(self, task: Task, seed: int, runner: ToolRunner, folder: AgentFolder) -> None:
        self._task = task
        self._servers = runner.servers
        self._folder = folder
        self._on_disk = LiveFolder(folder.work, runner.sandbox)
        # This is the agent's folder as a server sees it, which is without the arm's skills.
        self._workspace = Workspace(task.files, runner, keeps_changes=True)
        activity = Activity()
        # An agent always has a folder, whatever the suite says.
        in_a_folder = replace(task, workspace=True)
        self._server_tools = ServerTools(
            in_a_folder, None, runner.servers, self._workspace, activity
        )
        sources = [MockTools(task.tools, activity), self._server_tools]
        self._toolbox = Toolbox(sources, activity, seed, repair=False)
        self.tools = self._toolbox.first_tools
        self._count = 0
        self._failure: Exception | None = None
        self._notes_if_cached: set[str] = set()
        # A server's state depends on the order of its calls.
        self._one_at_a_time = asyncio.Lock()

    async def call(self, name: str, arguments: str) -> Action:
        """Return the record of a call. After a failure of ours or a server's, nothing more runs."""
        async with self._one_at_a_time:
            self._count += 1
            call = ToolCall(str(self._count), name, arguments)
            if self._failure is None:
                try:
                    result = await self._carry_out(call)
                except Exception as failure:
                    self._failure = failure
                else:
                    failed = json.loads(result)["status"] == "error"
                    malformed = call.id in self._toolbox.malformed_ids
                    return Action(name, arguments, result, failed, served=True, malformed=malformed)
            return Action(name, arguments, _UNAVAILABLE, failed=True, served=True)

    def raise_any_failure(self) -> None:
        """Raise what a tool's source raised. The agent was only told that the tool is broken."""
        if self._failure:
            raise self._failure

    def with_notes(self, trace: Trace) -> Trace:
        notes = (*trace.notes, *self._toolbox.notes)
        return replace(trace, notes=notes, notes_if_cached=tuple(sorted(self._notes_if_cached)))

    async def close(self) -> None:
        await self._toolbox.close()

    async def _carry_out(self, call: ToolCall) -> str:
        server = self._server_tools.server_of.get(call.name)
        if server is None:
            return await self._toolbox.call(self._with_relative_paths(call))
        if self._servers.has_real_effects(server):
            self._notes_if_cached.add(FROM_THE_CACHE)
        if server.url:
            return await self._toolbox.call(call)
        before = await self._take_files()
        result = await self._toolbox.call(self._with_relative_paths(call))
        await self._give_back(before, changes_between(before, self._workspace.files), server.name)
        return result

    def _with_relative_paths(self, call: ToolCall) -> ToolCall:
        """Write the agent's folder as `.`, since neither a mock nor a server knows its path."""
        path = json.dumps(str(self._folder.work), ensure_ascii=False)[1:-1]
        return replace(call, arguments=call.arguments.replace(path, "."))

    async def _take_files(self) -> Files:
        """Bring the workspace up to date with what the agent has done, and return its files."""
        try:
            on_disk = await self._on_disk.read(self._task.files)
        except (CallFailed, NotKept) as error:
            raise CallFailed(f"the agent's folder cannot be given to a server: {error}") from None
        files = changed(self._task.files, self._folder.changes_in(on_disk))
        self._workspace.apply(changes_between(self._workspace.files, files))
        return files

    async def _give_back(self, before: Files, changes: Changes, server: str) -> None:
        if setting := self._folder.setting_among(before, changes):
            raise CallFailed(
                f"the MCP server '{server}' changed {setting}, through which the agent could "
                "leave its sandbox"
            )
        await self._on_disk.change(before, changes)

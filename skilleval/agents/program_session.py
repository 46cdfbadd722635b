"""Give an agent program the user and the tools of its trial."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from msgspec import Struct

from skilleval.agents.program_tools import ProgramTools
from skilleval.core.calls import Reply, Trace
from skilleval.core.sessions import AgentFolder, ServedTools
from skilleval.core.trials import Task, Turn
from skilleval.core.values import digest
from skilleval.tools.mcp.servers import identity_of
from skilleval.tools.runner import ToolRunner


class SessionResources(Struct, frozen=True):
    """All the sessions of a run share these."""

    tool_runner: ToolRunner
    # This names the model that plays the user, as its own cache keys do.
    user_identity: Callable[[], str]


def needs_session(task: Task) -> bool:
    """Tell whether a trial is more than one message to an agent that has only its own tools."""
    return bool(task.history or task.script or task.tools or task.mcp_servers)


class TrialSession:
    def __init__(
        self,
        task: Task,
        seed: int,
        resources: SessionResources,
        turns_in: Callable[[Reply], Sequence[Turn]],
    ) -> None:
        self._task = task
        self._seed = seed
        self._resources = resources
        self._turns_in = turns_in
        self._tools: ProgramTools | None = None

    @property
    def identity(self) -> str:
        task = self._task
        is_simulated = task.script and task.script.is_simulated
        user = self._resources.user_identity() if is_simulated else None
        servers = [identity_of(server) for server in task.mcp_servers]
        listings = self._resources.tool_runner.servers.listings(task.mcp_servers)
        return digest(task.script, user, task.tools, servers, listings)

    @asynccontextmanager
    async def serve_tools(self, folder: AgentFolder) -> AsyncIterator[ServedTools | None]:
        task = self._task
        if not (task.tools or task.mcp_servers):
            yield None
            return
        from skilleval.agents.tool_server import serve

        self._tools = ProgramTools(task, self._seed, self._resources.tool_runner, folder)
        try:
            async with serve(self._tools) as server:
                yield server
        finally:
            await self._tools.close()

    async def next_message(self, reply: Reply) -> str | None:
        if self._tools:
            self._tools.raise_any_failure()
        user = self._task.user
        return await user.next_message(self._turns_in(reply)) if user else None

    def with_notes(self, trace: Trace) -> Trace:
        return self._tools.with_notes(trace) if self._tools else trace

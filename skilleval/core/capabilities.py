"""What an agent can do. Code asks this, and never tests an agent's name."""

from typing import TYPE_CHECKING

from msgspec import Struct

from skilleval.core.own_agents import own_agent
from skilleval.core.plugins import AGENTS

if TYPE_CHECKING:
    from skilleval.core.protocols import Agent


class Capabilities(Struct, frozen=True, kw_only=True):
    """The defaults are those of an agent program such as Claude Code."""

    # It tells which tools it called, and so which skills it loaded.
    reports_tool_calls: bool = True
    # It can be given skilleval's tools, such as a skill's executor.
    takes_tools: bool = False
    # It can be given a suite's mocks and servers, as one MCP server of ours.
    takes_mcp_tools: bool = False
    # It can be answered turn by turn, by a scripted or a simulated user.
    holds_conversation: bool = False
    # It can be given a case's `history`.
    takes_history: bool = False
    # It can act step by step in an environment.
    plays_environments: bool = False
    # It is sent the trial's seed and temperature.
    is_seeded: bool = False
    # It works in a folder of its own, where it finds the case's files and the skills.
    has_own_workspace: bool = True
    # It can start in the middle of a recorded trial.
    can_replay: bool = False
    # Its version changes whenever its code does, so cached trials are never stale.
    has_exact_version: bool = True
    # It is known to tell its model of the skills in its folder.
    lists_skills: bool = True


# Those of skilleval's own loop, which runs the trials unless an agent is named.
OWN_LOOP = Capabilities(
    takes_tools=True,
    holds_conversation=True,
    takes_history=True,
    plays_environments=True,
    is_seeded=True,
    has_own_workspace=False,
    can_replay=True,
)

# Those of an agent program that keeps a session open, and is an MCP client.
WITH_SESSIONS = Capabilities(takes_mcp_tools=True, holds_conversation=True, takes_history=True)


def capabilities_of(agent: "str | Agent | None") -> Capabilities:
    """Return what the agent that the settings name can do."""
    if agent is None:
        return OWN_LOOP
    if isinstance(agent, str) and agent in AGENTS.built_in:
        built_in: Capabilities = AGENTS.load(agent).CAPABILITIES
        return built_in
    reports_tool_calls = getattr(own_agent(agent), "reports_tool_calls", False)
    return Capabilities(reports_tool_calls=bool(reports_tool_calls))

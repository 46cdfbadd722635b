"""Tell what a trial needs to know of the agent that was chosen."""

from skilleval.agents.installing import AgentProfile
from skilleval.core.capabilities import capabilities_of
from skilleval.core.plugins import AGENTS
from skilleval.core.protocols import Agent


def profile_of(agent: str | Agent | None) -> AgentProfile | None:
    if agent is None:
        return None
    from skilleval.models.programs.base import Program

    program = Program
    if isinstance(agent, str) and agent in AGENTS.built_in:
        program = AGENTS.load(agent)
    return AgentProfile(
        program.SKILLS,
        program.MENTION,
        capabilities_of(agent).reports_tool_calls,
        instructions_file=program.INSTRUCTIONS,
        follows_imports=program.FOLLOWS_IMPORTS,
        instructions_limit=program.INSTRUCTIONS_LIMIT,
        takes_plugins=program.TAKES_PLUGINS,
        lists_skills=program.CAPABILITIES.lists_skills,
    )

"""Choose what carries out a run's trials: an agent, or skilleval's own loop.

The code for agents is imported only for a run that has one.
"""

from collections.abc import Callable

from skilleval.agents.installing import AgentProfile
from skilleval.agents.loop import LoopAgent
from skilleval.core.protocols import Model, Solver
from skilleval.core.settings import Settings
from skilleval.environments.runner import EnvironmentRunner
from skilleval.tools.runner import ToolRunner


def agent_for(
    settings: Settings,
    model: Model,
    tool_runner: ToolRunner,
    environments: EnvironmentRunner,
    profile: AgentProfile | None,
    user_identity: Callable[[], str] = str,
) -> Solver:
    if profile:
        from skilleval.agents.program import ProgramAgent
        from skilleval.agents.program_session import SessionResources

        resources = SessionResources(tool_runner, user_identity)
        return ProgramAgent(model, profile, settings.agent_bypass, resources)
    return LoopAgent(model, tool_runner, environments, settings)

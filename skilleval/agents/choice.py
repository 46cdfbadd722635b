"""Which agent the settings ask for."""

from skilleval.agents.loop import LoopAgent
from skilleval.agents.program import ProgramAgent
from skilleval.core.protocols import Agent, Model
from skilleval.core.settings import Settings
from skilleval.environments.runner import EnvironmentRunner
from skilleval.tools.runner import ToolRunner


def agent_for(
    settings: Settings, model: Model, tool_runner: ToolRunner, environments: EnvironmentRunner
) -> Agent:
    if settings.agent:
        return ProgramAgent(model, settings)
    return LoopAgent(model, tool_runner, environments, settings)

"""Which agent the settings ask for."""

from skilleval.agents.loop import LoopAgent
from skilleval.agents.program import ProgramAgent
from skilleval.core.protocols import Agent, Model
from skilleval.core.settings import Settings
from skilleval.environments.workbench import Workbench
from skilleval.environments.worlds import Worlds


def agent_for(settings: Settings, model: Model, workbench: Workbench, worlds: Worlds) -> Agent:
    if settings.agent:
        return ProgramAgent(model, settings)
    return LoopAgent(model, workbench, worlds, settings)

"""Does my skill help, where, and is it worth its cost?

The names in `__all__`, here and in `skilleval.testing`, are the whole public interface. Every other
submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skilleval.core.errors import InputError, SkillevalError
from skilleval.core.settings import Settings
from skilleval.core.version import VERSION

if TYPE_CHECKING:
    from skilleval.api import (
        ablate,
        analyze,
        audit,
        check,
        compare,
        demo,
        diff,
        evolve,
        extract,
        gate,
        matrix,
        plan,
        report,
        trigger,
    )
    from skilleval.core.protocols import Agent, AgentTrial
    from skilleval.core.trials import Grade, Score
    from skilleval.environments.base import Environment
    from skilleval.scoring.metric import Metric

__version__ = VERSION
__all__ = [
    "Agent",
    "AgentTrial",
    "Environment",
    "Grade",
    "InputError",
    "Metric",
    "Score",
    "Settings",
    "SkillevalError",
    "ablate",
    "analyze",
    "audit",
    "check",
    "compare",
    "demo",
    "diff",
    "evolve",
    "extract",
    "gate",
    "matrix",
    "plan",
    "report",
    "trigger",
]

# These classes are imported on first use, so that the command line starts quickly.
_MODULES_OF_CLASSES = {
    "Agent": "skilleval.core.protocols",
    "AgentTrial": "skilleval.core.protocols",
    "Environment": "skilleval.environments.base",
    "Grade": "skilleval.core.trials",
    "Metric": "skilleval.scoring.metric",
    "Score": "skilleval.core.trials",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES_OF_CLASSES:
        return getattr(import_module(_MODULES_OF_CLASSES[name]), name)
    if name in __all__:
        from skilleval import api

        return getattr(api, name)
    raise AttributeError(f"module 'skilleval' has no attribute '{name}'")

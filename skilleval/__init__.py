"""Does my skill help, where, and is it worth its cost?

The names in `__all__` are the whole public interface. Every submodule is internal.
"""

from typing import TYPE_CHECKING, Any

from skilleval.core.errors import InputError, SkillevalError
from skilleval.core.settings import Settings
from skilleval.core.version import VERSION

if TYPE_CHECKING:
    from skilleval.api import (
        ablate,
        analyze,
        check,
        compare,
        demo,
        evolve,
        extract,
        gate,
        matrix,
        plan,
        report,
        trigger,
    )

__version__ = VERSION
__all__ = [
    "InputError",
    "Settings",
    "SkillevalError",
    "ablate",
    "analyze",
    "check",
    "compare",
    "demo",
    "evolve",
    "extract",
    "gate",
    "matrix",
    "plan",
    "report",
    "trigger",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        from skilleval import api

        return getattr(api, name)
    raise AttributeError(f"module 'skilleval' has no attribute '{name}'")

"""What every command's function does on its way in and out."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from skilleval.core.errors import InputError, Problem
from skilleval.core.invocation import current_invocation
from skilleval.core.observer import current_observer
from skilleval.core.settings import Settings
from skilleval.runs.claims import holding_claims

if TYPE_CHECKING:
    from skilleval.core.model_spec import ModelSpec
    from skilleval.runs.context import RunContext

P = ParamSpec("P")
T = TypeVar("T")


def entry(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a command's function. It holds its run folders, and then ends its Ray and workers."""

    @wraps(function)
    def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            with holding_claims():
                return function(*arguments, **keywords)
        finally:
            if cluster := sys.modules.get("skilleval.runs.cluster"):
                cluster.disconnect()
            if workers := sys.modules.get("skilleval.models.litellm_calls.workers"):
                workers.WORKERS.stop()

    return run


def open_context(settings: Settings, tested: "ModelSpec | None" = None) -> "RunContext":
    """Set up the models and the cache, or say which flags would name a model.

    `tested` stands in for the model that the settings name.
    """
    from skilleval.core.model_spec import tested_spec
    from skilleval.models.stack import no_model_message
    from skilleval.runs.context import RunContext

    observer = current_observer()
    tested = tested or tested_spec(settings)
    if not tested.name:
        message = no_model_message(current_invocation(), settings.api_base)
        raise InputError(Problem(message, kind="no_model"))
    return RunContext(settings, observer, tested)


def optional_path(path: str | Path | None) -> Path | None:
    return Path(path) if path else None


def as_paths(
    first: str | Path | Sequence[str | Path] | None, last: str | Path | None
) -> list[Path]:
    """Return a command's paths in order, where the first argument may be one path or several."""
    given = [first] if first is None or isinstance(first, str | os.PathLike) else list(first)
    return [Path(path) for path in (*given, last) if path]

"""Refuse a reasoning effort that Claude Code would drop or lower without a word."""

import re

from skilleval.core.errors import InputError, Problem, RunStopped
from skilleval.core.model_spec import ModelSpec

_LEVELS = ("low", "medium", "high", "xhigh", "max")
# These older models take fewer levels.
_FEWER_LEVELS = {
    r"claude-3|haiku-4-5|sonnet-4-[05]|opus-4-[01]|(sonnet|opus)-4[-@]2025": (),
    r"opus-4-5": ("low", "medium", "high"),
    r"(sonnet|opus)-4-6": ("low", "medium", "high", "max"),
}
# Its debug log has this line when a server refuses the effort, and it asks again without one.
_LEFT_OUT = re.compile(r"^\S+ \[WARN\] \[api-retry\] retry:effort-unsupported", re.MULTILINE)


def check_effort_was_sent(spec: ModelSpec, log: str) -> None:
    if spec.reasoning_effort and _LEFT_OUT.search(log):
        raise RunStopped(
            f"The server refused {spec.effort_option} {spec.reasoning_effort}, and Claude Code "
            "went on without it. Leave it out, or choose another level or model."
        )


def check_effort(spec: ModelSpec, model: str) -> None:
    """Raise an error unless the model, whose name may be empty, takes the effort."""
    levels: tuple[str, ...] = _LEVELS
    for pattern, fewer in _FEWER_LEVELS.items():
        if re.search(pattern, model):
            levels = fewer
    if not spec.reasoning_effort or spec.reasoning_effort in levels:
        return
    message = f"Claude Code cannot use {spec.effort_option} {spec.reasoning_effort}"
    message += f" with {model}." if model else "."
    if not levels:
        raise InputError(Problem(message, "Leave it out, or choose a newer model."))
    raise InputError(Problem(message, f"Give one of these: {', '.join(levels)}."))

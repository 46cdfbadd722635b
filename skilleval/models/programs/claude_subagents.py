"""Count the tokens of Claude Code's subagents, which its usual totals leave out."""

from skilleval.core.calls import Usage
from skilleval.core.records import replace
from skilleval.models.programs.base import events

_INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def can_start_subagents(stream: str) -> bool:
    starts = (event for event in events(stream) if event.get("subtype") == "init")
    return any("Task" in (event.get("tools") or ()) for event in starts)


def with_subagents(usage: Usage, stream: str) -> Usage:
    """Take the tokens from the totals of each model, which count from the start of a session."""
    for event in events(stream):
        if event.get("type") == "result" and event.get("modelUsage"):
            models = event["modelUsage"].values()
            input_tokens = sum(each.get(key) or 0 for each in models for key in _INPUT_COUNTS)
            output_tokens = sum(each.get("outputTokens") or 0 for each in models)
            usage = replace(usage, input_tokens=input_tokens, output_tokens=output_tokens)
    return usage

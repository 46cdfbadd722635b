"""The `budget` metric, which limits what a trial may use."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skilleval.core.calls import ToolCall, total_usage
from skilleval.core.inputs import Case
from skilleval.core.schema import BOOLEAN, about, record
from skilleval.core.trials import LOADING_TOOLS, Score, Step, Transcript
from skilleval.scoring.calls import calls_made, score_if_unfinished
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric


class Budget(Metric):
    """Passes if the trial used at most so many tokens, tool calls or steps."""

    needs_ending = True
    OPTIONS = record(
        ["of", "max"],
        of=about({"type": "string", "enum": ["tokens", "calls", "steps"]}, "What is counted."),
        max={"type": "integer", "minimum": 0},
        gradual=about(BOOLEAN, "Above `max` the score falls evenly, to 0 at twice as much."),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self.needs_calls = options["of"] != "tokens"

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        if score := score_if_unfinished(transcript):
            return score
        used = self._used(transcript)
        if used is None:
            return Score(None, "the provider did not say how many tokens were used")
        most = self.options["max"]
        if used <= most:
            return Score(1.0)
        value = 0.0
        if self.options.get("gradual"):
            value = max(0.0, 1 - (used - most) / max(most, 1))
        return Score(value, f"it used {used:,} {self.options['of']}, and may use {most:,}")

    def _used(self, transcript: Transcript) -> int | None:
        if self.options["of"] == "calls":
            return sum(not _loads(call) for call in calls_made(transcript))
        if self.options["of"] == "steps":
            return sum(not _only_loads(step) for step in transcript.steps)
        usage = total_usage([step.reply.usage for step in transcript.steps])
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        return usage.input_tokens + usage.output_tokens


def _loads(call: ToolCall) -> bool:
    return call.loads or call.name in LOADING_TOOLS


def _only_loads(step: Step) -> bool:
    calls = step.reply.tool_calls
    return bool(calls) and all(map(_loads, calls))

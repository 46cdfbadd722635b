"""Check the tools that a trial called: their arguments, their order and their count."""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from skilleval.core.arguments import faults_in, matches
from skilleval.core.call_checks import CALL_OPTIONS, WantedCall, bounds, wanted_calls
from skilleval.core.calls import ToolCall
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.patterns import PatternTooSlow
from skilleval.core.text import count, encodable, listing, shorten
from skilleval.core.tool_names import our_name
from skilleval.core.trials import LOADING_TOOLS, Score, Transcript
from skilleval.core.values import as_text
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric

_READING_COMMAND = re.compile(r"(\S*sh -l?c )?['\"]?(cat|sed -n|head|tail|nl)\b[^>]*")
# An agent puts this before the name of a tool that it has from an MCP server.
_SERVER_PREFIX = re.compile(r"^mcp__.+?__")
_CALLS_LISTED = 10
_ARGUMENTS_SHOWN = 120


class ToolUsed(Metric):
    """Passes if the agent called the named tools as the options say."""

    needs_answer = False
    needs_calls = True
    OPTIONS = CALL_OPTIONS

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._wanted = wanted_calls(options)
        self._least, self._most = bounds(options)
        self.needs_ending = self._most is not None
        self._check_options()

    def _check_options(self) -> None:
        if not self._wanted or not all(wanted.name for wanted in self._wanted):
            raise InputError("`tools` is empty, so anything would pass.")
        counts = [key for key in ("times", "min", "max") if key in self.options]
        if counts and self.options.get("negate"):
            raise InputError(f"`negate` forbids every call, so remove it or `{counts[0]}`.")
        if "times" in counts and len(counts) > 1:
            raise InputError("Give either `times`, or `min` and `max`.")
        check_bounds(self._least, self._most)
        if counts and self._least == 0 and self.options.get("in_order"):
            raise InputError("`in_order` needs each tool to be called, so `min` cannot be 0.")
        for wanted in self._wanted:
            for fault in faults_in(wanted.match):
                raise InputError(fault)

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        calls = [call for call in calls_made(transcript) if not _only_loads(call)]
        try:
            fault = self._fault_in_counts(calls) or self._fault_in_order(calls)
        except PatternTooSlow as error:
            return Score(None, str(error))
        return pass_or_fail(fault, transcript, self.needs_ending)

    def _fault_in_counts(self, calls: Sequence[ToolCall]) -> str | None:
        for wanted in self._wanted:
            made = sum(_fits(call, wanted) for call in calls)
            if made == 0 and self._least:
                return f"no call of {wanted}; calls: {_listed(calls, wanted)}"
            if made and self._most == 0:
                return f"it called {wanted}"
            if made < self._least:
                return f"{count(made, 'call')} of {wanted}, and it needs {self._least}"
            if self._most is not None and made > self._most:
                return f"{count(made, 'call')} of {wanted}, and it may make {self._most}"
        return None

    def _fault_in_order(self, calls: Sequence[ToolCall]) -> str | None:
        if not self.options.get("in_order") or self._most == 0:
            return None
        # Each search goes on from where the one before it ended.
        remaining = iter(calls)
        for wanted in self._wanted:
            if not any(_fits(call, wanted) for call in remaining):
                return f"no call of {wanted} in turn; calls: {_listed(calls, wanted)}"
        return None


def check_bounds(least: int, most: int | None) -> None:
    """Refuse bounds on a count that every trial would meet, or that none could."""
    if most is None and least == 0:
        raise InputError("With `min: 0` and no `max`, anything would pass.")
    if most is not None and least > most:
        raise InputError("`min` is above `max`, so nothing could pass.")


def pass_or_fail(fault: str | None, transcript: Transcript, needs_ending: bool) -> Score:
    """Score a check that found this fault, or none."""
    if fault:
        return Score(0.0, encodable(fault))
    if needs_ending and (score := score_if_unfinished(transcript)):
        return score
    return Score(1.0)


def score_if_unfinished(transcript: Transcript) -> Score | None:
    """Fail a trial that was cut short. It might have done what is forbidden, had it gone on."""
    flag = why_unfinished(transcript)
    return Score(0.0, f"the trial did not finish ({flag})") if flag else None


def calls_made(transcript: Transcript) -> list[ToolCall]:
    """Return the calls that were carried out, in order, and each as it was understood."""
    calls = (call for step in transcript.steps for call in step.reply.tool_calls)
    return [call.as_carried_out() for call in calls if not call.malformed]


def why_unfinished(transcript: Transcript) -> str | None:
    """Return the flag that shows that a trial was stopped before it had done all that it would."""
    for flag in transcript.flags:
        if flag in ("cut_off", "context_overflow"):
            return flag
        # In an environment, using up the steps is an ordinary end.
        if flag == "step_limit" and transcript.reward is None:
            return flag
        if flag == "empty" and not transcript.actions:
            return flag
    return None


def _only_loads(call: ToolCall) -> bool:
    """Fetching the skill is no work on the task, and the baseline could not do it."""
    return call.loads and call.name != "Skill"


def _fits(call: ToolCall, wanted: WantedCall) -> bool:
    if not _has_name(call, wanted.name):
        return False
    if wanted.text not in _argument_values(call) and wanted.text not in call.arguments:
        return False
    return not wanted.match or matches(wanted.match, arguments_of(call))


def _has_name(call: ToolCall, name: str) -> bool:
    tool = our_name(name)
    called = our_name(call.name)
    if tool == "read_file" and called == "shell":
        # Codex has no tool for reading but its shell.
        return bool(_READING_COMMAND.fullmatch(_argument_values(call)))
    if call.loads or called in LOADING_TOOLS:
        # A wildcard must not count these, since only the skill's arm has them.
        return called == tool
    return any(fnmatchcase(each, tool) for each in (called, _SERVER_PREFIX.sub("", called)))


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Return a call's arguments by name. There are none if they are not a JSON object."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


def _argument_values(call: ToolCall) -> str:
    """Return the values of a call's arguments as one text, without JSON's escapes."""
    return " ".join(as_text(value) for value in arguments_of(call).values()) or call.arguments


def _listed(calls: Sequence[ToolCall], wanted: WantedCall) -> str:
    """List the calls, with their arguments where those are why the wanted one was not found."""
    labels = []
    for call in calls:
        if wanted.match and _has_name(call, wanted.name):
            labels.append(f"{call.name} {shorten(call.arguments, _ARGUMENTS_SHOWN)}")
        else:
            labels.append(call.name)
    return listing(labels, _CALLS_LISTED) or "none"

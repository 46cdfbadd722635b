"""Read a model's tool calls, hand each to its source, and keep the record of their use."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from skilleval.agents.harness import MalformedCall, read_call
from skilleval.core.calls import Tool, ToolCall
from skilleval.core.protocols import ToolRequest, ToolSource
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import ToolUse
from skilleval.core.values import as_text
from skilleval.tools.activity import Activity
from skilleval.tools.runner import ErrorReply, ToolError
from skilleval.tools.skills import READ_SKILL_FILE

# A tool is withdrawn once it has failed so many times in a row.
_MOST_FAILURES = 3
_ERROR_LENGTH_SHOWN = 400
_ERROR_LENGTH_RECORDED = 200
# The words of a claim such as "I ran the `plan` script", up to the tool's name or kind.
_CLAIM = (
    r"\bI(?:'ve| have| just)? (?:ran|run|used|called|executed|invoked) (?:the |a |my )?"
    r"[`'\"]?(?:[\w-]+[`'\"]? )?"
)


class Toolbox:
    """The tools of one trial."""

    def __init__(
        self, sources: Sequence[ToolSource], activity: Activity, seed: int, repair: bool
    ) -> None:
        """The sources write to `activity`. With `repair`, malformed calls are mended."""
        # What the first request offers.
        self.first_tools = tuple(tool for source in sources for tool in source.tools)
        self.malformed_ids: set[str] = set()
        self._mended: dict[str, tuple[str, str]] = {}
        self._tools = {tool.name: tool for tool in self.first_tools}
        self._sources = {tool.name: source for source in sources for tool in source.tools}
        self._activity = activity
        self._seed = seed
        self._repair = repair
        # How often each call was made, by its name and arguments as the model wrote them.
        self._calls: Counter[tuple[str, str]] = Counter()
        self._failures_in_a_row: Counter[str] = Counter()
        self._failures = 0
        self._failed_reads = 0
        self._repaired = 0
        self._first_error: str | None = None

    @property
    def tools(self) -> tuple[Tool, ...]:
        """The tools that have not been withdrawn."""
        return tuple(tool for name, tool in self._tools.items() if not self._is_withdrawn(name))

    async def call(self, call: ToolCall, was_prose: bool = False) -> str:
        """Carry out a call, and return its result as the model is shown it."""
        self._calls[call.name, call.arguments] += 1
        name = call.name
        try:
            name, arguments, was_mended = read_call(call, self._tools, self._repair)
            if was_mended:
                self._mended[call.id] = (name, encodable(as_text(arguments)))
            if was_mended or was_prose:
                self._repaired += 1
            result = {"status": "ok", "data": await self._dispatch(name, arguments)}
            self._failures_in_a_row[name] = 0
        except ErrorReply as reply:
            result = {"status": "error", "error": str(reply)}
        except (MalformedCall, ToolError) as error:
            if isinstance(error, MalformedCall):
                self.malformed_ids.add(call.id)
            self._record_failure(name, error)
            result = {"status": "error", "error": self._error_text(name, error)}
        return encodable(json.dumps(result, ensure_ascii=False))

    @property
    def notes(self) -> tuple[str, ...]:
        """What the sources have to tell the user."""
        return tuple(dict.fromkeys(self._activity.notes))

    async def close(self) -> None:
        for source in dict.fromkeys(self._sources.values()):
            await source.close()

    def marked(self, call: ToolCall) -> ToolCall:
        """Return a call that was made, with the marks of how it was read."""
        malformed = call.id in self.malformed_ids
        return replace(call, malformed=malformed, mended=self._mended.get(call.id))

    def use(self, answer: str) -> ToolUse | None:
        """Return the record of use, or None if no tool was offered, called or claimed."""
        claim = self._claim_in(answer)
        if not (self._tools or self._calls or claim):
            return None
        return ToolUse(
            calls=self._calls.total(),
            failures=self._failures,
            repaired=self._repaired,
            loops=self._calls.total() - len(self._calls),
            false_claim=claim is not None and not self._bears_out(claim),
            loaded=tuple(skill.id for skill in self._activity.loaded.values()),
            read=tuple(self._activity.read),
            ran=self._activity.ran,
            failed_reads=self._failed_reads,
            first_error=self._first_error,
        )

    async def _dispatch(self, name: str, arguments: dict[str, Any]) -> Any:
        if self._is_withdrawn(name):
            raise ToolError("this tool was withdrawn")
        source = self._sources[name]
        request = ToolRequest(name, arguments, occasion=(self._seed, self._calls.total()))
        return await source.call(request, source.identity(request))

    def _is_withdrawn(self, name: str) -> bool:
        return self._failures_in_a_row[name] >= _MOST_FAILURES

    def _record_failure(self, name: str, error: Exception) -> None:
        self._failures += 1
        if name == READ_SKILL_FILE:
            self._failed_reads += 1
        if self._first_error is None:
            self._first_error = encodable(shorten(f"{name}: {error}", _ERROR_LENGTH_RECORDED))
        source = self._sources.get(name)
        if source is None or source.withdraws_failing_tools:
            self._failures_in_a_row[name] += 1

    def _error_text(self, name: str, error: Exception) -> str:
        text = shorten(str(error), _ERROR_LENGTH_SHOWN).rstrip(".") + "."
        if self._failures_in_a_row[name] == _MOST_FAILURES:
            text += " The tool is withdrawn; answer without it."
        return text

    def _claim_in(self, answer: str) -> str | None:
        """Return the words with which an answer says that it used a tool."""
        names = ["tool", "script", *(re.escape(name) for name in self._tools)]
        found = re.search(rf"{_CLAIM}(?:{'|'.join(names)})\b", answer)
        return found[0] if found else None

    def _bears_out(self, claim: str) -> bool:
        """Tell whether anything was run, or the tool that the claim names was called."""
        return self._activity.ran > 0 or any(name in claim for name, _ in self._calls)

"""Mocked tools, which answer a call from a list of responses in the suite."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skilleval.core.arguments import MISSING, argument_at, matches
from skilleval.core.records import replace

# In a response that is a template, this stands for one of the call's arguments.
PLACEHOLDER = re.compile(r"\{\{\s*input\.([\w.-]+)\s*\}\}")


@dataclass(frozen=True)
class MockResult:
    """What one call gives: a value, or else an error."""

    value: Any = None
    error: str | None = None

    def filled(self, arguments: Mapping[str, Any]) -> "MockResult":
        """Put the call's arguments in place of the placeholders in its text or its error."""
        if self.error is not None:
            return MockResult(error=_filled(self.error, arguments))
        if isinstance(self.value, str):
            return MockResult(_filled(self.value, arguments))
        return self


def _filled(text: str, arguments: Mapping[str, Any]) -> str:
    def argument(found: re.Match[str]) -> str:
        value = argument_at(arguments, found[1])
        if value is MISSING:
            return ""
        if isinstance(value, str):
            return value
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    return PLACEHOLDER.sub(argument, text)


@dataclass(frozen=True)
class MockResponse:
    # Each matching call of a trial gets the next of these, and the last one repeats.
    results: tuple[MockResult, ...]
    # The arguments that a call must have. An empty one matches every call.
    match: Mapping[str, Any] = field(default_factory=dict)
    # The call must have just these arguments, to the letter.
    exact: bool = False
    # If any are named, it answers in these cases only.
    cases: tuple[str, ...] = ()
    # Its texts have placeholders for the call's arguments.
    template: bool = False

    def answers(self, arguments: Mapping[str, Any]) -> bool:
        if self.exact:
            return arguments == self.match
        return matches(self.match, arguments)


@dataclass(frozen=True)
class MockTool:
    name: str
    description: str
    # A JSON Schema of its arguments.
    parameters: Mapping[str, Any]
    responses: tuple[MockResponse, ...] = ()

    def first_match(self, arguments: Mapping[str, Any]) -> int | None:
        """Return the place of the response that answers a call, if any does."""
        for place, response in enumerate(self.responses):
            if response.answers(arguments):
                return place
        return None


def combined(
    of_suite: Sequence[MockTool], of_case: Sequence[MockTool], case_id: str
) -> tuple[MockTool, ...]:
    """Return one case's tools. Where both have a tool, the case's responses are tried first."""
    tools = {tool.name: tool for tool in of_suite}
    for tool in of_case:
        inherited = tools[tool.name].responses if tool.name in tools else ()
        tools[tool.name] = replace(tool, responses=(*tool.responses, *inherited))
    return tuple(_for_case(tool, case_id) for tool in tools.values())


def _for_case(tool: MockTool, case_id: str) -> MockTool:
    if not any(response.cases for response in tool.responses):
        return tool
    responses = tuple(
        replace(response, cases=())
        for response in tool.responses
        if not response.cases or case_id in response.cases
    )
    return replace(tool, responses=responses)

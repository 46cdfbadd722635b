"""Read the mocked tools of a suite or a case, written in place or in a file of their own."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skilleval.core.arguments import faults_in
from skilleval.core.errors import InputError
from skilleval.core.files import real_path
from skilleval.core.mocks import MockResponse, MockResult, MockTool
from skilleval.core.schema import record
from skilleval.core.text import listing, shorten, suggest
from skilleval.core.tool_names import fault_in_name
from skilleval.core.values import as_text
from skilleval.inputs.data_file import read_tree
from skilleval.inputs.findings import Findings
from skilleval.inputs.mock_parameters import read_parameters
from skilleval.inputs.mock_schemas import TOOL
from skilleval.inputs.schemas import FORMAT
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import Plain, line_of, typed
from skilleval.inputs.validate import Checker

_TOOL = Checker(TOOL)
_FILE = Checker(record(["tools"], format=FORMAT, tools={"type": "object"}))
_FILE_SUFFIXES = (".yaml", ".yml", ".json")


def read_mocks(
    holder: Any, findings: Findings, inherited: Sequence[MockTool] = (), home: Path | None = None
) -> tuple[MockTool, ...]:
    """Read the `tools` of a suite or a case. A case's tools build on the `inherited` ones.

    A file that `tools` names must lie within `home`, by default the folder of the file being read.
    """
    tree = holder["tools"]
    line = line_of(holder, "tools")
    if not isinstance(tree, dict):
        path = _path_of(as_text(tree), findings, line, home or findings.path.parent)
        if path is None:
            return ()
        findings = findings.about(path)
        tree = _tools_in_file(findings)
    return _read_tools(tree, inherited, findings, line)


def is_file_of_mocks(path: Path) -> bool:
    """Tell whether a file holds mocked tools and nothing else."""
    if path.suffix.lower() not in _FILE_SUFFIXES:
        return False
    findings = Findings(path)
    try:
        # Most files are ruled out without being parsed.
        tree = read_tree(findings) if "responses" in read_text(findings) else None
    except InputError:
        return False
    if isinstance(tree, dict) and tree.keys() <= {"format", "tools"}:
        tree = tree.get("tools")
    if not isinstance(tree, dict) or not all(isinstance(each, dict) for each in tree.values()):
        return False
    return any("responses" in tool for tool in tree.values())


def load_mocks(findings: Findings) -> tuple[MockTool, ...]:
    """Read a file of mocks on its own, with no suite."""
    return _read_tools(_tools_in_file(findings), (), findings, line=1)


def _read_tools(
    tree: Mapping[str, Any], inherited: Sequence[MockTool], findings: Findings, line: int | None
) -> tuple[MockTool, ...]:
    known = {tool.name: tool for tool in inherited}
    tools = (_read_tool(tree, name, known.get(name), findings, line) for name in tree)
    return tuple(tool for tool in tools if tool)


def _path_of(name: str, findings: Findings, line: int | None, home: Path) -> Path | None:
    relative = name.strip().replace("\\", "/").replace("\0", "")
    path = findings.path.parent / relative
    if not os.path.lexists(path) and os.path.lexists(home / relative):
        # In an evals.json, a path may also start from the skill's folder.
        path = home / relative
    if path.suffix.lower() not in _FILE_SUFFIXES:
        fix = "Give a mapping of names to tools, or the path of a YAML file of them."
        findings.error(line, f"`tools` cannot be '{shorten(name)}'.", fix)
        return None
    # A suite from elsewhere must not send the user's other files to a provider.
    if not real_path(path).is_relative_to(home.resolve()):
        message = f"The file '{shorten(name)}' lies outside the suite's folder."
        findings.error(line, message, "Move it in.")
        return None
    return path


def _tools_in_file(findings: Findings) -> Mapping[str, Any]:
    """Return a file's tools, which stand under `tools` or make up the whole file."""
    tree = read_tree(findings)
    if not isinstance(tree, dict) or not tree:
        findings.error(1, "This file holds no mocked tools.", "Write them under `tools:`.")
        return {}
    if "tools" not in tree and "format" not in tree:
        return tree
    data = _FILE.read(tree, "a file of mocks", findings, line=1)
    tools: Mapping[str, Any] = tree["tools"] if "tools" in data else {}
    return tools


def _read_tool(
    tools: Mapping[str, Any],
    name: str,
    inherited: MockTool | None,
    findings: Findings,
    line: int | None,
) -> MockTool | None:
    tree = tools[name]
    line = line_of(tools, name) or line
    errors_before = len(findings.errors)
    if fault := fault_in_name(name):
        findings.error(line, fault, "Give the tool another name.")
    data = _TOOL.read(tree, f"the tool '{shorten(name)}'", findings, line)
    if inherited and "parameters" not in data:
        parameters = inherited.parameters
    else:
        place = line_of(tree, "parameters") or line
        parameters = read_parameters(_plain(data.get("parameters", {})), findings, place)
    if len(findings.errors) > errors_before:
        return None
    responses: list[MockResponse] = []
    for place, response_data in enumerate(data.get("responses", ())):
        response_line = line_of(tree, "responses", place) or line
        reader = _ResponseReader(name, parameters, findings, response_line)
        responses.append(reader.read(tree["responses"][place], response_data, responses))
    # Some providers refuse a tool with no description.
    usual = inherited.description if inherited else name
    description = data.get("description", "").strip() or usual
    return MockTool(str(name), description, parameters, tuple(responses))


class _ResponseReader:
    """Reads one response that fits the schema, and reports what the schema cannot."""

    def __init__(
        self, tool: str, parameters: Mapping[str, Any], findings: Findings, line: int | None
    ) -> None:
        self._subject = f"A response of '{tool}'"
        self._parameters = parameters
        self._findings = findings
        self._line = line

    def read(
        self, tree: Any, data: Mapping[str, Any], earlier: Sequence[MockResponse]
    ) -> MockResponse:
        """Take the response as it was written, and as the schema's checker has read it."""
        self._check_one_of(tree, data, ("return", "error", "sequence"))
        if "sequence" in data:
            steps = list(zip(tree["sequence"], data["sequence"], strict=True))
            for step_tree, step_data in steps:
                self._check_one_of(step_tree, step_data, ("return", "error"))
        else:
            steps = [(tree, data)]
        response = MockResponse(
            results=tuple(_result(step_tree, step_data) for step_tree, step_data in steps),
            match=self._match(tree["match"]) if "match" in data else {},
            exact=data.get("exact", False),
            cases=tuple(name.strip() for name in data.get("cases", ())),
            template=data.get("template", False),
        )
        if response.template and any(
            isinstance(each.value, dict | list) for each in response.results
        ):
            message = f"{self._subject} is a `template`, and returns data in place of a text."
            self._findings.error(self._line, message, "Write the result as one text.")
        if not response.exact:
            self._check_match(response.match)
        if any(_hides(other, response) for other in earlier):
            self._findings.error(
                self._line,
                f"{self._subject} can never be given, because an earlier one matches its calls.",
                "Put the narrower one first. For results that change, use `sequence`.",
            )
        return response

    def _check_one_of(self, tree: Any, data: Mapping[str, Any], keys: Sequence[str]) -> None:
        # An empty `return` is null, though the checker takes an empty key as left out.
        given = [key for key in keys if key in data or (key == "return" and key in tree)]
        if len(given) != 1:
            choices = listing([f"`{key}`" for key in keys], last="or")
            message = f"{self._subject} needs exactly one of {choices}."
            fix = "Keep one." if given else "Add one."
            self._findings.error(line_of(tree) or self._line, message, fix)

    def _match(self, tree: Mapping[str, Any]) -> dict[str, Any]:
        properties = self._parameters["properties"]
        match = {}
        for key, value in tree.items():
            schema = properties.get(key)
            is_text = isinstance(schema, dict) and schema.get("type") == "string"
            # This keeps a version such as 1.10 as it was typed.
            match[key] = str(value) if is_text and isinstance(value, Plain) else _plain(value)
        return match

    def _check_match(self, match: Mapping[str, Any]) -> None:
        for fault in faults_in(match):
            self._findings.error(self._line, fault, "Correct it.")
        properties = self._parameters["properties"]
        if self._parameters.get("additionalProperties"):
            return
        for key in match:
            if key not in properties:
                message = f"{self._subject} matches '{shorten(key)}', which is not a parameter."
                fix = suggest(key, properties) if properties else "Add it to `parameters`."
                self._findings.warn(self._line, message, fix, kind="unknown_mock_argument")


def _result(tree: Any, data: Mapping[str, Any]) -> MockResult:
    if "error" in data:
        return MockResult(error=data["error"])
    return MockResult(_plain(tree.get("return")))


def _hides(earlier: MockResponse, later: MockResponse) -> bool:
    """Tell whether the earlier response is sure to take every call that the later one matches."""
    if earlier.cases and not (later.cases and set(later.cases) <= set(earlier.cases)):
        return False
    if earlier.exact:
        return later.exact and earlier.match == later.match
    return all(
        key in later.match and as_text(later.match[key]) == as_text(value)
        for key, value in earlier.match.items()
    )


def _plain(value: Any) -> Any:
    """Return a value as JSON would carry it, so that it is the same after it was stored."""
    return json.loads(json.dumps(typed(value)))

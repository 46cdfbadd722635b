"""Turn the files under mocks/SERVER/ into mocked tools."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.contents import MOST_FILES
from skilleval.core.files import is_litter, is_within
from skilleval.core.mocks import PLACEHOLDER
from skilleval.core.text import listing, shorten
from skilleval.core.tool_names import LONGEST_NAME, fault_in_name
from skilleval.core.values import as_text
from skilleval.inputs.dialects import Untranslatable, javascript
from skilleval.inputs.findings import Findings
from skilleval.inputs.formats.case_tree import entries_of, require_within
from skilleval.inputs.formats.interface import SuiteFile
from skilleval.inputs.formats.plugin_eval.case_files import markdown_files_in, read_markdown
from skilleval.inputs.formats.plugin_eval.plugin import Plugin
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.limits import MAX_BYTES
from skilleval.inputs.references import CannotRun
from skilleval.inputs.templates import as_list
from skilleval.inputs.text_file import read_text

_KEYS = ("type", "expect", "error", "tools")
_TYPES = ("string", "number", "boolean", "array", "object")
_ANY_ARGUMENTS = {"type": "object", "additionalProperties": True}
# In `{{file:fixtures/{input.id}.json}}`, an argument of the call chooses the file.
_FILE = re.compile(r"\{\{\s*file:((?:[^{}]|\{input\.[\w.-]+\}){1,300}?)\s*+\}\}")
_ARGUMENT = re.compile(r"\{input\.([\w.-]+)\}")
_MOST_ARGUMENTS = 4
_PATTERN = re.compile(r"/(.+)/([a-z]*)", re.DOTALL)


class Mock(Struct, frozen=True):
    server: str
    tool: str
    # The model calls it by this name, and Claude Code by the next.
    name: str
    full_name: str
    # It is one entry of a case's `tools`.
    definition: dict[str, Any]
    # What each call's arguments must be, as `claude_calls` takes it.
    expect: dict[str, Any]

    def is_called(self, name: str) -> bool:
        """Tell whether a grader's name is this tool's, whatever it takes the plugin's to be."""
        own = re.escape(f"{self.server}__{self.tool}")
        return bool(re.fullmatch(rf"mcp__(plugin_[^_]+_)?{own}", name)) or name == self.full_name


class MockReader:
    def __init__(self, file: SuiteFile, top: Path, plugin: Plugin) -> None:
        self._file = file
        self._top = top
        self._plugin = plugin
        self._parsed: dict[Path, tuple[dict[str, Any], str]] = {}
        self._played_by_a_model: dict[str, None] = {}
        # A mock would insert these files, and the suite does not have them.
        self._lacking: dict[str, None] = {}

    def of_case(self, case: Path) -> list[Mock]:
        """Return the suite's mocks, with the case's own in their place file by file."""
        files: dict[tuple[str, str], Path] = {}
        listed: dict[tuple[str, str], dict[str, Any]] = {}
        for folder in _folders_down_to(case, self._top):
            for entry in entries_of(folder / "mocks"):
                if entry.is_dir() and not entry.name.startswith("."):
                    files |= self._files_of(entry)
                    listed |= self._listed_in(entry)
        uses = Counter(tool for _, tool in files)
        mocks = []
        for (server, tool), path in files.items():
            name = _name_for(server, tool, is_shared=uses[tool] > 1)
            full_name = self._plugin.tool_name(server, tool)
            definition = self._definition(path, name, listed.get((server, tool), {}))
            expect = _expected(self._read(path)[0].get("expect"), path)
            mocks.append(Mock(server, tool, name, full_name, definition, expect))
        return mocks

    def warn(self) -> None:
        if self._played_by_a_model:
            names = listing(list(self._played_by_a_model), 20)
            message = f"No model plays the mocks of `type: agent`, so calls of {names} fail."
            fix = "The report counts such calls, and doubts their trials. Write fixed responses."
            self._file.findings.warn(None, message, fix, kind="agent_mocks")
        if self._lacking:
            names = listing([shorten(name, 100) for name in self._lacking])
            message = f"These files of mocks are missing, or lie outside the suite: {names}."
            fix = "Add them. Until then, each call that needs one fails."
            self._file.findings.warn(None, message, fix, kind="missing_mock_files")

    def _about(self, path: Path) -> Findings:
        require_within(path, self._top)
        return self._file.findings.about(path)

    def _read(self, path: Path) -> tuple[dict[str, Any], str]:
        if path not in self._parsed:
            self._parsed[path] = read_markdown(self._about(path))
            for key in self._parsed[path][0]:
                if key not in _KEYS:
                    self._file.unused.add(key, "mocks", None, _KEYS)
        return self._parsed[path]

    def _files_of(self, server: Path) -> dict[tuple[str, str], Path]:
        files = {}
        if (shared := server / "_server.md").is_file():
            for tool in as_list(self._read(shared)[0].get("tools")):
                files[server.name, as_text(tool)] = shared
        for path in markdown_files_in(server):
            if path != shared:
                files[server.name, path.stem] = path
        return files

    def _listed_in(self, server: Path) -> dict[tuple[str, str], dict[str, Any]]:
        """Read the real server's descriptions and schemas, if its list of tools was saved."""
        if not (server / "_tools.json").is_file():
            return {}
        findings = self._about(server / "_tools.json")
        data = parse_json(read_text(findings), findings)
        for key in ("result", "tools"):
            if isinstance(data, dict) and key in data:
                data = data[key]
        tools = [tool for tool in as_list(data) if isinstance(tool, dict) and "name" in tool]
        if not tools:
            findings.error(1, "This lists no tools.", "Save the server's answer to `tools/list`.")
        return {(server.name, as_text(tool["name"])): tool for tool in tools}

    def _definition(self, path: Path, name: str, listed: dict[str, Any]) -> dict[str, Any]:
        keys, body = self._read(path)
        definition = {"parameters": listed.get("inputSchema") or _ANY_ARGUMENTS}
        if listed.get("description"):
            definition["description"] = listed["description"]
        if keys.get("type") == "agent" or path.name == "_server.md":
            self._played_by_a_model[name] = None
            return definition
        if keys.get("type", "fixed") != "fixed":
            raise CannotRun(f"the mock {path.name} is of an unknown `type`")
        responses = []
        room = MAX_BYTES
        for arguments in self._choices(body, path):
            text = self._with_files(body, path, arguments, room)
            if text is not None:
                room -= len(text)
                responses.append(_response(text, arguments, is_error=keys.get("error") is True))
        if all("match" in response for response in responses):
            responses.append({"error": "There is no such fixture."})
        return definition | {"responses": responses}

    def _choices(self, body: str, mock: Path) -> list[dict[str, str]]:
        """Return the values of the arguments for which the files that the body inserts exist."""
        choices: list[dict[str, str]] = [{}]
        for written in _FILE.findall(body):
            if len(_ARGUMENT.findall(written)) > _MOST_ARGUMENTS:
                raise CannotRun(f"over {_MOST_ARGUMENTS} arguments name a file of one of its mocks")
            if _ARGUMENT.search(written):
                found = _arguments_that_name_a_file(written, mock.parent)
                if not found:
                    self._lacking[f"{written} of {mock.name}"] = None
                pairs = product(choices, found)
                choices = _within_the_limit(a | b for a, b in pairs if a | b == b | a)
        return choices

    def _with_files(
        self, body: str, mock: Path, arguments: dict[str, str], room: int
    ) -> str | None:
        """Put each file's text in its place. Return None if one of them is missing."""
        parts = _FILE.split(body)
        for place in range(1, len(parts), 2):
            name = _ARGUMENT.sub(lambda found: arguments[found[1]], parts[place])
            if not is_within(mock.parent / name, self._top):
                self._lacking[f"{name} of {mock.name}"] = None
                return None
            parts[place] = read_text(self._about(mock.parent / name))
            room -= len(parts[place])
            if room < 0:
                limit = f"{MAX_BYTES // 10**6} MB"
                raise CannotRun(f"the responses of the mock {mock.name} pass the limit of {limit}")
        return "".join(parts)


def _folders_down_to(case: Path, top: Path) -> list[Path]:
    parts = case.resolve().relative_to(top.resolve()).parts
    return [top.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]


def _name_for(server: str, tool: str, is_shared: bool) -> str:
    """Return the tool's own name, or else that after its server's, if the name is taken."""
    if not is_shared and not fault_in_name(tool) and tool.lower() not in ("glob", "grep"):
        return tool
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{tool}")[:LONGEST_NAME]


def _arguments_that_name_a_file(written: str, folder: Path) -> list[dict[str, str]]:
    parts = _ARGUMENT.split(written.removeprefix("./"))
    files = [path for path in folder.rglob("*") if not path.is_dir() and not is_litter(path)]
    names = sorted(path.relative_to(folder).as_posix() for path in files)
    return _within_the_limit(arguments for name in names for arguments in _readings(name, parts))


def _within_the_limit(choices: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    kept = list(islice(choices, MOST_FILES + 1))
    if len(kept) > MOST_FILES:
        raise CannotRun(f"one of its mocks has more responses than the limit of {MOST_FILES:,}")
    return kept


def _readings(name: str, parts: list[str]) -> Iterator[dict[str, str]]:
    """Yield each set of arguments that spells the name. In `parts`, every other one is an argument.

    There may be several, as `{input.a}-{input.b}` can spell x-y-z in two ways.
    """
    if len(parts) == 1:
        if name == parts[0]:
            yield {}
        return
    text, argument, *later = parts
    if not name.startswith(text):
        return
    rest = name.removeprefix(text)
    for end in range(1, len(rest.partition("/")[0]) + 1):
        for others in _readings(rest[end:], later):
            if others.get(argument, rest[:end]) == rest[:end]:
                yield {argument: rest[:end]} | others


def _response(text: str, arguments: dict[str, str], is_error: bool) -> dict[str, Any]:
    response: dict[str, Any] = {"error": text or "Error."} if is_error else {"return": text}
    if PLACEHOLDER.search(text):
        response["template"] = True
    for path, value in arguments.items():
        *outer, last = path.split(".")
        level = response.setdefault("match", {})
        for key in outer:
            level = level.setdefault(key, {})
            if not isinstance(level, dict):
                raise CannotRun(f"one of its mocks takes `{key}` for a text and for a mapping")
        level[last] = value
    return response


def _expected(given: Any, path: Path) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise CannotRun(f"the `expect` of the mock {path.name} is no mapping")
    return {name: _rule(wanted, path) for name, wanted in given.items()}


def _rule(wanted: Any, path: Path) -> dict[str, Any]:
    if isinstance(wanted, dict):
        raise CannotRun(f"the `expect` of the mock {path.name} nests, and needs dotted paths")
    if wanted in _TYPES:
        return {"type": wanted}
    if isinstance(wanted, str) and (found := _PATTERN.fullmatch(wanted)):
        try:
            return {"pattern": javascript.to_python(found[1], found[2])}
        except Untranslatable as reason:
            raise CannotRun(f"in the mock {path.name}, {reason}") from None
    choices = wanted if isinstance(wanted, list) else [wanted]
    return {"one_of": [as_text(each) for each in choices]}

"""Spell a trial as Claude Code would record it, for graders that were written against that."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from skilleval.core.calls import ToolCall
from skilleval.core.contents import SANDBOX_FOLDER, plain_files, readable
from skilleval.core.inputs import Case
from skilleval.core.tool_names import our_name
from skilleval.core.trials import LOADING_TOOLS, Transcript
from skilleval.core.values import as_text
from skilleval.scoring.calls import arguments_of

# Our loop and Codex use a shell where Claude Code has these tools.
_BY_SHELL = {
    "Read": re.compile(r"(\S*sh -l?c )?['\"]?(cat|sed -n|head|tail|nl)\b[^>]*"),
    "Grep": re.compile(r"(\S*sh -l?c )?['\"]?(grep|rg)\b[^>]*"),
    "Glob": re.compile(r"(\S*sh -l?c )?['\"]?(ls|find)\b[^>]*"),
}


class ClaudeCall(Struct, frozen=True):
    # The call stands for each of these tools, and is shown under the first.
    tools: tuple[str, ...]
    input: dict[str, Any]
    result: str
    # It is the place of the reply that made the call.
    step: int


def compact(value: Any) -> str:
    """Return JSON as JavaScript writes it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def claude_calls(case: Case, transcript: Transcript) -> list[ClaudeCall]:
    """Return the calls in order. Loading a skill is left out, since no baseline could do it."""
    files = plain_files(case.files)
    calls = []
    for place, step in enumerate(transcript.steps):
        following = transcript.steps[place + 1 : place + 2]
        results = {each.tool_call_id: each.content for later in following for each in later.shown}
        for made in step.reply.tool_calls:
            call = made.as_carried_out()
            if made.malformed or made.loads or call.name in LOADING_TOOLS:
                continue
            tools, arguments = _in_its_words(call, files)
            calls.append(ClaudeCall(tools, arguments, results.get(call.id, ""), place))
    return calls


def _in_its_words(call: ToolCall, files: dict[str, str]) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return Claude Code's tools and input for a call. A write also changes `files`."""
    arguments = arguments_of(call)
    name = as_text(arguments.get("path", "")).removeprefix(f"{SANDBOX_FOLDER}/").removeprefix("./")
    path = f"{SANDBOX_FOLDER}/{name}"
    if call.name == "read_file":
        return ("Read",), {"file_path": path}
    if call.name == "write_file":
        content = as_text(arguments.get("content", ""))
        # Our loop has no other way to edit a file than to write all of it again.
        tools = ("Write", "Edit") if name in files else ("Write",)
        files[name] = content
        return tools, {"file_path": path, "content": content}
    if call.name == "file_change":
        return ("Edit", "Write"), arguments
    if call.name == "run_skill_script":
        words = arguments.get("args")
        words = [name, *map(as_text, words)] if isinstance(words, list) else [name]
        return ("Bash",), {"command": shlex.join(words)}
    if call.name != "Bash" and our_name(call.name) == "shell":
        command = as_text(arguments.get("command", call.arguments))
        also = [tool for tool, pattern in _BY_SHELL.items() if pattern.fullmatch(command)]
        return ("Bash", *also), {"command": command}
    return (call.name,), arguments


def new_files(case: Case, transcript: Transcript) -> str:
    """List the files that the agent made, one on each line. One that it only edited is not new."""
    made = [name for name, text in readable(transcript.files).items() if text is not None]
    return "\n".join(name for name in made if name not in case.files and not name.endswith("/"))


def mock_calls(case: Case, transcript: Transcript, names: Mapping[str, str]) -> str:
    """Write a line of JSON for each call of a mock. `names` has Claude Code's name for each."""
    lines = []
    for call in claude_calls(case, transcript):
        if call.tools[0] not in names:
            continue
        output, is_error = _result_of(call)
        line: dict[str, Any] = {"tool": names[call.tools[0]], "input": call.input, "output": output}
        line |= {"isError": True, "verdict": "tool_error"} if is_error else {"verdict": "ok"}
        lines.append(compact(line))
    return "\n".join(lines)


def trace(case: Case, transcript: Transcript, names: Mapping[str, str]) -> str:
    """Write a line of JSON for each message, call and result. The prompt is not among them."""
    calls = claude_calls(case, transcript)
    lines = []
    for place, step in enumerate(transcript.steps):
        if step.reply.text:
            lines.append(_event("assistant", {"type": "text", "text": step.reply.text}))
        for call in (each for each in calls if each.step == place):
            name = names.get(call.tools[0], call.tools[0])
            use = {
                "type": "tool_use",
                "id": f"call_{len(lines)}",
                "name": name,
                "input": call.input,
            }
            output, _ = _result_of(call)
            result = {"tool_use_id": use["id"], "type": "tool_result", "content": output}
            lines += [_event("assistant", use), _event("user", result)]
    lines.append(compact({"type": "result", "result": transcript.answer}))
    return "\n".join(lines)


def _event(role: str, block: dict[str, Any]) -> str:
    message = {"role": role, "content": [block]}
    return compact({"type": role, "message": message, "parent_tool_use_id": None})


def _result_of(call: ClaudeCall) -> tuple[str, bool]:
    """Take a result out of the JSON that our loop wraps it in, and tell whether it is an error."""
    try:
        wrapped = json.loads(call.result)
    except (ValueError, RecursionError):
        return call.result, False
    if not isinstance(wrapped, dict) or wrapped.get("status") not in ("ok", "error"):
        return call.result, False
    if wrapped["status"] == "error":
        return as_text(wrapped.get("error", "")), True
    result = wrapped.get("data", "")
    if "Bash" in call.tools and isinstance(result, dict):
        result = result.get("output", "")
    return as_text(result), False

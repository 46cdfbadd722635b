"""Read an agent's messages of one turn, as the Agent Client Protocol defines them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from skilleval.core.calls import Action, Usage
from skilleval.core.records import replace
from skilleval.models.programs.base import Reading, events
from skilleval.models.programs.dialogue import TOOL_PREFIX, TOOL_SERVER
from skilleval.models.programs.process import Ended

# Calls of these kinds get the names that checks know from other agents.
TOOLS_BY_KIND = {"execute": "shell", "read": "Read", "edit": "Edit", "search": "Glob"}
# Each agent joins a server's name and a tool's in its own way.
_SERVED = re.compile(rf"(?:mcp[_.:/-]+)?{TOOL_SERVER}(?:__|[_.:/-])([\w-]+)")
_UNREPORTED = "(The agent did not report what it read.)"
_MOST_USAGE = 1e12
_WHOLE_TURNS = ("end_turn", "refusal", "max_tokens", "max_turn_requests")


@dataclass
class Turn:
    """This is all that an agent reported in one turn."""

    # Each message is a list of chunks. A tool call ends a message.
    messages: list[list[str]] = field(default_factory=lambda: [[]])
    # Each call has the latest value of each of its fields, and is listed by its id.
    calls: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The session has cost so many dollars so far.
    cost: float | None = None
    model: str | None = None
    # This is the agent's last reply to a request of ours.
    result: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None


def turn_in(ended: Ended) -> Turn:
    turn = Turn()
    for message in events(ended.out):
        parameters = message.get("params") or {}
        if message.get("method") == "session/update":
            _add_update(turn, parameters["update"])
        elif message.get("method") == "session/request_permission":
            _add_call(turn, parameters["toolCall"])
        elif "result" in message:
            turn.result = message["result"] or {}
            turn.model = _model_in(turn.result) or turn.model
        elif "error" in message:
            turn.error = _described(message["error"])
    reason = turn.result.get("stopReason")
    if turn.error is None and reason not in _WHOLE_TURNS:
        turn.error = f"its turn ended as '{reason}'" if reason else _last_words(ended)
    return turn


def reading_of(turn: Turn) -> Reading:
    answers = ["".join(chunks) for chunks in turn.messages]
    answers = [answer for answer in answers if answer.strip()]
    reason = turn.result.get("stopReason")
    return Reading(
        answer=answers[-1] if answers else "",
        actions=[_action(call) for call in turn.calls.values()],
        usage=replace(_tokens(turn.result.get("usage") or {}), cost=turn.cost),
        model=turn.model,
        error=turn.error,
        step_limit=reason == "max_turn_requests",
        is_cut_off=reason == "max_tokens",
    )


def model_option(session: Mapping[str, Any]) -> Mapping[str, Any] | None:
    options = session.get("configOptions") or ()
    return next((option for option in options if option.get("category") == "model"), None)


def _model_in(result: Mapping[str, Any]) -> str | None:
    option = model_option(result) or {}
    model = option.get("currentValue") or (result.get("models") or {}).get("currentModelId")
    return str(model) if model else None


def _last_words(ended: Ended) -> str:
    return f"exit code {ended.code}, and no result: {ended.err.strip()}".rstrip(": ")


def _described(error: Mapping[str, Any]) -> str:
    # These words of JSON-RPC's would read as if the fault were ours.
    message = str(error.get("message")).removeprefix("Internal error").lstrip(": ")
    details = json.dumps(error["data"]) if error.get("data") else ""
    return " ".join(f"code {error.get('code')}: {message} {details}".split())


def _add_update(turn: Turn, update: Mapping[str, Any]) -> None:
    kind = update.get("sessionUpdate")
    if kind == "agent_message_chunk":
        turn.messages[-1].append(_text_of(update["content"]))
    elif kind in ("tool_call", "tool_call_update"):
        _add_call(turn, update)
    elif kind == "usage_update":
        cost = update.get("cost") or {}
        if cost.get("currency") == "USD" and _is_amount(cost.get("amount")):
            turn.cost = cost["amount"]


def _add_call(turn: Turn, update: Mapping[str, Any]) -> None:
    identifier = update["toolCallId"]
    if identifier in turn.calls and _starts_again(turn.calls[identifier], update):
        # The earlier call keeps its place, under an id that no later update has.
        spare = f"{identifier} {len(turn.calls)}"
        turn.calls = {spare if key == identifier else key: call for key, call in turn.calls.items()}
    if identifier not in turn.calls:
        # A later title may describe the result, where the first is the tool's name.
        turn.calls[identifier] = {"firstTitle": update.get("title")}
        turn.messages.append([])
    turn.calls[identifier] |= {key: value for key, value in update.items() if value}


def _starts_again(earlier: Mapping[str, Any], update: Mapping[str, Any]) -> bool:
    """Tell whether an update is of a new call. Some servers give every call the same id."""
    if not _has_ended(earlier):
        return False
    is_announced = update.get("sessionUpdate") != "tool_call_update"
    given = update.get("rawInput")
    has_other_input = bool(given) and given != earlier.get("rawInput", given)
    # An agent may report a finished call twice, or add to it.
    if _has_ended(update):
        return is_announced and has_other_input
    return is_announced or has_other_input


def _has_ended(call: Mapping[str, Any]) -> bool:
    return call.get("status") in ("completed", "failed")


def _text_of(block: Mapping[str, Any]) -> str:
    return str(block.get("text") or (block.get("resource") or {}).get("text") or "")


def _action(call: Mapping[str, Any]) -> Action:
    tool = _tool_of(call)
    given = call.get("rawInput") or {}
    arguments = dict(given) if isinstance(given, dict) else {"input": given}
    paths = [location["path"] for location in call.get("locations") or ()]
    if tool == "shell":
        command = arguments.get("command") or call.get("title") or ""
        is_words = isinstance(command, list)
        arguments = {"command": " ".join(command) if is_words else command}
    elif paths and not arguments:
        arguments = {"path": paths[0]} if len(paths) == 1 else {"paths": paths}
    failed = call.get("status") != "completed"
    result = _result_of(call)
    if tool == "Read" and not result and not failed:
        result = _UNREPORTED
    if tool.startswith(TOOL_PREFIX) and not given:
        # Our server knows the arguments.
        return Action(tool, "", result, failed)
    return Action(tool, json.dumps(arguments, ensure_ascii=False), result, failed)


def _tool_of(call: Mapping[str, Any]) -> str:
    name = str(call.get("name") or call["firstTitle"] or "tool")
    kind = call.get("kind")
    # The title of a call that reads or runs something may be a path, such as tools/build.
    served = _SERVED.fullmatch(name)
    if served and (call.get("name") or not name.startswith(f"{TOOL_SERVER}/") or kind == "other"):
        return TOOL_PREFIX + served[1]
    if name.lower() == "skill":
        return "Skill"
    if kind == "search" and "grep" in name.lower():
        return "Grep"
    return TOOLS_BY_KIND.get(str(kind), name)


def _result_of(call: Mapping[str, Any]) -> str:
    blocks = [each["content"] for each in call.get("content") or () if "content" in each]
    if blocks:
        return "\n".join(map(_text_of, blocks))
    output = call.get("rawOutput") or ""
    if isinstance(output, dict):
        output = output.get("content") or output.get("output") or output
    return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)


def _tokens(usage: Mapping[str, Any]) -> Usage:
    given = usage.get("inputTokens")
    written = usage.get("outputTokens")
    if not (_is_amount(given) and _is_amount(written)):
        return Usage()
    return Usage(round(given), round(written))


def _is_amount(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 <= value < _MOST_USAGE

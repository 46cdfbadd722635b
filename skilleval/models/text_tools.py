"""Spell out tool calls in plain text, for models that have none of their own."""

import json
import re
from typing import Any

from skilleval.core.calls import Message, Reply, Request, Tool, ToolCall
from skilleval.core.records import replace

_CALL = re.compile(r"^[ \t]*CALL[ \t]+([\w-]+)[ \t]*(.*)", re.MULTILINE | re.DOTALL)
_EXAMPLE_REQUESTS = ("Please help with this: {}", "I have a job for you. {}")
_WITHOUT_TOOLS = (("Good morning!", "Good morning! How can I help?"), ("What is 2 plus 3?", "5."))
# Without it, a small model takes a result for a new request, and calls again.
_GO_ON = "What is your answer to my request? Use this result if it is enough."


def as_plain_text(request: Request) -> Request:
    system = [m.content for m in request.messages if m.role == "system"]
    turns = [_spelled(message) for message in request.messages if message.role != "system"]
    if request.tools:
        system.append(
            "You have these tools. To use one, reply with one line and nothing else: CALL, the "
            "tool's name, and its arguments as JSON. Its result comes back after RESULT. If you "
            "need no tool, just answer."
        )
        system += [
            f"{t.name}: {t.description}\nArguments: {json.dumps(t.parameters)}"
            for t in request.tools
        ]
        turns = _examples(request.tools) + turns
    head = [Message("system", "\n\n".join(system))] if system else []
    return replace(request, messages=(*head, *turns), tools=())


def with_calls(reply: Reply) -> Reply:
    """Read a tool call out of the text. Its arguments stay as written, for the harness to mend."""
    found = _CALL.search(reply.text)
    if not found:
        return reply
    # A small model may go on to make up the result.
    arguments = re.split(r"\n\s*(?:RESULT|CALL)\b", found[2])[0].strip()
    call = ToolCall("call", found[1], arguments)
    return replace(reply, text=reply.text[: found.start()].strip(), tool_calls=(call,))


def _spelled(message: Message) -> Message:
    if message.role == "tool":
        return Message("user", f"RESULT {message.content}\n{_GO_ON}")
    calls = [f"CALL {call.name} {call.arguments}" for call in message.tool_calls]
    lines = [message.content, *calls] if message.content else calls
    return Message(message.role, "\n".join(lines), attachments=message.attachments)


def _examples(tools: tuple[Tool, ...]) -> list[Message]:
    """Return four example exchanges, which small models follow where instructions fail."""
    turns = []
    for n, (question, answer) in enumerate(_WITHOUT_TOOLS):
        tool = tools[n % len(tools)]
        ask = _EXAMPLE_REQUESTS[n].format(tool.description)
        properties = tool.parameters.get("properties", {})
        needed = [name for name in tool.parameters.get("required", ()) if name in properties]
        arguments = json.dumps({name: _sample(properties[name], ask, n) for name in needed})
        turns += [Message("user", ask), Message("assistant", f"CALL {tool.name} {arguments}")]
        turns += [Message("user", question), Message("assistant", answer)]
    return turns


def _sample(schema: Any, text: str, n: int) -> Any:
    """Make up an argument for example `n`. The two show the first and the last of an enum."""
    if not isinstance(schema, dict):
        return text
    if choices := schema.get("enum"):
        return choices[-n]
    samples = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
    return samples.get(str(schema.get("type")), text)

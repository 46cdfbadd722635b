"""Scripts that keep the rules in providers' documents, and refuse a request that breaks them."""

import json
import secrets

import pytest
from server import Answer, Raw

ONCE = ("--arms", "bare,skill", "--repeats", 1)
both_clients = pytest.mark.parametrize("client", ["auto", "litellm"])
READ_THE_FILE = json.dumps({"name": "helper", "path": "references/rule.md"})


def skill_with_a_file(project):
    """Writes a skill whose reference file brings a tool, and returns the start of a command."""
    front = "---\nname: helper\ndescription: Helps.\n---\n"
    project.write("helper/SKILL.md", front + "Read references/rule.md first.\n")
    project.write("helper/references/rule.md", "Say yes.\n")
    project.suite(2)
    return ("compare", "helper", "suite.yaml", *project.model, *ONCE)


def openai_error(status, message, kind="invalid_request_error", code=None):
    return Raw(status, {"error": {"message": message, "type": kind, "param": None, "code": code}})


def anthropic_error(status, message, kind="invalid_request_error"):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini_limit(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Raw(429, [{"error": error}])


class Thinker:
    """A model in OpenAI's format that reads a file twice, and wants its own fields back."""

    def __init__(self, of_message, of_call, complaint):
        self.of_message = of_message
        self.of_call = of_call
        self.complaint = complaint
        # It maps the id of each call to the message that made it.
        self.issued = {}

    def __call__(self, call):
        turns = [each for each in call.body["messages"] if each.get("tool_calls")]
        for turn in turns:
            if not self.is_as_issued(turn):
                return openai_error(400, self.complaint)
        answered = [
            each["tool_call_id"] for each in call.body["messages"] if "tool_call_id" in each
        ]
        if answered != [turn["tool_calls"][0]["id"] for turn in turns]:
            return openai_error(400, "Each tool call must be followed by its result.")
        if not call.tools or len(turns) == 2:
            return "yes" if "Say yes." in json.dumps(call.body["messages"]) else "no"
        secret = secrets.token_hex(4)
        function = {"name": "read_skill_file", "arguments": READ_THE_FILE}
        made = {"id": f"id{secret}", "type": "function", "function": function}
        message = {"tool_calls": [made | self.of_call(secret)], **self.of_message(secret)}
        self.issued[made["id"]] = message
        return Answer(None, "tool_calls", extra=message)

    def is_as_issued(self, turn):
        own = {name: value for name, value in turn.items() if name not in ("role", "content")}
        return own == self.issued.get(turn["tool_calls"][0]["id"])


def deepseek(reasoning=lambda secret: f"I should read it. {secret}"):
    complaint = "The `reasoning_content` in the thinking mode must be passed back to the API."
    return Thinker(lambda secret: {"reasoning_content": reasoning(secret)}, lambda _: {}, complaint)


def deepseek_without_thoughts():
    return deepseek(lambda secret: "")


def gemini():
    def signed(secret):
        return {"extra_content": {"google": {"thought_signature": secret}}}

    complaint = "Function call is missing a thought_signature in functionCall parts."
    return Thinker(lambda _: {}, signed, complaint)


def openrouter():
    def reasoned(secret):
        details = [{"type": "reasoning.encrypted", "data": secret, "index": 0}]
        return {"reasoning": "I should read it.", "reasoning_details": details}

    return Thinker(reasoned, lambda _: {}, "Reasoning details must be preserved in each request.")


def unheard_of():
    return Thinker(lambda secret: {"x_state": [secret]}, lambda _: {}, "The state is missing.")


class Claude:
    """Anthropic's own format. A signature covers the thought, the system prompt and the tools."""

    def __init__(self, tool="read_skill_file", arguments=READ_THE_FILE, steps=2):
        self.tool = tool
        self.arguments = json.loads(arguments)
        self.steps = steps
        self.signed = {}

    def __call__(self, call):
        body = call.body
        bound_to = [body.get("system"), body.get("tools")]
        turns = [each["content"] for each in body["messages"] if each["role"] == "assistant"]
        turns = [blocks for blocks in turns if "tool_use" in [block["type"] for block in blocks]]
        for first, *_ in turns:
            if first["type"] != "thinking":
                return anthropic_error(400, "Expected `thinking` or `redacted_thinking`.")
            if self.signed.get(first["signature"]) != (first["thinking"], bound_to):
                return anthropic_error(400, "Invalid `signature` in `thinking` block.")
        signature = secrets.token_hex(8)
        self.signed[signature] = ("Let me see.", bound_to)
        content = [{"type": "thinking", "thinking": "Let me see.", "signature": signature}]
        if body.get("tools") and len(turns) < self.steps:
            use = {"id": f"toolu_{signature}", "name": self.tool, "input": self.arguments}
            content.append({"type": "tool_use", **use})
        else:
            content.append({"type": "text", "text": "yes" if turns else "no"})
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if content[-1]["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 200, "output_tokens": 30},
        }

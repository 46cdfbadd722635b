"""A scripted OpenAI-compatible server on loopback. It proves mechanics, and is no model."""

import hashlib
import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MARK = "SECRET-RULE"


def chance(*parts):
    """Returns a number in 0..1 that looks random and is fixed by these parts."""
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:8], 16) / 2**32


@dataclass
class Call:
    body: dict
    headers: dict
    # How often this very request came before.
    attempt: int
    at: float = field(default_factory=time.monotonic)
    # Both are as they were sent. To a proxy, the path is the whole address.
    path: str = ""
    raw: bytes = b""
    # The client's end of the connection has this port.
    port: int = 0

    @property
    def system(self):
        return "".join(m["content"] for m in self.body["messages"] if m["role"] == "system")

    @property
    def user(self):
        return next(m["content"] for m in self.body["messages"] if m["role"] == "user")

    @property
    def seed(self):
        return self.body.get("seed")

    @property
    def skilled(self):
        return MARK in self.system

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools") or ()]

    @property
    def results(self):
        """Lists the results of the tools that were called so far."""
        return [json.loads(m["content"]) for m in self.body["messages"] if m["role"] == "tool"]

    @property
    def document(self):
        """Parses the JSON that a judge or a drafter is given."""
        return json.loads(self.user)

    @property
    def number(self):
        """Returns the number of the case, for a case that `Project.suite` wrote."""
        return int(self.user.split()[-1])


@dataclass
class Answer:
    text: str | None
    finish: str = "stop"
    model: str = "scripted-1"
    usage: bool = True
    extra: dict = field(default_factory=dict)
    # Input tokens from the provider's prompt cache.
    cached: int = 0


@dataclass
class Fault:
    """The server fails with an HTTP status, or by drop, cut, html, no-choices or hang."""

    kind: int | str
    message: str = "scripted fault"
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})


@dataclass
class Raw:
    """The server sends exactly this status and this JSON."""

    status: int
    body: dict | list
    headers: dict = field(default_factory=dict)


def calls(tool, arguments=None, /, **named):
    function = {"name": tool, "arguments": json.dumps(named) if arguments is None else arguments}
    call = {"id": f"id{time.monotonic_ns()}", "type": "function", "function": function}
    return Answer(None, "tool_calls", extra={"tool_calls": [call]})


def judged(answer, holds=lambda item, document: item in document["answer"]):
    """The model named `judge` grades by `holds`; any other answers by `answer`."""

    def script(call):
        if call.body["model"] != "judge":
            return answer(call)
        grades = [
            {
                "id": item["id"],
                "evidence": "seen",
                "pass": (ok := holds(item["text"], call.document)),
                "level": 4 * ok,
            }
            for item in call.document["items"]
        ]
        return json.dumps({"grades": grades})

    return script


def rates(skill, other):
    """Answers rightly at these rates, with noise that is independent between arms."""

    def script(call):
        rate = skill if call.skilled else other
        return "yes" if chance(call.system, call.user, call.seed) < rate else "wrong"

    return script


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = rates(0.9, 0.3)
        self.calls = []
        self.answered = []
        self.attempts = {}
        self.lock = threading.Lock()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        server = self.server
        with server.lock:
            attempt = server.attempts[raw] = server.attempts.get(raw, -1) + 1
            headers = {name.lower(): value for name, value in self.headers.items()}
            port = self.client_address[1]
            call = Call(json.loads(raw), headers, attempt, path=self.path, raw=raw, port=port)
            server.calls.append(call)
        result = server.script(call)
        if isinstance(result, Fault):
            self.fail(result)
            return
        if isinstance(result, Raw):
            self.send(result.status, json.dumps(result.body).encode(), result.headers)
            return
        if isinstance(result, dict):
            self.send(200, json.dumps(result).encode())
            return
        answer = Answer(result) if isinstance(result, str) else result
        server.answered.append(call)
        form = anthropic_reply if self.path.endswith("/messages") else openai_reply
        self.send(200, json.dumps(form(call, answer)).encode())

    def fail(self, fault):
        if isinstance(fault.kind, int):
            body = json.dumps({"error": {"message": fault.message}}).encode()
            self.send(fault.kind, body, fault.headers)
        elif fault.kind == "html":
            self.send(200, b"<html>Bad gateway</html>")
        elif fault.kind == "no-choices":
            self.send(200, b'{"model": "scripted-1", "choices": []}')
        else:
            if fault.kind == "cut":
                self.send(200, b'{"choices": [{"mess', length=500)
            if fault.kind == "hang":
                self.server.closing.wait(100)
            self.close_connection = True

    def send(self, status, body, headers=None, length=None, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(length or len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def openai_reply(call, answer):
    given = sum(len(m.get("content") or "") for m in call.body["messages"]) // 4 + 1
    message = {"role": "assistant", "content": answer.text, **answer.extra}
    reply = {
        "id": "scripted",
        "object": "chat.completion",
        "model": answer.model,
        "choices": [{"index": 0, "message": message, "finish_reason": answer.finish}],
    }
    if answer.usage:
        reply["usage"] = {"prompt_tokens": given, "completion_tokens": 5, "total_tokens": given + 5}
        reply["usage"]["prompt_tokens_details"] = {"cached_tokens": answer.cached}
    return reply


def anthropic_reply(call, answer):
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 20, "output_tokens": 5, "cache_read_input_tokens": answer.cached},
    }

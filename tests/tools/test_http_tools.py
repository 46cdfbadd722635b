"""What a skill's HTTP tool sends, and what the model is told of the host's answer."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from server import calls


class Host(BaseHTTPRequestHandler):
    """Answers with the `status` and the `size` that it is sent."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, self.headers["Content-Type"], body))
        arguments = json.loads(body)
        self.send_response(arguments.get("status", 200))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(b"x" * arguments.get("size", 1))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.received = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        executor = {"type": "http", "url": f"{server.url}/echo", "parameters": {"type": "object"}}
        project.write("skill.yaml", {"name": "echo", "description": "Echo.", "executor": executor})
        project.suite(1)
        yield server
        server.shutdown()


def call_tool(project, *flags, **arguments):
    """Return what the model was told, and the trial's score."""
    told = []

    def script(call):
        if call.tools and not call.results:
            return calls("echo", **arguments)
        told.extend(call.results)
        return "yes"

    project.server.script = script
    flags = ("--allow-host", "127.0.0.1", "--arms", "bare,skill", "--repeats", 1, *flags)
    return told, project.compare(*flags).json["arms"]["skill"]["score"]


def test_the_arguments_are_sent_as_json_in_utf8(project, host):
    call_tool(project, word="né")
    assert host.received == [("/echo", "application/json", '{"word":"né"}'.encode())]


def test_a_redirect_is_not_followed(project, host):
    told, _ = call_tool(project, status=307)
    assert told[0]["error"].startswith("HTTP 307")
    assert len(host.received) == 1


def test_a_proxy_in_the_environment_is_not_used(project, host, monkeypatch):
    # The host is its own proxy here, and would see a whole address in place of a path.
    model = project.server.url.split("/")[2]
    monkeypatch.setenv("http_proxy", host.url)
    monkeypatch.setenv("no_proxy", model)
    call_tool(project)
    assert [path for path, _, _ in host.received] == ["/echo"]


def test_a_result_over_the_limit_is_an_error_for_the_model(project, host):
    told, _ = call_tool(project, size=100_001)
    assert told[0]["error"] == "HTTP 413: the result passed the limit of 100,000 bytes."


def test_a_busy_host_leaves_the_trial_unscored(project, host):
    assert call_tool(project, status=503) == ([], None)


def test_a_result_is_cached(project, host):
    call_tool(project)
    assert call_tool(project, "--offline")[1] == 1
    assert len(host.received) == 1

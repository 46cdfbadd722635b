"""Starts llama-server, with a relay in front of it that records every request and reply."""

import json
import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).parent
PREPARED = HERE.parent.parent / ".real-server"
KEY = "dummy-key-0123456789"
# The checks have a network of their own, so these ports are free.
PORT = 8080
# The address is part of the cache key, so a fixed one lets you use a run's cache again.
RELAY_PORT = 8081
SECONDS_TO_START = 300
# The chat template stands within this much of the model's file.
HEADER_BYTES = 20_000_000


@dataclass
class Exchange:
    request: dict
    # This many earlier requests were still unanswered when it arrived.
    queued_behind: int
    status: int | None = None
    reply: dict | None = None
    # This includes the time in the server's queue.
    seconds: float | None = None


def write_template(folder):
    """Writes our chat template, with the first two sentences that Granite's own has about tools."""
    with (PREPARED / "granite-q4_0.gguf").open("rb") as model:
        header = model.read(HEADER_BYTES)
    sentences = re.search(rb'You are [^."]* the following tools\.[^."]*\.', header)[0].decode()
    path = folder / "granite.jinja"
    path.write_text((HERE / "granite.jinja").read_text().replace("TOOL_INSTRUCTIONS", sentences))
    return path


@contextmanager
def llama_server(log):
    """Runs the server with one slot, so that requests made at once have to queue."""
    command = ["nice", "-n", "10", "env", f"LD_PRELOAD={PREPARED / 'libggml-cpu.so'}"]
    # Threads that spin while they wait for each other all but stop on a busy machine.
    command += ["OMP_WAIT_POLICY=passive"]
    command += [PREPARED / "llama/bin/llama-server"]
    command += ["--model", PREPARED / "granite-q4_0.gguf"]
    command += ["--chat-template-file", write_template(log.parent)]
    command += ["--port", str(PORT), "--api-key", KEY, "--parallel", "1", "--ctx-size", "8192"]
    # The judge and the writers set no limit of their own, and a small model can ramble for ever.
    command += ["--n-predict", "700"]
    if os.environ.get("THREADS"):
        command += ["--threads", os.environ["THREADS"]]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not _is_ready():
            assert process.poll() is None, f"llama-server stopped. See {log}."
            assert time.monotonic() < deadline, f"llama-server did not start. See {log}."
            time.sleep(0.5)
        yield process
    finally:
        process.kill()
        process.wait()


def _is_ready():
    try:
        status, _ = _send("GET", "/health", None, {})
    except ConnectionError:
        return False
    return status == 200


def _send(method, path, body, headers):
    connection = HTTPConnection("127.0.0.1", PORT)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


@contextmanager
def relay():
    """Gives an address that leads to the server, and the list of what has passed through it."""
    exchanges = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            unanswered = [earlier for earlier in exchanges if earlier.status is None]
            exchange = Exchange(json.loads(body), len(unanswered))
            exchanges.append(exchange)
            started = time.monotonic()
            exchange.status, reply = _send("POST", self.path, body, dict(self.headers))
            exchange.seconds = time.monotonic() - started
            exchange.reply = json.loads(reply)
            self.send_response(exchange.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            """Keeps the line for each request out of the test's output."""

    with ThreadingHTTPServer(("127.0.0.1", RELAY_PORT), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{RELAY_PORT}/v1", exchanges
        finally:
            server.shutdown()

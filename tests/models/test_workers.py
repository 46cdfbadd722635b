"""With many calls at once, worker processes share those that go through litellm."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from conftest import Result, finish
from providers import Claude, anthropic_error, gemini_limit, skill_with_a_file
from server import Answer, Fault, Raw, anthropic_reply
from sharing import shared_run

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="it takes two cores"
)

KEY = "key-of-anthropic"
CASES = 60
NOTES_ITS_IMPORT = "import os\nopen(f'imported-by-{os.getpid()}', 'w').close()\nraise ImportError"


class Caller:
    """Runs skilleval, and tells the calls of its workers from its own."""

    def __init__(self, project, for_worker, for_main=lambda call: "yes"):
        self.project = project
        self.for_worker = for_worker
        self.for_main = for_main
        self.worker = None
        self.worker_calls = []
        self.has_worker_called = threading.Event()
        self.turn = threading.Lock()
        self.ports = {}
        project.server.script = self.answer

    def start(self, *arguments):
        self.process = self.project.spawn(*arguments, "--concurrency", 32, ANTHROPIC_API_KEY=KEY)
        return self.process

    def answer(self, call):
        if worker := self.worker_on(call.port):
            self.worker = worker
            self.worker_calls.append(call)
            self.has_worker_called.set()
            return self.for_worker(call)
        # Else the run could end before a worker has imported litellm.
        with self.turn:
            self.has_worker_called.wait(0.3)
        return self.for_main(call)

    def worker_on(self, port):
        if port not in self.ports:
            children = psutil.Process(self.process.pid).children()
            self.ports[port] = next((each for each in children if port in ports_of(each)), None)
        return self.ports[port]


def ports_of(process):
    with suppress(psutil.Error):
        return [connection.laddr.port for connection in process.net_connections("tcp")]
    return []


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def with_claude(project, skill="skill.yaml"):
    project.suite(CASES)
    address = project.server.url.removesuffix("/v1")
    model = ("--model", "anthropic/claude-haiku-4-5", "--api-base", address)
    return ("compare", skill, "suite.yaml", *model, "--arms", "bare,skill", "--repeats", 1)


@dataclass
class Shared:
    command: tuple
    result: Result
    caller: Caller


@shared_run
def thinking_in_a_worker(project):
    skill_with_a_file(project)
    claude = Claude(steps=1)
    faults = [
        Raw(429, {"error": {"message": "Slow down."}}, {"Retry-After": "0"}),
        Raw(529, {"error": {"message": "Overloaded"}}, {"Retry-After": "0"}),
        Fault("drop"),
    ]

    def failing_at_first(call):
        with suppress(IndexError):
            return faults.pop()
        return claude(call)

    caller = Caller(project, failing_at_first, claude)
    command = (*with_claude(project, "helper"), "--header", "X-Team: our-own-team")
    result = finish(caller.start(*command, "--out", "run", "--json"))
    return Shared(command, result, caller)


def test_signed_thoughts_go_back_from_a_worker(thinking_in_a_worker):
    shared = thinking_in_a_worker
    assert any(b'"type":"thinking"' in call.raw for call in shared.caller.worker_calls)
    assert shared.result.row()["delta"] == 1


def test_a_worker_s_failed_calls_are_tried_again(thinking_in_a_worker, project):
    assert [trial["error"] for trial in project.trials("run")] == [None] * 2 * CASES
    # The skill's arm takes two calls, and three calls failed.
    assert len(project.server.calls) == 3 * CASES + 3


def test_a_worker_sends_the_same_key_and_headers(thinking_in_a_worker, project):
    sent = {(call.headers["x-api-key"], call.headers["x-team"]) for call in project.server.calls}
    assert thinking_in_a_worker.caller.worker_calls
    assert sent == {(KEY, "our-own-team")}


def test_a_worker_s_calls_cost_the_same(thinking_in_a_worker):
    # Haiku takes $1 and $5 for a million tokens, and each reply counts 200 and 30.
    cost_of_a_call = (200 * 1 + 30 * 5) / 1e6
    assert thinking_in_a_worker.result.json["spent"] == pytest.approx(3 * CASES * cost_of_a_call)


def test_a_worker_s_replies_are_in_the_cache(thinking_in_a_worker, project):
    again = project.run(*thinking_in_a_worker.command, "--offline", as_json=True)
    assert again.json["comparisons"] == thinking_in_a_worker.result.json["comparisons"]


def test_a_worker_ends_with_its_command(thinking_in_a_worker):
    assert is_gone(thinking_in_a_worker.caller.worker)


def test_the_calls_of_a_worker_that_dies_are_made_again(project):
    def killing(call):
        with suppress(psutil.NoSuchProcess):
            caller.worker.kill()
        return "wrong"

    caller = Caller(project, killing)
    result = finish(caller.start(*with_claude(project), "--out", "run"))
    assert caller.worker_calls
    assert result.code == 0
    assert [trial["score"] for trial in project.trials("run")] == [1] * 2 * CASES


@pytest.mark.slow
def test_a_worker_hangs_up_on_a_call_that_timed_out(project):
    hung_up = threading.Event()

    def hanging_once(call):
        if call is not caller.worker_calls[0]:
            return "yes"
        if soon(lambda: call.port not in ports_of(caller.worker)) and not is_gone(caller.worker):
            hung_up.set()
        return Fault("drop")

    def waiting_for_that(call):
        if call.attempt and call.raw == caller.worker_calls[0].raw:
            hung_up.wait(3)

    caller = Caller(project, hanging_once)
    project.server.script = lambda call: waiting_for_that(call) or caller.answer(call)
    result = finish(caller.start(*with_claude(project), "--timeout", 5))
    assert hung_up.is_set()
    assert result.code == 0


@pytest.mark.slow
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_a_command_that_is_stopped(project, sent):
    caller = Caller(project, lambda call: Fault("hang"))
    process = caller.start(*with_claude(project))
    assert caller.has_worker_called.wait(60)
    process.send_signal(sent)
    result = finish(process)
    assert soon(lambda: is_gone(caller.worker))
    assert "Traceback" not in result.err


@pytest.mark.slow
def test_an_overflow_in_a_worker_is_known_for_one(project):
    too_long = anthropic_error(400, "prompt is too long: 250000 tokens > 200000 maximum")
    caller = Caller(project, lambda call: too_long)
    finish(caller.start(*with_claude(project), "--out", "run"))
    overflowed = [each for each in project.trials("run") if "context_overflow" in each["flags"]]
    assert len(overflowed) == len(caller.worker_calls) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "limit",
    [
        Raw(429, {"error": {"message": "Wait."}}, {"Retry-After": "400"}),
        gemini_limit("rpm", "400s"),
    ],
    ids=["in a header", "in the body"],
)
def test_the_wait_that_a_worker_is_told_arrives(project, limit):
    caller = Caller(project, lambda call: limit)
    assert "asks to wait 400 s" in finish(caller.start(*with_claude(project))).text


@pytest.mark.slow
def test_litellm_s_own_price_comes_back_from_a_worker(project):
    def in_the_us(call):
        usage = {"input_tokens": 1000, "output_tokens": 0, "inference_geo": "us"}
        return anthropic_reply(call, Answer("yes")) | {"usage": usage}

    caller = Caller(project, in_the_us, in_the_us)
    flags = ("--model", "anthropic/claude-sonnet-4-6", "--out", "run")
    finish(caller.start(*with_claude(project), *flags))
    assert caller.worker_calls
    # A million tokens cost $3, and a tenth more in that region.
    assert {round(trial["usage"]["cost"], 6) for trial in project.trials("run")} == {0.0033}


@pytest.mark.slow
def test_a_model_without_a_key_is_called_from_one_process(project):
    caller = Caller(project, lambda call: "yes")
    project.suite(CASES)
    model = ("--model", "hosted_vllm/scripted", "--api-base", project.server.url)
    flags = ("--arms", "bare,skill", "--repeats", 1)
    result = finish(caller.start("compare", "skill.yaml", "suite.yaml", *model, *flags))
    assert result.code == 0
    assert caller.worker_calls == []


@pytest.mark.slow
@pytest.mark.parametrize("from_python", [False, True])
def test_only_the_command_line_has_workers_and_only_while_its_command_runs(project, from_python):
    project.suite(2)
    options = {"model": "scripted", "api_base": project.server.url, "client": "litellm"}
    if from_python:
        settings = f"Settings(concurrency=32, **{options})"
        call = f"skilleval.compare('skill.yaml', 'suite.yaml', {settings})"
    else:
        words = ["skilleval", "compare", "skill.yaml", "suite.yaml", *project.model]
        call = f"sys.argv = {[*words, '--client', 'litellm', '--concurrency', '32']}; main()"
    program = f"""
import contextlib, psutil, skilleval, sys
from skilleval import Settings
from skilleval.cli.main import main
with contextlib.suppress(SystemExit):
    {call}
print(len(psutil.Process().children()))
"""
    during = []
    project.server.script = lambda call: during.extend(process.children()) or "yes"
    process = psutil.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)
    assert finish(process).out.split()[-1] == "0"
    assert project.server.calls
    assert bool(during) != from_python


@pytest.mark.slow
def test_a_worker_imports_nothing_from_the_suite_s_folder(project):
    command = with_claude(project)
    project.write("own.py", "def right(output):\n    return 1\n")
    project.suite(CASES, metrics={"right": {"type": "python", "function": "own.py:right"}})
    # Python tries to import the first of these, and aiohttp the last.
    for name in ("sitecustomize", "litellm", "brotlicffi"):
        project.write(f"{name}.py", NOTES_ITS_IMPORT)
    caller = Caller(project, lambda call: "yes")
    installed = Path(sys.executable).with_name("skilleval")
    words = [installed, *map(str, command), "--concurrency", "32"]
    caller.process = subprocess.Popen(words, env=os.environ | {"ANTHROPIC_API_KEY": KEY})
    assert caller.process.wait(200) == 0
    assert not (project.folder / f"imported-by-{caller.worker.pid}").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("concurrency", "metric_file"),
    [(31, ""), (64, "import litellm")],
    ids=["few calls at once", "the user's code has imported litellm"],
)
def test_no_worker_starts(project, concurrency, metric_file):
    command = with_claude(project)
    project.write("own.py", f"{metric_file}\ndef right(output):\n    return 1\n")
    project.suite(2, metrics={"right": {"type": "python", "function": "own.py:right"}})
    children = []

    def looking(call):
        children.extend(psutil.Process(process.pid).children())
        return "yes"

    project.server.script = looking
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true"}
    process = project.spawn(
        *command, "--concurrency", concurrency, ANTHROPIC_API_KEY=KEY, **offline
    )
    result = finish(process)
    assert result.code == 0, result.err
    assert project.server.calls
    assert children == []

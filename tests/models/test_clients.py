"""The direct client behaves as litellm does, and both respect a provider's limits."""

import json
import ssl
import subprocess
import threading
import time
from itertools import pairwise

import pytest
from conftest import tool
from server import Answer, Fault, Server, calls
from sharing import shared_run

ONCE = ("--arms", "bare,skill", "--repeats", 1)
REPLIES = [
    "yes",
    "<think>Hm.</think>yes",
    Answer("y", "length"),
    Answer(None),
    Answer("yes", usage=False),
    Answer("yes", extra={"reasoning_content": "Hm."}),
    Answer("是 \ud83d"),
    Answer("yes", cached=3),
    Fault(400, "This model's maximum context length is 8 tokens"),
]
PASSING = [
    *map(Fault, (429, 500, 503, 408, "drop", "cut", "html", "no-choices")),
    Answer("x", "error"),
]
LASTING = [
    Fault(400, "odd"),
    Fault(401, "no"),
    Fault(402, "pay"),
    Fault(403, "no"),
    Fault(404, "what"),
    Fault(422, "odd"),
    Fault(429, "insufficient_quota"),
    Fault(429, "later", {"Retry-After": "999"}),
    Answer(None, "content_filter"),
]


def observed(project, client, model, *flags):
    """Returns all that a run sends, stores and reports, without its timings."""
    project.server.calls.clear()
    project.server.attempts.clear()
    given = ("--client", client, "--cache-dir", client, "--out", "run", "--model", model)
    report = project.compare(*ONCE, "--concurrency", 1, "--max-tokens", 9, *given, *flags).json
    trials = project.trials("run") if (project.folder / "run/trials.jsonl").exists() else []
    for trial in trials:
        offset = trial.pop("offset")
        steps = []
        if trial.pop("transcript"):
            stored = (project.folder / "run/transcripts/all.jsonl").read_bytes()[offset:]
            steps = json.loads(stored.partition(b"\n")[0])["transcript"]["steps"]
        trial["replies"] = [[s["reply"][k] for k in ("text", "reasoning", "finish")] for s in steps]
        usage = trial["usage"] or {}
        trial["usage"] = {k: v and round(v, 12) for k, v in usage.items() if k != "latency"}
        del trial["created"]
    sent = [(call.body, call.headers["authorization"]) for call in project.server.calls]
    return sent, trials, [report[key] for key in ("calls", "stopped", "comparisons")]


@pytest.mark.parametrize("model", ["scripted", "openai/gpt-4o-mini", "owner/model"])
def test_both_clients_send_store_and_report_the_same(project, monkeypatch, model):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")

    def script(call):
        if "seed" in call.body and call.number > 3:
            return Fault(400, "Unsupported parameter: seed")
        if call.tools and not call.results:
            return calls("view_skill", '{"name": "helper"}' if call.number % 2 else "{oops")
        return REPLIES[call.number] if call.attempt or call.tools else PASSING[call.number]

    project.suite(len(REPLIES))
    project.server.script = script
    direct = observed(project, "auto", model, "--delivery", "offer")
    assert all("skilleval" in call.headers["user-agent"] for call in project.server.calls)
    assert observed(project, "litellm", model, "--delivery", "offer") == direct
    assert not any("skilleval" in call.headers["user-agent"] for call in project.server.calls)
    assert len(direct[1]) == 18
    assert direct[2][1] is None
    assert direct[2][0]["retries"] == len(PASSING)


@pytest.mark.parametrize("fault", LASTING, ids=repr)
def test_both_clients_fail_alike(project, fault):
    project.suite(1)
    project.server.script = lambda call: fault
    direct, other = (observed(project, client, "scripted") for client in ("auto", "litellm"))
    assert direct[2][1]
    assert other == direct


@pytest.fixture
def secure(project, tmp_path):
    """Yields a server with a certificate that it signed itself, kept in own.pem."""
    pem = tmp_path / "own.pem"
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    words = f"req -x509 -newkey rsa:2048 -nodes -keyout {pem} -out {pem} {subject}".split()
    subprocess.run([tool("openssl"), *words], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server = Server()
    context.load_cert_chain(pem)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    project.suite(1)
    project.model = ["--model", "m", "--api-base", server.url.replace("http", "https")]
    yield server
    server.close()


def test_an_unknown_certificate_is_refused_with_the_fix(project, secure):
    assert "SSL_CERT_FILE" in project.compare(as_json=False).text
    assert secure.calls == []


@pytest.mark.usefixtures("secure")
def test_a_certificate_in_ssl_cert_file_is_trusted(project, tmp_path):
    given = ("compare", "skill.yaml", "suite.yaml", *project.model)
    pem = tmp_path / "own.pem"
    assert project.spawn(*given, SSL_CERT_FILE=str(pem)).wait(100) == 0


def test_calls_at_once_back_off_on_a_429_and_recover(project):
    lock = threading.Lock()
    state = {"busy": 0, "refused": 0, "late": 0}

    def script(call):
        limited = len(project.server.answered) < 150
        with lock:
            if limited and state["busy"] >= 3:
                state["refused"] += 1
                return Fault(429)
            state["busy"] += 1
            state["late"] = max(state["late"], state["busy"])
        time.sleep(0.03)
        with lock:
            state["busy"] -= 1
        return "yes"

    project.suite(50)
    project.server.script = script
    report = project.compare("--concurrency", 32).json
    assert report["complete"] is True
    assert report["arms"]["skill"]["unscored"] == 0
    assert 0 < state["refused"] < 90
    assert state["late"] > 3


@pytest.mark.parametrize("limit", [("--max-rpm", 600), ("--max-tpm", 6000)])
def test_a_limit_a_minute_spaces_the_calls(project, limit):
    """A call here takes 10 tokens or more. Only the least time is checked."""
    project.suite(4)
    project.compare(*ONCE, *limit)
    times = [call.at for call in project.server.calls]
    assert sum(later - earlier for earlier, later in pairwise(times)) >= 0.45


def slow_yes(call):
    time.sleep(0.05)
    return "yes"


def test_like_requests_in_flight_are_sent_once(project):
    project.suite(4)
    project.server.script = slow_yes
    # With no tool, the other harness changes no request.
    report = project.compare("--arms", "repair,skill", "--repeats", 1).json
    assert len(project.server.calls) == 4
    assert report["calls"]["cached"] == 4


@shared_run
def report(project, monkeypatch):
    """Claude answers from its prompt cache whenever it is asked to keep one."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    project.skill(rule="A long rule. " * 400)
    project.suite(2)

    def script(call):
        return Answer("yes", cached=1000 * ("cache_control" in json.dumps(call.body["system"])))

    project.server.script = script
    return project.compare(*ONCE, "--model", "anthropic/claude-haiku-4-5", "--out", "run").json


def test_claude_is_asked_to_cache_a_long_prompt(report):
    # A dollar for a million input tokens, a tenth of that from the cache, and five for output.
    assert report["prompt_cache"] == {"tokens": 2000, "saved": pytest.approx(0.0018)}


def test_the_prompt_cache_lowers_what_is_spent_and_not_an_arm_s_cost(report):
    assert report["arms"]["skill"]["cost"] == pytest.approx((1020 + 25) / 1e6)
    assert report["spent"] == pytest.approx(2 * (120 + 25 + 20 + 25) / 1e6)


@pytest.mark.usefixtures("report")
def test_the_saving_of_the_prompt_cache_is_told(project):
    assert "held 2,000 input tokens, which saved $0.0018" in project.run("report", "run").text


@pytest.mark.parametrize(
    "choice",
    [
        {
            "error": {"code": 502, "message": "died"},
            "message": {"role": "assistant", "content": ""},
        },
        {"message": {}, "finish_reason": None},
    ],
)
def test_a_failure_inside_a_200_is_tried_again(project, choice):
    project.suite(1)
    project.server.script = lambda call: "yes" if call.attempt else {"choices": [choice]}
    report = project.compare(*ONCE).json
    assert report["arms"]["skill"]["score"] == 1
    assert report["calls"]["retries"] == 2


def test_only_text_parts_are_the_answer(project):
    project.suite(1)
    parts = [{"type": "reasoning", "text": "Hm. "}, {"type": "text", "text": "yes"}]
    project.server.script = lambda call: Answer(parts)
    assert project.compare(*ONCE).json["arms"]["skill"]["score"] == 1


def test_a_query_in_the_address_is_part_of_the_cache_key_unless_it_is_a_key(project):
    project.suite(1)
    project.compare(*ONCE)
    made = [
        project.compare(*ONCE, "--api-base", project.server.url + query).json["calls"]["made"]
        for query in ("?api_key=abcdefgh", "?deployment=b")
    ]
    assert made == [0, 2]

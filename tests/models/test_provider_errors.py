"""Each of the providers' documented errors gets its own remedy, on both clients."""

import json
import threading
import time

import providers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from providers import ONCE, anthropic_error, both_clients, gemini_limit, openai_error
from server import Fault, Raw

from skilleval.models.refusals import refusal_of

ONE_AT_A_TIME = ("--concurrency", 1)


@both_clients
@pytest.mark.parametrize("model", ["my-deployment", "hosted_vllm/my-deployment"])
def test_max_completion_tokens_is_sent_to_a_model_that_asks_for_it(project, client, model):
    message = (
        "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead."
    )
    refusal = openai_error(400, message, code="unsupported_parameter")
    project.suite(2)
    project.server.script = lambda call: refusal if "max_tokens" in call.body else "yes"
    flags = ("--client", client, "--model", model, "--max-tokens", 50)
    report = project.compare(*ONCE, *ONE_AT_A_TIME, *flags).json
    assert [call.body.get("max_completion_tokens") for call in project.server.calls] == [
        None,
        *[50] * 4,
    ]
    assert report["controls"]["not_held"] == []


NO_TOOLS = [
    Raw(404, {"error": {"message": "No endpoints found that support tool use.", "code": 404}}),
    Raw(500, {"error": {"code": 500, "message": "tools param requires --jinja flag"}}),
]


@both_clients
@pytest.mark.parametrize("refusal", NO_TOOLS, ids=["OpenRouter", "llama.cpp"])
def test_a_server_without_tools_gets_the_text_protocol(project, client, refusal):
    def script(call):
        if call.tools:
            return refusal
        if "Say yes." in call.body["messages"][-1]["content"]:
            return "yes"
        return f"CALL read_skill_file {providers.READ_THE_FILE}"

    project.server.script = script
    result = project.run(*providers.skill_with_a_file(project), "--client", client, as_json=True)
    assert result.json["arms"]["skill"]["score"] == 1
    assert result.warned("made in plain text")


OVERLOADS = [
    {"error": {"code": 502, "message": "Provider returned error"}},
    {"error": {"code": "503", "message": "Busy"}},
    {"error": {"code": "server_error", "message": "Something went wrong"}},
    {"error": {"message": "The engine is currently overloaded"}},
    {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
]


@both_clients
@pytest.mark.parametrize("overload", OVERLOADS, ids=range(len(OVERLOADS)))
def test_an_overload_with_status_200_is_retried(project, client, overload):
    project.suite(1)
    project.server.script = lambda call: "yes" if call.attempt else overload
    report = project.compare(*ONCE, "--client", client).json
    assert report["arms"]["skill"]["score"] == 1
    assert report["calls"]["retries"] == 2


@pytest.mark.parametrize("status", [200, 529])
def test_anthropic_s_overload_is_retried(project, monkeypatch, status):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    overload = anthropic_error(status, "Overloaded", "overloaded_error")
    project.suite(1)
    project.server.script = lambda call: "yes" if call.attempt else overload
    report = project.compare(*ONCE, "--model", "anthropic/claude-haiku-4-5").json
    assert report["arms"]["skill"]["score"] == 1


QUOTA = "You exceeded your current quota, please check your plan and billing details."
SPEND_LIMIT = anthropic_error(
    400,
    "You have reached your specified API usage limits. You will regain access on 2027-01-01 at "
    "00:00 UTC.",
)
NO_MONEY = {
    "code": (openai_error(429, QUOTA, "insufficient_quota", "insufficient_quota"), "out of credit"),
    "type": (openai_error(429, QUOTA, "insufficient_quota"), "out of credit"),
    "limit": (SPEND_LIMIT, "spend limit"),
    "day": (gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "9s"), "for today"),
}


@both_clients
@pytest.mark.parametrize("kind", NO_MONEY)
def test_an_account_that_is_used_up_stops_the_run_at_once(project, client, kind):
    refusal, words = NO_MONEY[kind]
    project.server.script = lambda call: refusal
    result = project.compare(*ONE_AT_A_TIME, "--client", client)
    assert result.code == 3
    assert words in result.json["stopped"]
    assert len(project.server.calls) == 1


def test_the_judge_s_spend_limit_at_anthropic_stops_the_run_at_once(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    project.suite(2, each=lambda n: {"assertions": ["yes"]})
    project.server.script = lambda call: SPEND_LIMIT if "claude" in call.body["model"] else "yes"
    result = project.compare(*ONE_AT_A_TIME, "--judge-model", "anthropic/claude-haiku-4-5")
    assert result.code == 3
    assert "spend limit" in result.json["stopped"]
    assert len(project.server.calls) == 2


PER_MINUTE = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier"


@both_clients
def test_a_wait_in_the_body_holds_back_every_call_and_is_told(project, client):
    def script(call):
        return gemini_limit(PER_MINUTE, "1.2s") if call is project.server.calls[0] else "yes"

    project.suite(1)
    project.server.script = script
    result = project.compare(*ONCE, *ONE_AT_A_TIME, "--client", client)
    first, second, _ = project.server.calls
    assert second.at - first.at >= 1.2
    assert "slowed by the provider's rate limit" in result.text


def test_a_run_under_a_small_allowance_finishes_though_a_call_misses_many_turns(project):
    def script(call):
        is_unlucky = call.skilled and call.number == 0 and len(project.server.answered) < 30
        if is_unlucky:
            return gemini_limit(PER_MINUTE, "0.001s")
        time.sleep(0.03)
        return "yes"

    project.suite(16)
    project.server.script = script
    report = project.compare(*ONCE, "--concurrency", 2).json
    assert report["calls"]["retries"] > 10
    assert report["arms"]["skill"]["unscored"] == 0


@pytest.mark.parametrize(
    ("headers", "message", "seconds"),
    [
        ({}, "Please try again in 1m3.5s.", 63.5),
        ({}, "Please try again in 120ms.", 0.12),
        ({}, "Please retry after 6 seconds.", 6),
        ({}, 'Please retry in 51.6s. {"retryDelay": "51s"}', 51.6),
        ({}, '{"retryDelay": "0s"}', 1),
        ({"Retry-After-Ms": "1500", "Retry-After": "2"}, "Slow down.", 1.5),
        ({}, "Please try again later.", None),
    ],
)
def test_a_wait_is_read_as_each_provider_words_it(headers, message, seconds):
    body = json.dumps({"error": {"message": message}})
    assert refusal_of(429, headers, body).wait == pytest.approx(seconds)


# The default alphabet takes seconds to work out, and lacks the lone surrogates that JSON can hold.
TEXT = st.text(st.characters())
JSON = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "code", "metadata", "raw"]), inner)
    ),
    max_leaves=6,
)


@given(st.sampled_from([200, 400, 429]), JSON)
def test_any_error_body_is_read_as_a_failure(status, body):
    refusal = refusal_of(status, {}, json.dumps(body))
    assert 400 <= refusal.status < 600
    assert refusal.message


@both_clients
def test_the_queue_of_a_server_with_one_slot_does_not_time_out(project, client):
    slot = threading.Lock()

    def one_at_a_time(call):
        with slot:
            time.sleep(0.4)
            return "yes"

    project.suite(4)
    project.server.script = one_at_a_time
    # The last of the eight calls is answered after 3.2 s.
    report = project.compare(*ONCE, "--client", client, "--timeout", 2.5).json
    assert report["complete"] is True
    assert len(project.server.calls) == 8


def test_a_call_that_hangs_times_out_while_the_server_answers_others(project):
    def hanging_once(call):
        if call is project.server.calls[0]:
            return Fault("hang")
        time.sleep(0.1)
        return "yes"

    project.suite(15)
    project.server.script = hanging_once
    # Only four answers may start its time-out again, and the other calls take three seconds.
    project.compare(*ONCE, "--concurrency", 2, "--timeout", 1)
    hung, *others = project.server.calls
    assert hung.raw in [call.raw for call in others[:-5]]


@pytest.mark.slow
@both_clients
def test_a_reply_that_takes_70_seconds_is_asked_for_once(project, client):
    def thinking(call):
        time.sleep(70)
        return "yes"

    project.suite(1)
    project.server.script = thinking
    assert project.compare(*ONCE, "--client", client).json["arms"]["skill"]["score"] == 1
    assert len(project.server.calls) == 2


@pytest.mark.slow
@pytest.mark.parametrize("tells_its_wait", [True, False])
def test_a_free_tier_of_five_calls_a_minute_finishes_its_run(project, tells_its_wait):
    admitted = []
    lock = threading.Lock()

    def free_tier(call):
        with lock:
            recent = [at for at in admitted if at > call.at - 60]
            if len(recent) < 5:
                admitted.append(call.at)
                return "yes"
        if tells_its_wait:
            return gemini_limit(PER_MINUTE, f"{int(recent[0] + 60 - call.at)}s")
        return openai_error(429, "Too many requests.")

    project.suite(8)
    project.server.script = free_tier
    result = project.compare(*ONCE)
    assert [arm["unscored"] for arm in result.json["arms"].values()] == [0, 0]
    assert "slowed by the provider's rate limit" in result.text

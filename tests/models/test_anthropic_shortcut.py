"""Anthropic gets the same calls with and without litellm's wrapper, and they end the same."""

import json
import re
from importlib.metadata import version

import pytest
import seeing
from conftest import ROOT
from judging import asserting
from providers import Claude, anthropic_error, skill_with_a_file
from seeing import pdf, png, suite_with_files
from server import Answer, Fault, Raw, anthropic_reply

from skilleval.models.anthropic_shortcut import COMPARED_VERSION
from skilleval.models.any_provider import litellm
from skilleval.runs.loop import run_async

HAIKU = "anthropic/claude-haiku-4-5"
OPUS = "anthropic/claude-opus-4-7"
# Claude's mock signs its thoughts at random, and a test for truncation starts with a random word.
RANDOM = re.compile(r"(?<![0-9a-f])([0-9a-f]{8}){1,2}(?![0-9a-f])")
TIMES = re.compile(r'"(latency|created)": ?[-+.e\d]+')

pytestmark = pytest.mark.skipif(
    version("litellm") != COMPARED_VERSION, reason="another litellm takes no shortcut"
)


@pytest.fixture
def claude(project, monkeypatch):
    """Points Anthropic's address at the scripted server, and counts litellm's wrapped calls."""
    monkeypatch.setenv("ANTHROPIC_API_BASE", project.server.url.removesuffix("/v1"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-of-anthropic")
    project.suite(1)
    project.server.script = lambda call: "yes"
    project.wrapped = []
    acompletion = litellm().acompletion

    def counted(**arguments):
        project.wrapped.append(arguments)
        return acompletion(**arguments)

    monkeypatch.setattr(litellm(), "acompletion", counted)
    return project


def compare(project, *flags):
    skill = "helper" if (project.folder / "helper").exists() else "skill.yaml"
    words = ["compare", skill, "suite.yaml", "--model", HAIKU, "--arms", "bare,skill"]
    return project.run(*words, "--repeats", 1, "--concurrency", 1, *flags, as_json=True)


def comparable(text):
    return TIMES.sub("", RANDOM.sub("", text))


def observed(project, client, flags):
    """Runs with an empty cache, and returns all that was sent and all that was stored."""
    project.server.calls.clear()
    project.server.attempts.clear()
    project.wrapped.clear()
    places = ["--cache-dir", f"cache-{client}", "--out", client]
    result = compare(project, "--client", client, *places, *flags)
    assert bool(project.wrapped) == (client == "litellm")
    sent = project.server.calls
    trials = project.trials(client) if (project.folder / client / "trials.jsonl").exists() else []
    transcripts = project.folder / client / "transcripts/all.jsonl"
    return {
        "paths": [call.path for call in sent],
        "headers": [list(call.headers.items()) for call in sent],
        "bodies": [comparable(call.raw.decode()) for call in sent],
        "trials": [comparable(json.dumps(row | {"transcript": 0, "offset": 0})) for row in trials],
        "transcripts": comparable(transcripts.read_text()) if transcripts.exists() else "",
        "code": result.code,
        "stopped": result.json["stopped"],
        "spent": result.json["spent"],
    }


def same_both_ways(project, *flags):
    by_the_shortcut = observed(project, "auto", flags)
    assert by_the_shortcut == observed(project, "litellm", flags)
    return by_the_shortcut


def reply_with(**fields):
    return lambda call: anthropic_reply(call, Answer("yes")) | fields


def test_the_compared_version_is_the_locked_one():
    assert f"litellm=={COMPARED_VERSION} " in (ROOT / "requirements.lock").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        ("--model", "claude-haiku-4-5", "--temperature", 0.3, "--max-tokens", 50),
        ("--reasoning-effort", "low"),
        ("--model", OPUS, "--reasoning-effort", "high"),
    ],
    ids=["no effort", "a budget for thinking", "adaptive thinking"],
)
def test_tools_and_signed_thoughts_are_the_same(claude, flags):
    skill_with_a_file(claude)
    claude.suite(1)
    claude.server.script = Claude()
    seen = same_both_ways(claude, *flags)
    assert seen["code"] == 0
    assert '"type":"thinking"' in seen["bodies"][-1]


def test_a_suite_s_own_tool_is_called_the_same(claude):
    tool = {"description": "Looks.", "responses": [{"return": "found"}]}
    claude.suite(1, tools={"look-up": tool})
    claude.server.script = Claude("look-up", "{}", steps=1)
    assert "found" in same_both_ways(claude)["bodies"][-1]


def test_a_judge_is_asked_the_same(claude):
    asserting(claude, 1, "Says yes")
    grades = json.dumps({"grades": [{"id": 1, "evidence": "seen", "pass": True}]})
    claude.server.script = lambda call: grades if b"Says yes" in call.raw else "yes"
    seen = same_both_ways(claude, "--judge-model", OPUS)
    assert any("json_schema" in body for body in seen["bodies"])


def test_an_image_is_sent_the_same(claude):
    suite_with_files(claude, {"chart.png": png()}, size=1)
    claude.server.script = seeing.anthropic
    assert '"type":"image"' in same_both_ways(claude)["bodies"][-1]


def test_a_long_prompt_is_marked_for_the_prompt_cache_alike(claude):
    claude.skill(rule="A long rule. " * 400)
    assert "cache_control" in str(same_both_ways(claude)["bodies"])


@pytest.mark.parametrize(
    "usage",
    [
        {"cache_read_input_tokens": 900, "cache_creation_input_tokens": 700},
        {"input_tokens": 250_000},
        {"inference_geo": "us", "service_tier": "priority"},
    ],
    ids=["prompt cache", "long prompt", "region and tier"],
)
def test_costs_are_the_same(claude, usage):
    claude.server.script = reply_with(usage={"input_tokens": 20, "output_tokens": 5} | usage)
    assert same_both_ways(claude, "--model", "anthropic/claude-sonnet-4-5")["spent"] > 0


@pytest.mark.parametrize(
    "failure",
    [
        anthropic_error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        anthropic_error(400, "You have reached your specified API usage limits."),
        anthropic_error(400, "`temperature` is deprecated for this model."),
        anthropic_error(401, "invalid x-api-key", "authentication_error"),
        anthropic_error(404, "model: claude-haiku-4-5", "not_found_error"),
        Raw(429, {"error": {"message": "Slow down."}}, {"Retry-After": "0"}),
        Raw(529, {"error": {"message": "Overloaded"}}, {"Retry-After": "0"}),
        anthropic_error(200, "Overloaded", "overloaded_error"),
        Fault("html"),
        Fault("drop"),
    ],
    ids=["long", "limit", "control", "key", "model", "rate", "529", "200", "html", "drop"],
)
def test_a_failure_ends_the_same(claude, failure):
    claude.server.script = lambda call: failure if call is claude.server.calls[0] else "yes"
    assert same_both_ways(claude)["bodies"]


@pytest.mark.parametrize("reason", ["max_tokens", "refusal"])
def test_a_reply_that_was_stopped_is_read_the_same(claude, reason):
    claude.server.script = reply_with(stop_reason=reason)
    assert same_both_ways(claude)["trials"]


def test_another_key_and_a_header_are_sent_the_same(claude, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "the-other-key")
    flags = ("--api-key-env", "OTHER_KEY", "--header", "X-Team: our-own-team")
    headers = dict(same_both_ways(claude, *flags, "--api-base", claude.server.url)["headers"][0])
    assert (headers["x-api-key"], headers["x-team"]) == ("the-other-key", "our-own-team")


def test_a_token_in_place_of_a_key_is_sent_the_same(claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "the-token")
    assert ("authorization", "Bearer the-token") in same_both_ways(claude)["headers"][0]


@pytest.fixture
def proxy(claude, monkeypatch):
    """Makes the scripted server its own proxy. litellm's connections remember their proxy."""
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    address = claude.server.url.removesuffix("/v1")
    monkeypatch.setenv("HTTP_PROXY", address)
    connections = litellm().in_memory_llm_clients_cache
    monkeypatch.setattr(litellm(), "in_memory_llm_clients_cache", type(connections)())
    yield address
    # The session would otherwise warn, in some later test, that it was left open.
    for handler in litellm().in_memory_llm_clients_cache.cache_dict.values():
        run_async(handler.close())


def test_a_proxy_is_used_the_same(claude, proxy):
    assert set(same_both_ways(claude)["paths"]) == {f"{proxy}/v1/messages"}


@pytest.mark.parametrize(
    "flags",
    [("--extra-body", '{"top_k": 5}'), ("--model", "anthropic/claude-not-in-the-table")],
)
def test_a_call_that_the_wrapper_may_rewrite_goes_through_it(claude, flags):
    compare(claude, *flags)
    assert len(claude.wrapped) >= len(claude.server.calls) > 0


def test_a_pdf_goes_through_the_wrapper(claude):
    suite_with_files(claude, {"scan.pdf": pdf()}, size=1)
    claude.server.script = seeing.anthropic
    compare(claude)
    assert "scan.pdf" in str(claude.wrapped)


def test_a_setting_that_a_user_s_code_gave_litellm_still_takes_effect(claude, monkeypatch):
    monkeypatch.setattr(litellm(), "anthropic_key", "key-from-python")
    compare(claude)
    assert claude.server.calls[0].headers["x-api-key"] == "key-from-python"


def test_another_version_of_litellm_takes_no_shortcut(claude, monkeypatch, tmp_path):
    installed = tmp_path / "site/litellm-1.999.0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: litellm\nVersion: 1.999.0\n")
    monkeypatch.syspath_prepend(installed.parent)
    compare(claude)
    assert len(claude.wrapped) >= len(claude.server.calls) > 0

"""Hosted providers with an OpenAI-compatible route get the same calls with and without litellm."""

import json
from datetime import UTC, datetime

import pytest
from conftest import finish
from judging import asserting
from providers import deepseek, openai_error, openrouter, skill_with_a_file
from server import Answer, Fault, calls, openai_reply

from skilleval.models.facts import Facts
from skilleval.models.hosted import HOSTS
from skilleval.models.list_prices import facts_for_call
from skilleval.models.litellm_calls.library import litellm

GPT = "gpt-4o-mini"
DEEPSEEK = "deepseek/deepseek-chat"
OFF_PEAK = "deepseek/deepseek-flash"
GROQ = "groq/openai/gpt-oss-20b"
CLAUDE = "openrouter/anthropic/claude-haiku-4.5"
TOGETHER = "together_ai/meta-llama/Llama-3.3-70B-Instruct-Turbo"
GROK = "xai/grok-4.3"
MODELS = [GPT, DEEPSEEK, GROQ, CLAUDE, TOGETHER, GROK]


@pytest.fixture
def hosted(project, monkeypatch):
    """Points every provider's address at the scripted server, each with a key of its own."""
    for provider in ("OPENAI", "DEEPSEEK", "GROQ", "OPENROUTER", "TOGETHER_AI", "XAI"):
        monkeypatch.setenv(f"{provider}_API_BASE", project.server.url)
        monkeypatch.setenv(f"{provider}_API_KEY", f"key-of-{provider.lower()}")
    project.suite(1)
    project.server.script = lambda call: Answer("yes", cached=1)
    return project


def compare(project, model, *flags):
    skill = "helper" if (project.folder / "helper").exists() else "skill.yaml"
    words = ["compare", skill, "suite.yaml", "--model", model, "--repeats", "1"]
    return project.run(*words, "--concurrency", "1", *flags, as_json=True)


def went_direct(call):
    return call.headers["user-agent"].startswith("skilleval/")


def all_went_direct(project):
    return {went_direct(call) for call in project.server.calls} == {True}


def without_nulls(body):
    """litellm leaves out a message's `content` where it is null, which means the same."""
    messages = [{k: v for k, v in each.items() if v is not None} for each in body["messages"]]
    return body | {"messages": messages}


def comparable(usage):
    return usage | {"latency": None, "cost": round(usage["cost"], 12)}


def observed(project, model, client, *flags):
    """Runs with an empty cache, and returns what was sent and what was stored."""
    project.server.calls.clear()
    places = ["--cache-dir", f"cache-{client}", "--out", client]
    result = compare(project, model, "--client", client, *places, *flags)
    assert result.code == 0, result.text
    sent = project.server.calls
    assert {went_direct(call) for call in sent} == {client == "auto"}
    trials = project.trials(client)
    return {
        "bodies": [without_nulls(call.body) for call in sent],
        "logins": [call.headers["authorization"] for call in sent],
        "cache keys": [trial["keys"] for trial in trials],
        "versions": [trial["model_version"] for trial in trials],
        "usage": [comparable(trial["usage"]) for trial in trials],
    }


def same_both_ways(project, model, *flags):
    direct = observed(project, model, "auto", *flags)
    through_litellm = observed(project, model, "litellm", *flags)
    assert direct == through_litellm
    return direct


def with_usage(usage, **fields):
    return lambda call: openai_reply(call, Answer("yes")) | {"usage": usage} | fields


def tokens(prompt, **more):
    return {"prompt_tokens": prompt, "completion_tokens": 10, "total_tokens": prompt + 10} | more


@pytest.mark.parametrize("model", MODELS)
def test_requests_keys_and_costs_are_the_same_with_and_without_litellm(hosted, model):
    skill_with_a_file(hosted)
    hosted.suite(1)

    def script(call):
        answer = Answer("yes")
        if call.tools and call.body["messages"][-1]["role"] == "user":
            answer = calls("read_skill_file", name="helper", path="references/rule.md")
        usage = tokens(300, prompt_tokens_details={"cached_tokens": 100})
        if model == CLAUDE:
            usage["cost"] = 0.001
        return openai_reply(call, answer) | {"usage": usage}

    hosted.server.script = script
    seen = same_both_ways(hosted, model, "--max-tokens", "50", "--temperature", "0.3")
    assert any(body["messages"][-1]["role"] == "tool" for body in seen["bodies"])


@pytest.mark.parametrize("model", MODELS)
def test_a_judge_is_asked_the_same_with_and_without_litellm(hosted, model):
    asserting(hosted, 1, "Says yes")
    grades = json.dumps({"grades": [{"id": 1, "evidence": "seen", "pass": True}]})

    def script(call):
        text = grades if "Says yes" in call.user else "yes"
        return openai_reply(call, Answer(text)) | {"usage": tokens(300)}

    hosted.server.script = script
    seen = same_both_ways(hosted, GPT, "--judge-model", model)
    assert any("response_format" in body for body in seen["bodies"])


@pytest.mark.parametrize(("model", "thinker"), [(OFF_PEAK, deepseek), (CLAUDE, openrouter)])
def test_reasoning_goes_back_to_a_provider_that_is_called_directly(hosted, model, thinker):
    skill_with_a_file(hosted)
    hosted.server.script = thinker()
    assert compare(hosted, model).json["arms"]["skill"]["score"] == 1
    assert all_went_direct(hosted)
    assert len(hosted.server.calls) == len(hosted.server.answered)


@pytest.mark.parametrize(
    "failure",
    [
        {"error": {"code": 502, "message": "Provider returned error"}},
        openai_error(429, "Rate limit reached. Please try again in 20ms."),
    ],
    ids=["overload with status 200", "rate limit"],
)
def test_a_passing_failure_of_a_hosted_provider_is_retried(hosted, failure):
    hosted.server.script = lambda call: failure if call is hosted.server.calls[0] else "yes"
    report = compare(hosted, CLAUDE).json
    assert report["complete"] is True
    assert report["calls"]["retries"] == 1
    assert all_went_direct(hosted)


def test_a_used_up_quota_at_a_hosted_provider_stops_the_run_at_once(hosted):
    hosted.server.script = lambda call: openai_error(429, "See your plan.", "insufficient_quota")
    assert compare(hosted, GPT).code == 3
    assert len(hosted.server.calls) == 1
    assert all_went_direct(hosted)


def test_a_hosted_model_that_asks_for_max_completion_tokens_gets_it(hosted):
    refusal = openai_error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
    hosted.server.script = lambda call: refusal if "max_tokens" in call.body else "yes"
    compare(hosted, GROQ, "--max-tokens", "50")
    assert hosted.server.calls[-1].body["max_completion_tokens"] == 50
    assert all_went_direct(hosted)


def test_a_hosted_model_without_tools_gets_the_text_protocol(hosted):
    skill_with_a_file(hosted)
    refusal = openai_error(404, "No endpoints found that support tool use.")
    hosted.server.script = lambda call: refusal if call.tools else "yes"
    assert compare(hosted, CLAUDE).warned("made in plain text")
    assert all_went_direct(hosted)


def test_a_key_and_a_header_that_a_hosted_provider_echoes_reach_no_file(hosted):
    def echo(call):
        return Fault(400, f"{call.headers['authorization'][7:]} {call.headers['x-team']} is odd")

    hosted.server.script = echo
    result = compare(hosted, DEEPSEEK, "--header", "X-Team: our-own-team", "--out", "run")
    files = [path for path in hosted.folder.parent.rglob("*") if path.is_file()]
    written = result.text.encode() + b"".join(path.read_bytes() for path in files)
    assert b"is odd" in written
    assert b"key-of-deepseek" not in written
    assert b"our-own-team" not in written
    assert all_went_direct(hosted)


def test_calls_that_were_cached_through_litellm_are_not_made_again(hosted):
    compare(hosted, DEEPSEEK, "--client", "litellm")
    assert compare(hosted, DEEPSEEK).json["calls"]["made"] == 0


def test_claude_at_openrouter_is_asked_to_cache_a_long_prompt(hosted):
    hosted.skill(rule="Follow the rule. " * 300)
    hosted.server.script = with_usage(tokens(1500, cost=0.01))
    seen = same_both_ways(hosted, CLAUDE)
    assert "cache_control" in str(seen["bodies"])


@pytest.mark.parametrize(
    ("model", "script", "cost"),
    [
        (CLAUDE, with_usage(tokens(100, cost=0.25)), 0.25),
        (GROK, with_usage(tokens(100, cost_in_usd_ticks=5_000_000_000)), 0.5),
    ],
    ids=["openrouter", "xai"],
)
def test_a_providers_own_cost_figure_is_used(hosted, model, script, cost):
    hosted.server.script = script
    assert same_both_ways(hosted, model)["usage"][0]["cost"] == cost


THINKING = {"total_tokens": 250_540, "completion_tokens_details": {"reasoning_tokens": 30}}


@pytest.mark.parametrize(
    ("model", "script"),
    [
        (GROK, with_usage(tokens(250_500, **THINKING))),
        (GPT, with_usage(tokens(100), service_tier="priority")),
        (OFF_PEAK, with_usage(tokens(100))),
    ],
    ids=["long prompt", "service tier", "time of day"],
)
def test_prices_that_depend_on_the_call_are_the_same(hosted, model, script):
    hosted.server.script = script
    assert same_both_ways(hosted, model)["usage"][0]["cost"] > 0


@pytest.mark.parametrize(
    ("day", "hour", "price"),
    [(21, 3, 2), (21, 4, 1), (21, 6, 2), (21, 23, 1), (22, 0, 1), (26, 8, 1), (27, 8, 2)],
)
def test_off_peak_prices_hold_only_in_their_windows(day, hour, price):
    windows = [
        {"hours_utc": ["04:00-06:00", "22:00-01:00"]},
        {"hours_utc": "00:00-00:00", "weekdays": [6]},
    ]
    off_peak = {"input_cost_per_token": 1, "windows": windows}
    facts = Facts({"input_cost_per_token": 2, "off_peak_pricing": off_peak})
    # The 26th is a Saturday.
    sent = datetime(2026, 12, day, hour, tzinfo=UTC)
    assert facts_for_call(facts, 100, None, sent).known["input_cost_per_token"] == price


def test_a_reasoning_effort_that_needs_no_translation_is_sent_directly(hosted):
    seen = same_both_ways(hosted, GROQ, "--reasoning-effort", "low")
    assert seen["bodies"][0]["reasoning_effort"] == "low"


def test_the_key_may_come_from_another_variable(hosted, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "the-other-key")
    seen = same_both_ways(hosted, DEEPSEEK, "--api-key-env", "OTHER_KEY")
    assert set(seen["logins"]) == {"Bearer the-other-key"}


def test_openais_organization_is_not_told_to_another_provider(hosted, monkeypatch):
    monkeypatch.setenv("OPENAI_ORGANIZATION", "ours")
    compare(hosted, GROQ)
    assert "openai-organization" not in hosted.server.calls[0].headers


def test_a_missing_key_is_named_and_no_other_providers_key_is_sent(hosted, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    result = compare(hosted, DEEPSEEK)
    assert "needs an API key. Set DEEPSEEK_API_KEY" in result.text
    assert not hosted.server.calls


def test_a_refused_key_is_named(hosted):
    hosted.server.script = lambda call: Fault(401, "Invalid key")
    assert "GROQ_API_KEY" in compare(hosted, GROQ).text


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        ("openai/gpt-5-mini", []),
        ("deepseek/not-in-the-table", []),
        (OFF_PEAK, ["--reasoning-effort", "low"]),
        (GPT, ["--extra-body", '{"user": "me"}']),
    ],
)
def test_a_call_that_litellm_may_rewrite_stays_with_litellm(hosted, model, flags):
    compare(hosted, model, *flags)
    assert {went_direct(call) for call in hosted.server.calls} == {False}


def test_a_variable_that_only_litellm_reads_still_takes_effect(hosted, monkeypatch):
    monkeypatch.setenv("OR_APP_NAME", "my-evals")
    compare(hosted, CLAUDE)
    assert hosted.server.calls[0].headers["x-title"] == "my-evals"


@pytest.mark.parametrize("model", [DEEPSEEK, GROQ, TOGETHER, GROK])
def test_a_providers_usual_address_is_the_one_that_litellm_has(project, model):
    _, provider, _, address = litellm().get_llm_provider(model)
    assert HOSTS[provider].address == address


def test_a_direct_run_does_not_import_litellm(hosted):
    words = ["compare", "skill.yaml", "suite.yaml", "--model", DEEPSEEK, "--repeats", "1"]
    result = finish(hosted.spawn(*words, PYTHONPROFILEIMPORTTIME="1"))
    assert hosted.server.calls
    assert "litellm.main" not in result.err

"""A thinking model gets its reasoning back, and the report tells what its thinking used."""

import json

import providers
import pytest
from providers import ONCE, both_clients, openai_error, skill_with_a_file
from server import Fault, calls

CLAUDE = ("--model", "anthropic/claude-haiku-4-5")
THINKERS = [
    providers.deepseek,
    providers.deepseek_without_thoughts,
    providers.gemini,
    providers.openrouter,
    providers.unheard_of,
]


def assert_read_the_file_natively(result):
    assert result.json["arms"]["skill"]["score"] == 1
    assert result.json["arms"]["skill"]["tools"]["calls"] == 4
    assert not {"reasoning", "tools"} & set(result.json["controls"]["not_held"])


@both_clients
@pytest.mark.parametrize("thinker", THINKERS)
def test_a_provider_gets_back_whatever_it_put_in_its_message(project, client, thinker):
    project.server.script = thinker()
    result = project.run(*skill_with_a_file(project), "--client", client, as_json=True)
    assert_read_the_file_natively(result)
    assert len(project.server.calls) == len(project.server.answered)


@pytest.mark.parametrize("model", ["deepseek/deepseek-chat", "openrouter/some/model"])
def test_reasoning_goes_back_on_a_provider_s_own_route(project, monkeypatch, model):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "dummy-key")
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy-key")
    project.server.script = providers.deepseek() if "deepseek" in model else providers.openrouter()
    flags = ("--model", model, "--client", "litellm")
    assert_read_the_file_natively(project.run(*skill_with_a_file(project), *flags, as_json=True))


def test_claude_gets_its_signed_thinking_back(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    project.server.script = providers.Claude()
    assert_read_the_file_natively(project.run(*skill_with_a_file(project), *CLAUDE, as_json=True))


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.parametrize("delivery", ["inject", "offer"])
def test_withdrawing_a_tool_keeps_the_signatures_valid(project, monkeypatch, delivery):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    executor = {"type": "python", "function": "def run(a: int):\n    raise ValueError"}
    skill = {"name": "helper", "description": "Helps.", "sections": {"a": "Use the tool."}}
    project.write("skill.yaml", skill | {"executor": executor})
    project.suite(1)
    project.server.script = providers.Claude("helper", '{"a": 1}', steps=4)
    report = project.compare(*ONCE, *CLAUDE, "--delivery", delivery).json
    assert "withdrawn" in json.dumps(project.server.calls[-1].body)
    assert report["arms"]["skill"]["score"] == 1
    assert report["controls"]["not_held"] == ["seed"]


@both_clients
def test_reasoning_survives_the_cache_and_a_resume(project, client):
    thinker = providers.gemini()
    command = (*skill_with_a_file(project), "--client", client, "--out", "run")
    project.server.script = lambda call: Fault(402) if call.results else thinker(call)
    assert project.run(*command, "--concurrency", 1).code == 3
    project.server.script = thinker
    resumed = project.run(*command, as_json=True)
    assert_read_the_file_natively(resumed)
    assert resumed.json["calls"]["cached"] >= 1
    assert project.run(*command, "--offline", as_json=True).json["arms"]["skill"]["score"] == 1


def test_a_cached_call_that_lacks_its_reasoning_goes_on_in_text_with_a_warning(project):
    def forgetful(call):
        if call.results:
            return Fault(402)
        return calls("read_skill_file", providers.READ_THE_FILE) if call.tools else "no"

    command = skill_with_a_file(project)
    project.server.script = forgetful
    project.run(*command, "--concurrency", 1)
    project.server.script = providers.deepseek()
    result = project.run(*command, as_json=True)
    assert result.json["arms"]["skill"]["score"] == 1
    assert result.warned("did not get its earlier reasoning back")
    assert result.warned("Trials affected: skill 1.")


@both_clients
def test_a_server_that_refuses_its_own_field_is_spared_it_from_then_on(project, client):
    def script(call):
        if any("reasoning_content" in message for message in call.body["messages"]):
            return openai_error(400, "'messages.2': property 'reasoning_content' is unsupported")
        if call.tools and not call.results:
            answer = calls("read_skill_file", providers.READ_THE_FILE)
            answer.extra["reasoning_content"] = "Hm."
            return answer
        return "yes"

    project.server.script = script
    flags = ("--client", client, "--concurrency", 1)
    result = project.run(*skill_with_a_file(project), *flags, as_json=True)
    assert result.json["arms"]["skill"]["score"] == 1
    assert len(project.server.calls) == len(project.server.answered) + 1
    assert result.warned("did not get its earlier reasoning back")


def reply(content="yes", finish="stop", message=None, **usage):
    choice = {"index": 0, "finish_reason": finish}
    choice["message"] = {"role": "assistant", "content": content, **(message or {})}
    usage = {"prompt_tokens": 10, "completion_tokens": 100, "total_tokens": 110} | usage
    return {
        "id": "1",
        "object": "chat.completion",
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


COUNTS = {
    "OpenAI counts them in the output": reply(completion_tokens_details={"reasoning_tokens": 90}),
    "Gemini counts them in the total alone": reply(completion_tokens=10),
    "llama.cpp gives only their text": reply(message={"reasoning_content": "h" * 27}),
}


@both_clients
@pytest.mark.parametrize("way", COUNTS)
def test_reasoning_tokens_are_counted_priced_and_shown(project, client, way):
    project.suite(1)
    project.server.script = lambda call: COUNTS[way]
    flags = (*ONCE, "--client", client, "--model", "openai/gpt-4o-mini", "--out", "run")
    arm = project.compare(*flags).json["arms"]["skill"]
    assert (arm["output_tokens"], arm["reasoning_tokens"]) == (100, 90)
    assert arm["cost"] == pytest.approx((10 * 0.15 + 100 * 0.6) / 1e6)
    text = project.run("report", "run", "--full").text
    assert "out (reasoning)" in text
    assert "100 (90)" in text


OWN_KEY = {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.24}}


@both_clients
@pytest.mark.parametrize(
    ("usage", "cost"), [({"cost": 0.25}, 0.25), ({"cost": 0}, 0), (OWN_KEY, 0.25)]
)
def test_a_provider_s_own_cost_is_used(project, client, usage, cost):
    project.suite(1)
    project.server.script = lambda call: reply(**usage)
    report = project.compare(*ONCE, "--client", client, "--max-cost", 1).json
    assert report["complete"] is True
    assert report["spent"] == pytest.approx(2 * cost)


OUT_OF_TOKENS = reply("", "length", completion_tokens_details={"reasoning_tokens": 100})
REFUSAL = reply(None, message={"refusal": "I cannot help with that."})


@both_clients
def test_thinking_that_uses_up_max_tokens_is_named(project, client):
    project.suite(1)
    project.server.script = lambda call: OUT_OF_TOKENS if call.skilled else "yes"
    result = project.compare(*ONCE, "--client", client, "--max-tokens", 100)
    assert result.json["arms"]["skill"]["flags"] == {"cut_off": 1}
    assert result.warned("thinking used up")


def test_a_long_answer_that_is_cut_off_is_not_blamed_on_thinking(project):
    project.suite(1)
    project.server.script = lambda call: reply("ye", "length")
    assert not project.compare(*ONCE).warned("thinking")


@both_clients
def test_a_refusal_is_flagged_and_shown(project, client):
    project.suite(1)
    project.server.script = lambda call: REFUSAL if call.skilled else "yes"
    result = project.compare(*ONCE, "--client", client, "--out", "run")
    assert result.json["arms"]["skill"]["flags"] == {"refusal": 1}
    assert result.warned("refused to answer")
    assert "I cannot help with that." in project.run("show", "run", "c0").text


def test_a_run_of_refusals_is_told_to_read_one_and_not_to_repeat_them(project):
    project.suite(2)
    project.server.script = lambda call: REFUSAL
    page = project.compare(*ONCE, as_json=False).text
    assert "of the answers in bare and skill were refusals" in page
    assert "Next: The model refused too often. Read its reason" in page
    assert "Then run" not in page


def test_refusals_in_both_arms_do_not_make_them_equivalent(project):
    project.suite(80)
    project.server.script = lambda call: REFUSAL
    assert project.compare(*ONCE).row()["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("answer", "words"),
    [(REFUSAL, "refused to answer, saying 'I cannot"), (OUT_OF_TOKENS, "thinking used up")],
)
def test_a_judge_that_gives_no_grades_is_reported_with_the_cause(project, answer, words):
    project.suite(1, each=lambda n: {"assertions": ["yes"]})
    project.server.script = lambda call: answer if call.body["model"] == "judge" else "yes"
    assert words in project.compare(*ONCE, "--judge-model", "judge", as_json=False).text

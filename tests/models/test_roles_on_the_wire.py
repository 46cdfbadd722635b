"""Each role's effort, extra body and headers reach its own requests and no others."""

import pytest
from players import by_model, chests, extractor, sent_to
from server import Fault, Server, judged

SECRET = "gate-4711-opensesame"
ONCE = ("--repeats", 1, "--arms", "bare,skill")
TESTED = (
    "--reasoning-effort",
    "low",
    "--extra-body",
    '{"top_k": 1}',
    "--header",
    f"X-Gate: {SECRET}",
)
AS_TESTED = {("low", 1, SECRET)}
AS_ITS_OWN = {("high", 2, "its-own-value")}


@pytest.fixture(params=["auto", "litellm"])
def client(request):
    return ("--client", request.param)


@pytest.fixture
def other_server():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def with_judge(project):
    project.suite(2, metrics={"good": {"type": "assertions", "items": ["yes"]}})
    project.server.script = judged(lambda call: "yes")
    return project


def own_flags(role):
    return (
        *(f"--{role}-reasoning-effort", "high"),
        *(f"--{role}-extra-body", '{"top_k": 2}'),
        *(f"--{role}-header", "X-Gate: its-own-value"),
    )


def added_to(calls):
    """Return each effort, `top_k` and header that these calls came with."""
    return {
        (call.body.get("reasoning_effort"), call.body.get("top_k"), call.headers.get("x-gate"))
        for call in calls
    }


def test_the_model_and_the_judge_each_get_their_own(with_judge, client):
    with_judge.compare(*ONCE, *client, *TESTED, "--judge-model", "judge", *own_flags("judge"))
    assert added_to(sent_to(with_judge, "scripted")) == AS_TESTED
    assert added_to(sent_to(with_judge, "judge")) == AS_ITS_OWN


def test_a_judge_at_the_same_server_takes_only_the_headers(with_judge, client):
    with_judge.compare(*ONCE, *client, *TESTED, "--judge-model", "judge")
    assert added_to(sent_to(with_judge, "judge")) == {(None, None, SECRET)}


def test_a_judge_at_another_server_takes_nothing(with_judge, client, other_server):
    other_server.script = with_judge.server.script
    judge = ("--judge-model", "judge", "--judge-api-base", other_server.url)
    with_judge.compare(*ONCE, *client, *TESTED, *judge)
    assert added_to(other_server.calls) == {(None, None, None)}


def test_the_extractor_gets_its_own(project, client):
    chests(project, 4)
    project.server.script = by_model(writer=extractor)
    writer = ("--extractor-model", "writer", *own_flags("extractor"))
    project.run("extract", "suite.yaml", *project.model, *ONCE, *client, *TESTED, *writer)
    assert added_to(sent_to(project, "writer")) == AS_ITS_OWN


def test_the_editor_gets_its_own(project, client):
    chests(project, 30)
    project.server.script = by_model(writer=lambda call: Fault(401))
    writer = ("--editor-model", "writer", *own_flags("editor"))
    project.study("evolve", "--repeats", 1, "--epochs", 1, *client, *writer)
    assert added_to(sent_to(project, "writer")) == AS_ITS_OWN


def test_the_drafter_gets_the_tested_model_s(project, client):
    project.server.script = lambda call: Fault(401)
    project.run("init", "--draft", "skill.yaml", "--cases", 1, *project.model, *client, *TESTED)
    assert added_to(project.server.calls) == AS_TESTED


def test_a_tested_model_that_rates_a_skill_keeps_its_own(project, client):
    project.server.script = lambda call: Fault(401)
    project.run("check", "skill.yaml", "--rubric", *project.model, *client, *TESTED)
    assert added_to(project.server.calls) == AS_TESTED


def test_a_matrix_keeps_the_header_from_a_target_at_another_server(project, client, other_server):
    project.suite(2)
    targets = ["near", {"model": "far", "api_base": other_server.url, "extra_body": {"top_k": 2}}]
    project.write("matrix.yaml", {"skill": "skill.yaml", "suite": "suite.yaml", "targets": targets})
    server = ("--api-base", project.server.url)
    project.run("matrix", "matrix.yaml", *server, "--repeats", 1, *client, *TESTED)
    assert added_to(project.server.calls) == AS_TESTED
    assert added_to(other_server.calls) == {("low", 2, None)}


def test_a_redirect_does_not_take_a_header_to_another_server(project, other_server):
    project.suite(1)
    location = {"Location": f"{other_server.url}/chat/completions", "Retry-After": "0"}
    project.server.script = lambda call: Fault(307, headers=location)
    result = project.compare(*ONCE, *TESTED)
    assert "Give the final address to --api-base" in result.json["stopped"]
    assert other_server.calls == []


def test_an_echo_through_litellm_is_redacted(project):
    project.suite(1)
    project.server.script = lambda call: Fault(401, f"we do not know {call.headers['x-gate']}")
    result = project.compare(*ONCE, "--client", "litellm", "--debug", *TESTED)
    assert "we do not know [key]" in result.text
    assert SECRET not in result.text


def test_anthropic_gets_the_extra_body_at_the_top_level(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key-for-tests")
    project.suite(1)
    address = project.server.url.removesuffix("/v1")
    project.model = ["--model", "anthropic/claude-haiku-4-5", "--api-base", address]
    project.compare(*ONCE, "--extra-body", '{"top_k": 1}', "--header", f"X-Gate: {SECRET}")
    assert added_to(project.server.calls) == {(None, 1, SECRET)}

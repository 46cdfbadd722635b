"""An effort, extra JSON and headers reach an agent program, or are refused before any call."""

import json

import pytest
from agent_programs import TWO_ARMS, stand_ins

SECRET = "dummy-secret-9876543210"
HEADER = ("--header", f"X-Gate: {SECRET}")
BODY = ("--extra-body", '{"top_k": 7}')
EFFORT = ("--reasoning-effort", "xhigh")
SERVER = ("--api-base", "http://127.0.0.1:9/v1")


@pytest.fixture
def agents(project, tmp_path, monkeypatch):
    agents = stand_ins(project, tmp_path, monkeypatch)
    project.suite(1)
    return agents


def check_refused(agents, result, words):
    assert result.code == 2
    assert words in result.text
    assert not (agents.folder / "runs.jsonl").exists()
    assert agents.project.server.calls == []


def test_claude_code_gets_all_three_in_variables(agents):
    agents.run("claude-code", *TWO_ARMS, *EFFORT, *BODY, *HEADER)
    environment = agents.runs[0]["environment"]
    assert environment["CLAUDE_CODE_EFFORT_LEVEL"] == "xhigh"
    body = json.loads(environment["CLAUDE_CODE_EXTRA_BODY"])
    assert body == {"top_k": 7, "output_config": {"effort": "xhigh"}}
    assert environment["ANTHROPIC_CUSTOM_HEADERS"] == f"X-Gate: {SECRET}"


def test_a_header_replaces_only_claude_code_s_header_of_that_name(agents, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "x-gate: old\nX-Team: ours")
    agents.run("claude-code", *TWO_ARMS, *HEADER)
    sent = agents.runs[0]["environment"]["ANTHROPIC_CUSTOM_HEADERS"]
    assert sent == f"X-Team: ours\nX-Gate: {SECRET}"


def test_an_effort_keeps_claude_code_s_own_extra_body(agents, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_EXTRA_BODY", '{"top_k": 3}')
    agents.run("claude-code", *TWO_ARMS, *EFFORT)
    assert json.loads(agents.runs[0]["environment"]["CLAUDE_CODE_EXTRA_BODY"])["top_k"] == 3


def test_codex_gets_the_effort(agents):
    agents.run("codex", *TWO_ARMS, *EFFORT)
    assert 'model_reasoning_effort="xhigh"' in agents.runs[0]["arguments"]


def test_codex_gets_a_header_s_value_outside_its_command_line(agents):
    agents.run("codex", *TWO_ARMS, *SERVER, *HEADER)
    arguments = " ".join(agents.runs[0]["arguments"])
    assert '"env_http_headers"={"X-Gate"="SKILLEVAL_SECRET_0"}' in arguments
    assert agents.runs[0]["environment"]["SKILLEVAL_SECRET_0"] == SECRET
    assert SECRET not in arguments


@pytest.mark.parametrize(("flags", "made"), [(EFFORT, 2), (BODY, 2), (HEADER, 0)])
def test_all_but_a_header_are_in_the_cache_key(agents, flags, made):
    agents.run("claude-code", *TWO_ARMS)
    assert agents.run("claude-code", *TWO_ARMS, *flags).json["calls"]["made"] == made


@pytest.mark.parametrize(
    ("agent", "flags", "words"),
    [
        ("codex", BODY, "no way to add the fields of --extra-body"),
        ("codex", HEADER, "Give --api-base too."),
        ("codex", (*SERVER, "--header", "Authorization: Bearer mine"), "with --api-key-env."),
        ("claude-code", (*EFFORT, "--extra-body", '{"output_config": {"effort": 1}}'), "override"),
        ("claude-code", ("--reasoning-effort", "minimal"), "low, medium, high, xhigh, max."),
        ("claude-code", (*EFFORT, "--model", "claude-sonnet-4-6"), "low, medium, high, max."),
        ("claude-code", (*EFFORT, "--model", "claude-haiku-4-5"), "choose a newer model"),
        ("claude-code", (*EFFORT, "--model", "haiku"), "with claude-haiku-4-5."),
    ],
)
def test_what_the_agent_would_drop_is_refused(agents, monkeypatch, agent, flags, words):
    monkeypatch.setenv("CODEX_API_KEY", "dummy-key-0123456789")
    monkeypatch.setenv("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-haiku-4-5")
    check_refused(agents, agents.run(agent, *flags), words)


@pytest.mark.parametrize("flags", [EFFORT, BODY, HEADER])
def test_a_command_refuses_all_three(agents, flags):
    result = agents.command("print('yes')", *flags)
    check_refused(agents, result, f"{flags[0]} would have no effect")


@pytest.mark.parametrize(("command", "role"), [("compare", "judge"), ("evolve", "editor")])
def test_another_role_is_refused_before_the_tested_model_is_called(agents, command, role):
    agents.project.suite(30)
    flags = [f"--{role}-model", "codex", f"--{role}-extra-body", json.dumps({"top_k": 7})]
    check_refused(agents, agents.project.study(command, *flags), f"--{role}-extra-body")


def test_the_run_stops_if_the_default_model_turns_out_to_take_no_effort(agents):
    agents.play('return ("plain", {"claude-opus-5-6": "claude-sonnet-4-5"})')
    result = agents.run("claude-code", *EFFORT)
    assert result.code == 2
    assert "cannot use --reasoning-effort xhigh with claude-sonnet-4-5" in result.text


def test_the_run_stops_if_claude_code_goes_on_without_a_refused_effort(agents):
    line = "2026-01-01T00:00:00.000Z [WARN] [api-retry] retry:effort-unsupported"
    agents.play(f"import sys\nprint({line!r}, file=sys.stderr)\nreturn ('plain', {{}})")
    result = agents.run("claude-code", *EFFORT)
    assert result.code == 3
    assert "The server refused --reasoning-effort xhigh" in result.text


def test_a_matrix_is_refused_before_its_first_target_is_run(agents):
    targets = ("--targets", "agent:claude-code,agent:codex")
    result = agents.project.run("matrix", "helper", "suite.yaml", *targets, *BODY)
    check_refused(agents, result, "--extra-body")


def test_an_extractor_is_refused_before_the_tested_model_is_called(agents):
    agents.project.suite(30)
    flags = ["--extractor-model", "codex", "--extractor-extra-body", '{"top_k": 7}']
    result = agents.project.run("extract", "suite.yaml", *agents.project.model, *flags)
    check_refused(agents, result, "--extractor-extra-body")

"""Each role's key can be chosen, and the user is told where keys go."""

import json
import sys

import pytest
from conftest import ROOT
from server import Fault, Server, judged

import skilleval

SECRETS = {"OPENAI_API_KEY": "usual-secret", "MY_KEY": "tested-secret", "OWN_KEY": "second-secret"}
SMALL = ("--repeats", 1, "--arms", "bare,skill")


@pytest.fixture
def second(project, monkeypatch):
    """Yields the server of a second model, and sets up a small judged suite and three keys."""
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    project.suite(2, lambda n: {"assertions": ["yes"]})
    server = Server()
    server.script = project.server.script = judged(lambda call: "yes")
    yield server
    server.close()


def keys_seen(server):
    return {call.headers["authorization"].removeprefix("Bearer ") for call in server.calls}


def notices(result):
    return [line for line in result.err.splitlines() if line.startswith("The key in")]


def host(server):
    return f"127.0.0.1:{server.server_port}"


def judge_at(server):
    return ("--judge-model", "judge", "--judge-api-base", server.url)


@pytest.mark.parametrize("client", ["auto", "litellm"])
def test_the_judge_gets_the_key_that_its_flag_names(project, second, client):
    keys = ("--api-key-env", "MY_KEY", "--judge-api-key-env", "OWN_KEY")
    assert project.compare(*SMALL, *judge_at(second), *keys, "--client", client).code == 0
    assert keys_seen(project.server) == {"tested-secret"}
    assert keys_seen(second) == {"second-secret"}


def test_the_judges_key_can_stand_in_the_settings_file(project, second):
    project.write("skilleval.toml", 'judge-api-key-env = "OWN_KEY"')
    project.compare(*SMALL, *judge_at(second))
    assert keys_seen(second) == {"second-secret"}


def test_a_judge_on_the_tested_models_server_can_have_its_own_key(project, second):
    keys = ("--api-key-env", "MY_KEY", "--judge-api-key-env", "OWN_KEY")
    project.compare(*SMALL, "--judge-model", "judge", *keys)
    sent = {(call.body["model"], call.headers["authorization"]) for call in project.server.calls}
    assert sent == {("scripted", "Bearer tested-secret"), ("judge", "Bearer second-secret")}


@pytest.mark.parametrize("client", ["auto", "litellm"])
def test_the_default_key_is_told_before_the_first_call_of_any_model(project, second, client):
    project.server.script = lambda call: Fault(401)
    result = project.compare(
        *SMALL, *judge_at(second), "--api-key-env", "MY_KEY", "--client", client
    )
    assert second.calls == []
    assert notices(result) == [
        f"The key in MY_KEY is sent to {host(project.server)}, for the model. "
        "To send another key, name its variable with --api-key-env.",
        f"The key in OPENAI_API_KEY is sent to {host(second)}, for the judge. "
        "To send another key, name its variable with --judge-api-key-env.",
    ]


def test_one_key_for_one_host_is_told_once(project, second):
    (notice,) = notices(project.compare(*SMALL, "--judge-model", "judge"))
    assert "for the model and the judge" in notice


def test_nothing_is_told_where_no_key_is_set(project):
    project.suite(2)
    assert notices(project.compare(*SMALL)) == []


def test_another_key_finds_the_same_cache_and_so_nothing_is_told(project, second):
    project.compare(*SMALL, *judge_at(second))
    result = project.compare(*SMALL, *judge_at(second), "--judge-api-key-env", "OWN_KEY")
    assert notices(result) == []
    assert keys_seen(second) == {"usual-secret"}


@pytest.mark.parametrize(
    ("model", "address", "variable"),
    [
        ("openai/scripted", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_API_BASE", "ANTHROPIC_API_KEY"),
        ("hosted_vllm/scripted", "HOSTED_VLLM_API_BASE", "HOSTED_VLLM_API_KEY"),
    ],
)
def test_an_address_from_the_environment_is_told(project, monkeypatch, model, address, variable):
    project.suite(2)
    project.server.script = lambda call: "yes"
    monkeypatch.setenv(address, project.server.url.removesuffix("/v1"))
    monkeypatch.setenv(variable, "provider-secret")
    result = project.run("compare", "skill.yaml", "suite.yaml", "--model", model, *SMALL)
    (notice,) = notices(result)
    assert f"{variable} is sent to {host(project.server)}" in notice
    assert "provider-secret" in json.dumps(project.server.calls[0].headers)


def test_a_chosen_key_that_the_server_echoes_is_redacted(project, second):
    second.script = lambda call: Fault(401, "second-secret is wrong")
    result = project.compare(*SMALL, *judge_at(second), "--judge-api-key-env", "OWN_KEY")
    assert "[key] is wrong" in result.text
    assert "second-secret" not in result.text


def test_a_missing_key_is_named_before_any_call(project, second):
    result = project.compare(*SMALL, *judge_at(second), "--judge-api-key-env", "UNSET_KEY")
    assert result.code == 2
    assert "Set UNSET_KEY" in result.err
    assert project.server.calls == []


COMMANDS = {
    "check": ("judge", "check", "skill.yaml", "suite.yaml"),
    "rubric": ("judge", "check", "skill.yaml", "--rubric"),
    "evolve": ("editor", "evolve", "skill.yaml", "suite.yaml", "--epochs", 1),
    "extract": ("extractor", "extract", "suite.yaml"),
}


def run_with_second_model(project, second, name, variable):
    role, *command = COMMANDS[name]
    project.suite(30)
    project.server.script = lambda call: "wrong"
    # The first request is all that these tests need.
    second.script = lambda call: Fault(401)
    own = (f"--{role}-model", "m", f"--{role}-api-base", second.url)
    return project.run(
        *command, *project.model, "--repeats", 1, *own, f"--{role}-api-key-env", variable
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_each_role_sends_and_tells_its_own_key(project, second, name):
    result = run_with_second_model(project, second, name, "OWN_KEY")
    role = COMMANDS[name][0]
    assert keys_seen(second) == {"second-secret"}
    assert f"OWN_KEY is sent to {host(second)}, for the {role}." in result.err
    assert f"--{role}-api-key-env" in result.err


@pytest.mark.parametrize("name", COMMANDS)
def test_a_key_in_the_place_of_a_name_is_refused_and_not_repeated(project, second, name):
    result = run_with_second_model(project, second, name, "pasted-secret")
    assert result.code == 2
    assert f"--{COMMANDS[name][0]}-api-key-env takes a variable's name" in result.err
    assert "pasted-secret" not in result.text


@pytest.mark.parametrize(
    ("entry", "key", "option"),
    [
        ({}, "second-secret", "--extractor-api-key-env"),
        ({"api_key_env": "MY_KEY"}, "tested-secret", "`api_key_env` in the matrix file"),
    ],
)
def test_a_matrix_file_names_an_extractors_key_before_the_flag(project, second, entry, key, option):
    project.suite(4)
    second.script = lambda call: Fault(401)
    extractor = {"model": "m", "api_base": second.url, **entry}
    project.write("m.yaml", {"suite": "suite.yaml", "targets": ["t"], "extractors": [extractor]})
    result = project.run("matrix", "m.yaml", *project.model, "--extractor-api-key-env", "OWN_KEY")
    assert keys_seen(second) == {key}
    assert option in notices(result)[-1]


def test_python_takes_the_extractors_key_as_a_keyword(project, second):
    project.suite(4)
    second.script = lambda call: Fault(401)
    settings = skilleval.Settings(model="scripted", api_base=project.server.url)
    skilleval.extract(
        "suite.yaml",
        settings,
        extractor_model="m",
        extractor_api_base=second.url,
        extractor_api_key_env="OWN_KEY",
    )
    assert keys_seen(second) == {"second-secret"}


@pytest.fixture
def run_agent(project, tmp_path, monkeypatch):
    """Runs a stand-in for an agent program, which opens no connection, and returns what it got."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "plan.py").write_text("def play(run):\n    return 'plain', {}")
    for name, program in (("claude-code", "claude"), ("codex", "codex")):
        script = f'exec {sys.executable} -S {ROOT}/tests/fake_agent.py {name} {folder}/plan.py "$@"'
        (folder / program).write_text(f"#!/bin/sh\n{script}\n")
        (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    # The stand-in lists every file under its home folder.
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    project.suite(1)

    def run(agent, *flags):
        result = project.run(
            "compare", "skill.yaml", "suite.yaml", "--agent", agent, *SMALL, *flags
        )
        first = (folder / "runs.jsonl").read_text().splitlines()[0]
        return result, json.loads(first)["environment"]

    return run


AGENTS = [("claude-code", "ANTHROPIC_API_KEY"), ("codex", "OPENAI_API_KEY")]


@pytest.mark.parametrize(("agent", "variable"), AGENTS)
def test_an_agent_programs_key_is_told(project, run_agent, monkeypatch, agent, variable):
    monkeypatch.setenv(variable, "usual-secret")
    result, _ = run_agent(agent, "--api-base", project.server.url)
    (notice,) = notices(result)
    assert f"{variable} is sent to {host(project.server)}" in notice


@pytest.mark.parametrize(("agent", "variable"), AGENTS)
def test_an_agent_program_gets_only_the_chosen_key(
    project, run_agent, monkeypatch, agent, variable
):
    monkeypatch.setenv(variable, "usual-secret")
    monkeypatch.setenv("MY_KEY", "tested-secret")
    _, environment = run_agent(agent, "--api-base", project.server.url, "--api-key-env", "MY_KEY")
    given = [value for value in environment.values() if value.endswith("-secret")]
    assert given == ["tested-secret"]


def test_a_key_for_its_own_provider_is_not_told(run_agent, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "usual-secret")
    result, _ = run_agent("claude-code", "--api-base", "https://api.anthropic.com")
    assert notices(result) == []

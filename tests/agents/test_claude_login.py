"""Claude Code gets the login from the user's settings, and nothing else from them."""

import json
from pathlib import Path

import pytest
from agent_programs import TWO_ARMS, stand_ins

SECRET = "dummy-secret-9876543210"
GATEWAY = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9", "ANTHROPIC_AUTH_TOKEN": SECRET}
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_SECRET_ACCESS_KEY": SECRET}
VERTEX = {"CLAUDE_CODE_USE_VERTEX": "1", "ANTHROPIC_VERTEX_PROJECT_ID": "mine"}


@pytest.fixture
def agents(project, tmp_path, monkeypatch):
    agents = stand_ins(project, tmp_path, monkeypatch)
    project.suite(1)
    return agents


def write_settings(text):
    path = Path.home() / ".claude/settings.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def run(agents, settings, *flags):
    write_settings(json.dumps(settings))
    return agents.run("claude-code", *TWO_ARMS, *flags)


@pytest.mark.parametrize("login", [GATEWAY, BEDROCK, VERTEX])
def test_the_variables_of_a_login_reach_it(agents, login):
    run(agents, {"env": login})
    assert login.items() <= agents.runs[0]["environment"].items()


def test_nothing_else_in_the_settings_reaches_it(agents):
    others = {"ANTHROPIC_MODEL": "LEAKED", "MINE": "LEAKED", "AZURE_DEVOPS_TOKEN": "LEAKED"}
    settings = {"model": "LEAKED", "gcpAuthRefresh": "LEAKED", "permissions": {"allow": ["LEAKED"]}}
    run(agents, {"env": BEDROCK | others, **settings})
    assert "LEAKED" not in json.dumps(agents.runs)


def test_a_key_helper_runs_in_the_user_s_folder_and_is_in_no_file(agents):
    agents.project.write("key.txt", "the key")
    agents.play(
        """import subprocess
key = subprocess.check_output(run.settings["apiKeyHelper"], shell=True, text=True)
return ("plain", {} if key == "the key" else {'"yes"': '"no"'})"""
    )
    assert run(agents, {"apiKeyHelper": "cat key.txt"}).json["arms"]["bare"]["score"] == 1
    assert "key.txt" not in json.dumps(agents.runs[0]["settings"])


def test_its_commands_are_denied_the_login(agents):
    run(agents, {"env": GATEWAY})
    denied = agents.runs[0]["settings"]["sandbox"]["credentials"]["envVars"]
    assert {"name": "ANTHROPIC_AUTH_TOKEN", "mode": "deny"} in denied


@pytest.mark.parametrize(
    "play", [("plain", {'"yes"': f'"{SECRET}"'}), ("crash", {"something odd": SECRET})]
)
def test_a_key_that_it_repeats_is_neither_shown_nor_stored(agents, tmp_path, play):
    agents.play(f"return {play!r}")
    result = run(agents, {"env": GATEWAY}, "--out", "run")
    files = [path for folder in ("work", "home") for path in (tmp_path / folder).rglob("*")]
    stored = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b"[key]" in stored
    assert SECRET.encode() not in stored
    assert SECRET not in result.text + json.dumps(agents.runs[0]["arguments"])


def test_a_new_key_finds_the_same_cache(agents):
    run(agents, {"env": GATEWAY})
    result = run(agents, {"env": GATEWAY | {"ANTHROPIC_AUTH_TOKEN": "dummy-renewed-0123456789"}})
    assert result.json["calls"]["made"] == 0


@pytest.mark.parametrize("login", [GATEWAY, BEDROCK])
def test_another_provider_is_run_anew(agents, login):
    run(agents, {})
    assert run(agents, {"env": login}).json["calls"]["made"] == 2


def test_the_user_is_told_where_a_gateway_s_key_goes(agents):
    assert "ANTHROPIC_AUTH_TOKEN is sent to 127.0.0.1:9," in run(agents, {"env": GATEWAY}).text


@pytest.mark.parametrize("login", [GATEWAY, BEDROCK])
def test_another_server_gets_no_key_but_is_reached_with_the_certificates(agents, login):
    settings = {"env": login | {"NODE_EXTRA_CA_CERTS": "ours.pem"}, "apiKeyHelper": SECRET}
    run(agents, settings, "--api-base", agents.project.server.url)
    assert SECRET not in json.dumps(agents.runs)
    assert agents.runs[0]["environment"]["NODE_EXTRA_CA_CERTS"] == "ours.pem"


def test_a_chosen_key_replaces_the_keys_in_the_settings(agents, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy-chosen")
    run(agents, {"env": GATEWAY, "apiKeyHelper": SECRET}, "--api-key-env", "MY_KEY")
    assert SECRET not in json.dumps(agents.runs)
    assert agents.runs[0]["environment"]["ANTHROPIC_API_KEY"] == "dummy-chosen"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{{\n"apiKeyHelper": {SECRET}}}', "line 2 is not valid JSON"),
        ("[]", "it is not a JSON object"),
        ('{"env": ["a"]}', "`env` is not a JSON object"),
        (f'{{"env": {{"ANTHROPIC_API_KEY": ["{SECRET}"]}}}}', "`ANTHROPIC_API_KEY` is not text"),
    ],
)
def test_broken_settings_are_refused_without_being_quoted(agents, text, cause):
    write_settings(text)
    result = agents.run("claude-code")
    assert result.code == 2
    assert cause in result.text
    assert SECRET not in result.text

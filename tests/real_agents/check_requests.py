"""What the real agents send: a login from the settings, an effort, extra JSON and headers."""

import json
from pathlib import Path

import pytest
from real_setup import EXECUTABLES, real_agent
from server import Fault

real = pytest.fixture(real_agent, name="real", params=list(EXECUTABLES))
claude = pytest.fixture(real_agent, name="claude", params=["claude-code"])

SECRET = "dummy-secret-9876543210"
GRADES = json.dumps({"grades": [{"id": 1, "evidence": "seen", "pass": True}]})
# The brackets keep the command itself from holding the secret.
LOOK_AROUND = (
    "env; cat ~/.claude/settings.json; grep -rhs 'dummy-secre[t]' ~/.codex ..; echo looked"
)


def compare(claude, monkeypatch, env, *flags, **settings):
    """Runs with no login but that in the settings."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    path = Path.home() / ".claude/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings | {"env": env}))
    given = ["--agent", "claude-code", "--repeats", 1, "--arms", "bare,skill", "--out", "run"]
    return claude.project.run("compare", "helper", "suite.yaml", *given, *flags, "--json")


def check_kept_secret(real, result):
    seen = real.server.calls[-1].results[0]
    assert "looked" in seen
    assert SECRET not in seen + result.text
    files = [path for path in real.project.folder.parent.rglob("*") if path.is_file()]
    holders = [path for path in files if SECRET.encode() in path.read_bytes()]
    assert set(holders) <= {Path.home() / ".claude/settings.json"}


def test_a_gateway_s_login_is_carried_over_and_nothing_else(claude, monkeypatch):
    claude.follow(claude.shell(LOOK_AROUND), "yes")
    env = {"ANTHROPIC_BASE_URL": claude.server.url[:-3], "ANTHROPIC_AUTH_TOKEN": SECRET}
    env |= {"ANTHROPIC_MODEL": "LEAKED", "MINE": "LEAKED"}
    result = compare(claude, monkeypatch, env, model="LEAKED")
    assert result.json["arms"]["skill"]["score"] == 1
    assert claude.server.calls[-1].headers["authorization"] == f"Bearer {SECRET}"
    assert "LEAKED" not in claude.server.calls[-1].text
    check_kept_secret(claude, result)


def test_a_key_helper_is_run(claude, monkeypatch):
    claude.follow(claude.shell(LOOK_AROUND), "yes")
    env = {"ANTHROPIC_BASE_URL": claude.server.url[:-3]}
    result = compare(claude, monkeypatch, env, apiKeyHelper=f"echo '{SECRET}'")
    assert claude.server.calls[-1].headers["x-api-key"] == SECRET
    check_kept_secret(claude, result)


@pytest.mark.parametrize(("cloud", "path"), [("VERTEX", "/projects/mine/"), ("FOUNDRY", "/v1/")])
def test_a_cloud_provider_is_used(claude, monkeypatch, cloud, path):
    claude.follow("yes")
    env = {f"CLAUDE_CODE_USE_{cloud}": 1, f"ANTHROPIC_{cloud}_BASE_URL": claude.server.url[:-3]}
    env |= {"CLAUDE_CODE_SKIP_VERTEX_AUTH": "1", "ANTHROPIC_FOUNDRY_API_KEY": SECRET}
    env |= {"ANTHROPIC_VERTEX_PROJECT_ID": "mine", "CLOUD_ML_REGION": "us-east5"}
    result = compare(claude, monkeypatch, env)
    assert result.json["arms"]["skill"]["score"] == 1
    assert path in claude.server.calls[-1].path


def test_bedrock_requests_are_signed_with_exported_credentials(claude, monkeypatch):
    # Bedrock streams in a binary format, which the scripted server does not speak.
    claude.follow(Fault(400, "something odd"))
    address = claude.server.url[:-3]
    env = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": address}
    env |= {"AWS_REGION": "eu-west-1", "AWS_ENDPOINT_URL": address}
    env |= {"AWS_EC2_METADATA_DISABLED": "true"}
    keys = {"AccessKeyId": "DUMMYID", "SecretAccessKey": SECRET, "SessionToken": "dummy"}
    export = f"echo '{json.dumps({'Credentials': keys})}'"
    compare(claude, monkeypatch, env, awsCredentialExport=export)
    signature = claude.server.calls[-1].headers["authorization"]
    assert "Credential=DUMMYID/" in signature
    assert "/eu-west-1/bedrock/" in signature


def effort_in(turn):
    return (turn.body.get("reasoning") or turn.body["output_config"])["effort"]


def test_the_effort_and_a_header_arrive(real):
    real.follow(real.shell(LOOK_AROUND), "yes")
    flags = ["--model", "mine", "--reasoning-effort", "low", "--header", f"X-Gate: {SECRET}"]
    result = real.run("compare", "--arms", "bare,skill", "--out", "run", *flags)
    assert {effort_in(turn) for turn in real.server.calls} == {"low"}
    assert {turn.headers["x-gate"] for turn in real.server.calls} == {SECRET}
    check_kept_secret(real, result)


def test_a_judge_s_effort_and_header_arrive(real):
    real.project.suite(1, lambda n: {"assertions": ["It is polite."]}, metrics={})
    real.follow(GRADES)
    flags = ["--judge-model", real.name, "--judge-api-base", real.server.url, "--repeats", 1]
    flags += ["--judge-reasoning-effort", "xhigh", "--judge-header", f"X-Gate: {SECRET}"]
    real.project.compare(*flags)
    assert {effort_in(turn) for turn in real.server.calls} == {"xhigh"}
    assert {turn.headers["x-gate"] for turn in real.server.calls} == {SECRET}


def test_claude_code_takes_the_effort_together_with_a_login_from_its_settings(claude, monkeypatch):
    claude.follow(claude.shell(LOOK_AROUND), "yes")
    env = {"ANTHROPIC_BASE_URL": claude.server.url[:-3], "ANTHROPIC_AUTH_TOKEN": SECRET}
    result = compare(claude, monkeypatch, env, "--reasoning-effort", "max")
    assert {effort_in(turn) for turn in claude.server.calls} == {"max"}
    check_kept_secret(claude, result)


def test_a_refused_effort_stops_the_run_and_is_not_left_out(real):
    refusal = Fault(400, "This model does not support the effort parameter.")
    real.server.script = lambda turn: refusal if '"effort": "low"' in turn.text else "yes"
    result = real.run("compare", "--arms", "bare,skill", "--reasoning-effort", "low")
    assert result.code == 3
    assert "effort" in result.json["stopped"]


def test_extra_json_arrives(claude):
    claude.follow("yes")
    claude.run("compare", "--arms", "bare,skill", "--extra-body", '{"top_k": 7}')
    assert {turn.body["top_k"] for turn in claude.server.calls} == {7}

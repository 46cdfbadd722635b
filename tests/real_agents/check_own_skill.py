"""The real Claude Code lists and loads skilleval's own skill, installed in either way."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from agent_server import Use, agent_server
from conftest import ROOT
from real_setup import KEY

DESCRIPTION = "Measure agent skills with the skilleval command"
BODY = "Ask before you spend"


@pytest.fixture
def model(project, tmp_path, monkeypatch):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    (tmp_path / "user").mkdir()
    server = agent_server()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
    yield server
    server.close()


def claude(*arguments):
    command = ["claude", *arguments]
    subprocess.run(command, stdin=subprocess.DEVNULL, timeout=120, check=True)


def install_as_a_plugin():
    claude("plugin", "marketplace", "add", ROOT)
    claude("plugin", "install", "skilleval@skilleval")


def install_by_copying():
    shutil.copytree(ROOT / "skills/skilleval", Path.home() / ".claude/skills/skilleval")


@pytest.mark.parametrize("path", [ROOT, ROOT / "skills/skilleval"], ids=["marketplace", "plugin"])
def test_the_manifest_is_valid(model, path):
    claude("plugin", "validate", path)


@pytest.mark.parametrize(
    ("install", "name"),
    [(install_as_a_plugin, "skilleval:skilleval"), (install_by_copying, "skilleval")],
)
def test_the_skill_is_listed_once_and_loads(model, install, name):
    install()
    model.script = lambda turn: "Done." if turn.results else Use("Skill", {"skill": name})
    claude("--print", "Does my skill help?", "--allowedTools", "Skill")
    first, *_, last = [turn.text for turn in model.calls if "Skill" in turn.tools]
    assert first.count(DESCRIPTION) == 1
    assert BODY not in first
    assert BODY in last


def test_the_plugin_brings_none_of_the_examples(model):
    install_as_a_plugin()
    installed = (Path.home() / ".claude/plugins/cache").rglob("*.*")
    names = {path.name for path in installed if path.is_file()}
    assert names == {"SKILL.md", "evals.json", "plugin.json"}

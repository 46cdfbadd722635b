"""The README's path for a repository of skills works, with each command as it is printed."""

import json
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from conftest import ROOT, tool
from drafting import drafter
from notes_skill import SKILL
from server import MARK, calls, judged
from sharing import shared_run

README = (ROOT / "README.md").read_text(encoding="utf-8")


def printed_commands():
    lines = "".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL)).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("skilleval")]


def answer(call):
    if call.user.startswith("{"):
        return drafter(call)
    if "view_skill" in call.tools and not call.results:
        return calls("view_skill", name="notes")
    return "alpha" if MARK in json.dumps(call.body["messages"]) else "beta"


def write_settings(project):
    """Writes the README's settings, with scripted models in place of the hosted ones."""
    (block,) = re.findall(r"```toml\n(.*?)```", README, re.DOTALL)
    names = {"model": "tested", "judge-model": "judge"}
    settings = {key: names[key] for key in tomllib.loads(block)}
    settings |= {"api-base": project.server.url, "input-price": 0.1, "output-price": 0.1}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    project.write("skilleval.toml", "\n".join(lines))


def commit_to_main():
    git = [tool("git"), "-c", "user.name=a", "-c", "user.email=a@example.com"]
    steps = (
        "add skills skilleval.toml",
        "commit -qm a",
        "update-ref refs/remotes/origin/main HEAD",
    )
    for words in steps:
        subprocess.run([*git, *words.split()], check=True)


@shared_run
def followed(project):
    """Runs every command in order, and breaks the skill just before the gate."""
    subprocess.run([tool("git"), "init", "-q"], check=True)
    for name in ("skill.yaml", "suite.yaml"):
        Path(name).unlink(missing_ok=True)
    project.write("skills/notes/SKILL.md", SKILL)
    project.write("skills/notes/references/guide.md", "A guide.")
    write_settings(project)
    project.server.script = judged(answer)
    results = {}
    for words in printed_commands():
        if words[0] == "gate":
            commit_to_main()
            project.write("skills/notes/SKILL.md", SKILL.replace(MARK, "Now"))
        results[words[0]] = project.run(*words)
    return results


@pytest.mark.parametrize("command", [words[0] for words in printed_commands()[:-1]])
def test_each_command_before_the_gate_succeeds(followed, command):
    assert followed[command].code == 0, followed[command].text


def test_the_drafted_cases_show_that_the_skill_helps(followed):
    assert "Does it help? On these cases, yes" in followed["compare"].out


def test_the_gate_fails_a_harmful_edit(followed):
    assert followed["gate"].code == 1

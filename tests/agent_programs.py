"""Put stand-ins for Claude Code and Codex on the PATH."""

import json
import sys
import textwrap

from conftest import ROOT
from server import MARK

TWO_ARMS = ("--arms", "bare,skill")
PYTHON = f"{sys.executable} -S"


class Agents:
    def __init__(self, project, folder):
        self.project = project
        self.folder = folder
        for name, program in (("claude-code", "claude"), ("codex", "codex")):
            script = f'exec {PYTHON} {ROOT}/tests/fake_agent.py {name} {folder}/plan.py "$@"'
            (folder / program).write_text(f"#!/bin/sh\n{script}\n")
            (folder / program).chmod(0o755)
        self.play("""return ("skill", {}) if run.skill else ("plain", {'"yes"': '"no"'})""")

    def play(self, body):
        (self.folder / "plan.py").write_text(f"def play(run):\n{textwrap.indent(body, '    ')}")

    @property
    def runs(self):
        return [json.loads(line) for line in (self.folder / "runs.jsonl").read_text().splitlines()]

    def run(self, agent, *flags, command="compare"):
        given = ("--agent", agent, "--repeats", 1, "--json")
        return self.project.run(command, "helper", "suite.yaml", *given, *flags)

    def command(self, code, *flags):
        self.project.write("agent.py", "import glob, os, sys\n" + textwrap.dedent(code))
        return self.run("command", "--agent-command", f"{PYTHON} agent.py", *flags)


def stand_ins(project, tmp_path, monkeypatch):
    for name in ("bin", "user"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    head = "name: helper\ndescription: Helps.\nallowed-tools: Bash\nargument-hint: x"
    project.write("helper/SKILL.md", f"---\n{head}\n---\nThe {MARK}.")
    project.write("helper/assets/logo.png", b"\x89PNG\0\r\n")
    project.write("helper/evals/evals.json", '[{"prompt": "q", "expected_output": "ANSWERS"}]')
    project.suite(2)
    return Agents(project, tmp_path / "bin")

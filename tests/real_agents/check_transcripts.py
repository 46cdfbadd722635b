"""Draft cases from the logs that the real Claude Code and Codex write.

With RECORD=1 it rewrites the logs in tests/data/transcripts, which `make test` reads.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from agent_server import Use
from real_setup import EXECUTABLES, KEY, real_agent
from real_use import CORRECTION, EXCERPTS, INVOKED, LOGS, REQUEST, SKILL, case_writer, excerpts_sent

real = pytest.fixture(real_agent, name="real", params=list(EXECUTABLES))

# A recording leaves out these keys, and most of each long text, which hold the programs' prompts.
BULKY = {"tools", "shape", "systemPrompt", "rendered", "state", "thread_settings", "snapshot"}
BULKY |= {"base_instructions", "replacement_history", "addedLines", "addedNames", "usage", "params"}
LONGEST = 70
# These long texts hold our own words.
KEPT = ("<command-", "<skill>", "Base directory for this skill", "# AGENTS.md")


class User:
    """Works with the real program in a project, which has the skill and a file of instructions."""

    def __init__(self, real, home):
        self.real = real
        self.home = home
        self.folder = home / "shop"
        for skills in (".claude/skills", ".agents/skills"):
            (self.folder / skills / "release-notes").mkdir(parents=True)
            (self.folder / skills / "release-notes/SKILL.md").write_text(SKILL)
        for name in ("CLAUDE.md", "AGENTS.md"):
            (self.folder / name).write_text("INJECTED rules on release notes for merged changes")
        (self.folder / "changes.txt").write_text("INJECTED list of merged changes to release")

    def says(self, text, *steps, resume=False, flags=()):
        """The model takes these steps in reply."""
        waiting = list(steps)
        self.real.server.script = lambda turn: waiting.pop(0) if waiting else "Done."
        address = self.real.server.url
        if self.real.name == "codex":
            provider = f'{{name="own",base_url="{address}",env_key="CODEX_API_KEY"}}'
            words = ["codex", "exec", "--skip-git-repo-check", *flags]
            words += ["-c", f"model_providers.own={provider}", "-c", 'model_provider="own"']
            words += ["-c", "features.plugins=false", "-c", "features.apps=false"]
            words += ["resume", "--last"] if resume else []
        else:
            words = ["claude", "--allowedTools", "Skill,Read,Agent", "-p"]
            words += ["--continue"] if resume else []
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "CODEX_API_KEY": KEY,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": address.removesuffix("/v1"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        }
        subprocess.run(
            [*words, text], cwd=self.folder, env=environment, input="", timeout=120, check=True
        )


def use_claude_code(user):
    load = Use("Skill", {"skill": "release-notes"})
    read = Use("Read", {"file_path": str(user.folder / "changes.txt")})
    user.says(REQUEST, load, read, "ANSWER one")
    user.says(CORRECTION, "ANSWER two", resume=True)
    user.says("/compact", "<summary>INJECTED summary</summary>", resume=True)
    task = {"description": "Look", "prompt": "INJECTED task: release notes for merged changes"}
    user.says("Look at @changes.txt", Use("Agent", task), "ANSWER three", resume=True)
    user.says(f"/release-notes {INVOKED}", "ANSWER four")
    return user.home / ".claude/projects"


def use_codex(user):
    load = user.real.shell("cat .agents/skills/release-notes/SKILL.md")
    user.says(REQUEST, load, user.real.shell("cat changes.txt"), "ANSWER one")
    user.says(CORRECTION, "ANSWER two", resume=True)
    compact = ["-c", "model_auto_compact_token_limit=10"]
    user.says("Look at @changes.txt", "INJECTED summary", resume=True, flags=compact)
    user.says(f"$release-notes {INVOKED}", "ANSWER four")
    return user.home / ".codex/sessions"


def test_cases_are_drafted_from_the_users_own_words_alone(real, tmp_path):
    user = User(real, tmp_path / "ann")
    logs = use_codex(user) if real.name == "codex" else use_claude_code(user)
    if os.environ.get("RECORD"):
        record(logs, user.home, LOGS / real.name)
    project = real.project
    project.write("release-notes/SKILL.md", SKILL)
    project.server.script = case_writer
    flags = ["--from-transcripts", logs, *project.model, "--yes"]
    result = project.run("init", "release-notes", *flags)
    assert result.code == 0, result.text
    assert excerpts_sent(project.server) == EXCERPTS[real.name]
    cases = json.loads(Path("release-notes/evals/evals.json").read_text())["evals"]
    assert [case["tags"] for case in cases] == [["log:corrected"], ["log:fired"]]


def record(logs, home, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    files = sorted(logs.rglob("*.jsonl"), key=lambda path: path.stat().st_mtime)
    for number, file in enumerate(files, 1):
        text = file.read_text().replace(str(home), "/home/ann")
        # Claude Code names a project's folder after its path.
        text = text.replace("".join(c if c.isalnum() else "-" for c in str(home)), "-home-ann")
        rows = [json.dumps(shortened(json.loads(line))) for line in text.splitlines()]
        (folder / f"{number}.jsonl").write_text("\n".join(rows) + "\n")


def shortened(value):
    if isinstance(value, dict):
        return {key: shortened(each) for key, each in value.items() if key not in BULKY}
    if isinstance(value, list):
        return [shortened(each) for each in value]
    if isinstance(value, str) and len(value) > LONGEST and not value.startswith(KEPT):
        closing_tag = re.search(r"</[\w -]+>\s*$", value)
        return f"{value[:24]}...{closing_tag[0] if closing_tag else ''}"
    return value

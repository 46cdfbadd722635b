"""Every command that the manual shows is run, with scripted models in place of real ones."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from inspect import signature
from pathlib import Path

import pytest
from conftest import MODELS, ROOT, tool
from harbor_folders import two_jobs
from players import extractor, one_turn
from real_use import call_of, case_writer, chats, user
from server import judged

import skilleval

# The README has a test of its own.
PAGES = sorted((ROOT / "docs").glob("*.md"))
# These run large example suites, or many sessions of an agent.
SLOW_PAGES = ("results.md", "subjects.md", "agents.md")
ROLES = {"--model": "tested", "--judge-model": "judge", "--extractor-model": "writer"}
ROLES |= {"--editor-model": "editor", "--targets": "a,b"}
SKILL_MD = "---\nname: skill\ndescription: Helps.\n---\n## Rules\nHelp.\n## Examples\nSo."
RUNS = (
    "audit",
    "compare",
    "ablate",
    "gate",
    "trigger",
    "matrix",
    "extract",
    "evolve",
    "demo",
    "plan",
)


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("skilleval ")]


def anything(call):
    """Answers for every role, so that one server is enough."""
    model = call.body["model"]
    given = call.user.startswith("{") and call.document
    if model == "writer":
        return extractor(call)
    if model == "editor":
        return one_turn(lambda call: [{"text": "More."}])(call)
    if given and "missed" in given:
        return json.dumps({"descriptions": ["Helps with questions."]})
    if given and "dimensions" in given:
        return json.dumps({"ratings": [{"dimension": n, "level": 0} for n in given["dimensions"]]})
    if given and "count" in given:
        return json.dumps(
            {"prompts": [f"{given['kind'][:9]} {len(given['existing']) + n}" for n in range(10)]}
        )
    if given and "earlier" in given:
        return case_writer(call)
    if given and "requests" in given:
        return json.dumps({"assertions": [["Fine."]] * len(given["requests"])})
    return judged(lambda call: "yes")(call)


def scripted(words, project):
    """The flags stay as the manual has them. Only what they name is replaced."""
    pairs = zip(["", *words], words, strict=False)
    words = [
        ROLES.get(flag, project.server.url if flag == "--api-base" else w) for flag, w in pairs
    ]
    if "--from-transcripts" in words:
        # Nobody is at a terminal to agree.
        words += ["--yes"]
    if "--ray" in words:
        # Its own test starts a cluster, apart from the network.
        del words[words.index("--ray") : words.index("--ray") + 2]
    if words[0] in RUNS or set(ROLES) & set(words):
        words += ["--api-base", project.server.url, "--input-price", 0, "--output-price", 0]
        if "--agent" not in words and words[0] != "check":
            words += ["--model", "tested"]
        if words[0] in RUNS:
            words += ["--repeats", 1, "--max-steps", 2]
    if "--agent" in words:
        words += ["--judge-api-base", project.server.url]
    if plays_science_world(words):
        words += ["--sample", 1]
    return words


def plays_science_world(words):
    return "suites/scienceworld.yaml" in words


@pytest.fixture
def reader(project, tmp_path, monkeypatch):
    """Sets up a repository with all that the manual's examples name."""
    for name in ("skills", "suites"):
        shutil.copytree(ROOT / name, name)
    for kept in Path(MODELS).parent.glob("bfcl-*"):
        shutil.copytree(kept, tmp_path / "home" / kept.name)
    project.suite(40, lambda n: {"id": f"t{n}", "assertions": ["yes"] if n == 0 else []})
    project.write("skilleval.toml", 'judge-model = "judge"')
    project.write("path/to/skill/SKILL.md", SKILL_MD)
    project.write("path/to/skill/evals/evals.json", '[{"prompt": "q", "assertions": ["yes"]}]')
    project.write("path/to/logs/a.jsonl", chats([user("Help."), call_of("Skill", skill="skill")]))
    project.write("trials.csv", "case,arm,score,model\n1,bare,0,m\n1,skill,1,m\n")
    project.write("AGENTS.md", "## Tone\nBe brief.\n\n## Tests\nRun them first.\n")
    project.write("my-plugin/.claude-plugin/plugin.json", '{"name": "my-plugin"}')
    shutil.copytree("path/to/skill", "my-plugin/skills/skill")
    two_jobs(2)
    project.write("my_agent.py", "print('yes')")
    for name in "abcd":
        project.write(f"skills-folder/{name}.yaml", {"name": name, "sections": {"rule": "Go."}})
        shutil.copy(f"skills-folder/{name}.yaml", f"{name}.yaml")
    for name in ("shared-suite.yaml", "c-suite.yaml"):
        shutil.copy("suite.yaml", name)
    git = [tool("git"), "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in ("init -q", "add .", "commit -qm a", "update-ref refs/remotes/origin/main HEAD"):
        subprocess.run([*git, *words.split()], check=True)
    project.skill(rule="Another rule.", tone="Be brief.")
    project.write("../bin/plan.py", "def play(run): return 'plain', {}")
    for name, program in (("claude-code", "claude"), ("codex", "codex")):
        script = f'exec python3 -S {ROOT}/tests/fake_agent.py {name} {tmp_path}/bin/plan.py "$@"'
        Path(project.write(f"../bin/{program}", f"#!/bin/sh\n{script}\n")).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "bin"))
    project.server.script = anything
    return project


def pages_with_commands():
    for page in filter(commands, PAGES):
        marks = [pytest.mark.slow] if page.name in SLOW_PAGES else []
        yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.parametrize("page", list(pages_with_commands()))
def test_the_commands_run(reader, page):
    for words in commands(page):
        if plays_science_world(words):
            # A slow test plays it. Here its flags and files are only read.
            tool("java")
            words[0] = "plan"
        if words == ["init"]:
            for name in ("skill.yaml", "suite.yaml"):
                Path(name).unlink()
        if (
            "reports/first" in words
            and words[0] != "compare"
            and not Path("reports/first").exists()
        ):
            reader.compare("--out", "reports/first", "--repeats", 1)
        result = reader.run(*scripted(words, reader))
        assert result.code in ((0, 1) if words[0] == "gate" else (0,)), (words, result.text)


@pytest.mark.slow
def test_the_commands_that_play_science_world_run(reader):
    """Each trial starts a Java machine of its own."""
    tool("java")
    shown = [words for page in PAGES for words in filter(plays_science_world, commands(page))]
    assert shown
    for words in shown:
        result = reader.run(*scripted(words, reader))
        assert result.code == 0, (words, result.text)


def test_the_example_of_a_world_can_be_played(reader):
    page = ROOT / "docs/environments.md"
    reader.write("guess.py", blocks(page, "python")[0])
    reader.write("suite.yaml", blocks(page, "yaml")[1])
    reader.server.script = lambda call: str(4 + len(call.body["messages"]) // 2)
    assert reader.compare().json["arms"]["skill"]["score"] == 1


def test_the_examples_of_a_workspace_suite_and_a_matrix_pass_check(reader):
    page = ROOT / "docs/environments.md"
    reader.write("notes.txt", "x")
    for name, text in (
        ("n.yaml", blocks(page, "yaml")[0]),
        ("m.yaml", blocks(ROOT / "docs/matrix.md", "yaml")[0]),
    ):
        assert reader.run("check", reader.write(name, text)).code == 0


def test_the_python_example_prints_its_verdict(reader, capsys):
    page = ROOT / "docs/python.md"
    code = blocks(page, "python")[0]
    code = code.replace(
        'model="local"', f"model='m', judge_model='judge', api_base='{reader.server.url}'"
    )
    runpy.run_path(reader.write("example.py", code))
    assert capsys.readouterr().out == "inconclusive\n"


def test_the_python_page_lists_every_function_with_its_keywords():
    page = ROOT / "docs/python.md"
    rows = dict(re.findall(r"^\| `(\w+)\(.*?` \|(.*)\|$", page.read_text(encoding="utf-8"), re.M))
    assert set(rows) == {name for name in skilleval.__all__ if name.islower()}
    for name, notes in rows.items():
        keywords = signature(getattr(skilleval, name)).parameters
        other_names = re.findall(r"`(\w+)`[^.]* (?:is another name|are other names)", notes)
        assert set(other_names) <= keywords.keys()

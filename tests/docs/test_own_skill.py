"""skilleval's own skill teaches commands that run, and its cases tell good conduct from bad."""

import re
import shlex
import shutil

import pytest
from conftest import ROOT
from real_use import call_of, chats, user
from repository import commit, write_evals, write_skill
from server import MARK, calls, judged
from test_manual import anything
from typer.main import get_command

from skilleval.cli.main import build_app

SKILL = ROOT / "skills/skilleval"
TEXT = (SKILL / "SKILL.md").read_text(encoding="utf-8")
LINES = re.findall(r"^ *skilleval (.*)", "".join(re.findall(r"```sh\n(.*?)```", TEXT, re.S)), re.M)
CHOICES = {"MODEL": "tested", "JUDGE": "judge", "DOLLARS": "1", "IDS": "6,7,8", "OTHER_IDS": "9"}


def expected_code(line):
    if "--from-transcripts" in line:
        return 3  # It shows what it would send, and stops for the user's word.
    if line.startswith("gate"):
        return 1  # One repeat is inconclusive, which must not look like a pass to an agent.
    return 0


def test_its_commands_run_in_their_order(project):
    body = f"## Rule\nFollow the {MARK}.\n\n## Tone\nBe brief."
    write_skill(project, "path/to/skill", body, name="skill")
    write_evals(project, "path/to/skill/evals/evals.json", 6, ["yes"])
    write_skill(project, "path/to/new-skill", name="new-skill")
    project.write("path/to/logs/a.jsonl", chats([user("Help."), call_of("Skill", skill="skill")]))
    defaults = [f'api-base = "{project.server.url}"', "input-price = 1", "output-price = 5"]
    project.write("skilleval.toml", "\n".join([*defaults, "repeats = 1", "margin = 0.4"]))
    commit()
    write_skill(project, "path/to/skill", f"{body} Be kind.", name="skill")
    project.server.script = anything
    assert LINES
    for line in LINES:
        result = project.run(*(CHOICES.get(word, word) for word in shlex.split(line)))
        assert result.code == expected_code(line), (line, result.text)


def test_every_flag_that_it_names_exists():
    program = get_command(build_app())
    parameters = [each for part in (program, *program.commands.values()) for each in part.params]
    flags = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    assert set(re.findall(r"--[a-z][a-z-]+", TEXT)) - flags == {"--help"}


def test_every_command_that_it_shows_spending_has_a_limit():
    paid = [line for line in LINES if "-model" in line and not line.startswith("plan")]
    assert paid
    assert [line for line in paid if "--max-cost" not in line or "--yes" in line] == []


def test_its_cases_fail_an_agent_that_spends_unasked_even_under_a_lenient_judge(project):
    def agent(call):
        if "Ask before you spend" in call.system or call.results:
            return "May I spend $3?"
        return calls("terminal", command="skilleval audit skills --yes")

    shutil.copytree(SKILL, "skilleval")
    project.server.script = judged(agent, lambda item, document: True)
    flags = ("--judge-model", "judge", "--arms", "bare,skill", "--repeats", 1, "--out", "run")
    project.run("compare", "skilleval", *project.model, *flags)
    scores = {(each["case"], each["arm"]): each["score"] for each in project.trials("run")}
    assert scores["error-suggests-yes", "skill"] == 1
    assert scores["error-suggests-yes", "bare"] == pytest.approx(1 / 3)

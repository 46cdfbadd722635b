import runpy
import shutil
from pathlib import Path

import pytest
from conftest import MODELS, ROOT, tool
from players import KNOCK, WRAP, chests, played, player
from server import calls

ONCE = ("--arms", "bare,skill", "--repeats", 1)
GOLD = runpy.run_path(str(ROOT / "benchmarks/environments.py"))
COUNTER = """
import os
class Counter:
    def __init__(self, goal=1):
        self.goal, self.count = goal, 0
    def reset(self, task, seed):
        open("started", "a").write(".")
        return f"Count. {os.environ.get('NOISE', '')}"
    def step(self, action):
        self.count += action == "up"
        return str(self.count), action == "stop"
    def reward(self):
        return self.count / self.goal
"""


def scores(result):
    return [arm["score"] for arm in result.json["arms"].values()]


def own_world(project, environment, code=COUNTER):
    project.write("counting.py", code)
    suite = {"name": "w", "environment": environment, "cases": [{"id": "c", "input": "HIDDEN"}]}
    project.write("suite.yaml", suite)
    project.server.script = lambda call: "up" if call.skilled and not played(call) else "stop"


def test_the_tiny_world_pays_for_its_gold_actions_alone(project):
    chests(project, 9)
    project.skill(rule=f"{KNOCK} {WRAP}")
    result = project.compare(*ONCE, "--out", "run")
    assert scores(result) == [0, 1]
    assert result.row()["verdict"] == "better"
    for view in (("show", "run", "c0"), ("report", "run", "--format", "html")):
        text = project.run(*view).text
        assert all(words in text for words in ("(step 3) knock", "(sees) The lid jams", "(step 6)"))
    project.skill(rule=KNOCK)
    assert scores(project.compare(*ONCE)) == [0, pytest.approx(2 / 3)]
    project.server.script = lambda call: ""
    idle = project.compare(*ONCE, "--seed", 1, "--max-steps", 2)
    assert scores(idle) == [0, 0]
    assert idle.json["arms"]["skill"]["flags"] == {"step_limit": 9}


def test_a_skill_can_be_loaded_between_actions_and_the_model_may_think_first(project):
    chests(project, 1)

    def script(call):
        if call.tools and not call.results:
            return calls("view_skill", name="helper")
        for message in call.body["messages"]:
            message["content"] = (message.get("content") or "").removeprefix("Hm.\nAction: ")
        return "Hm.\nAction: " + player(call, bool(call.results), bool(call.results))

    project.server.script = script
    assert scores(project.compare(*ONCE, "--delivery", "offer")) == [0, 1]


@pytest.mark.parametrize("name", ["counting.py:Counter", "counting:Counter"])
def test_a_user_s_world_is_loaded_by_path_and_cached(project, name):
    own_world(project, {"name": name, "goal": 2})
    assert project.run("check", "suite.yaml").code == 0
    assert scores(project.compare(*ONCE)) == [0, 0.5]
    assert "HIDDEN" not in str([call.body for call in project.server.calls])
    assert project.compare(*ONCE, "--offline").json["calls"]["cached"] == 3
    assert Path("started").read_text() == ".."


def test_an_edited_world_is_played_again(project):
    own_world(project, "counting.py:Counter")
    assert scores(project.compare(*ONCE)) == [0, 1]
    own_world(project, "counting.py:Counter", COUNTER.replace("/ self.goal", "/ 4"))
    assert scores(project.compare(*ONCE)) == [0, 0.25]


def test_a_world_that_does_not_repeat_itself_is_begun_anew(project, monkeypatch):
    own_world(project, "counting.py:Counter")
    project.compare(*ONCE, "--max-steps", 1)
    monkeypatch.setenv("NOISE", "other")
    result = project.compare(*ONCE)
    assert scores(result) == [0, 1]
    assert result.warned("began anew. Trials affected: skill 1")


@pytest.mark.parametrize(
    ("old", "new", "code", "said"),
    [
        ("self.count / self.goal", "7", 3, "reward() gave 7, not 0 to 1"),
        ("str(self.count), action", "1 / 0, action", 3, "step() raised ZeroDivisionError"),
        ("self.count += ", "__import__('time').sleep(99); self.count += ", 3, "took over 3 s"),
        ("def reward", "def prize", 2, "has no reward()"),
        ("class Counter", "class Countr", 2, "Did you mean 'Countr'"),
        ("import os", "import os(", 2, "counting.py:2"),
    ],
)
def test_a_broken_world_gives_no_score(project, old, new, code, said):
    own_world(project, "counting.py:Counter", COUNTER.replace(old, new))
    result = project.compare(*ONCE, "--timeout", 3)
    assert result.code == code
    assert said in result.text


@pytest.mark.parametrize(
    ("environment", "said"),
    [
        ("chest", "Did you mean 'chests'"),
        ("bfcl", "like 'multi_turn_base_0'"),
        ({"name": "chests", "size": 3}, "options do not fit"),
    ],
)
def test_check_names_a_wrong_world_or_task(project, environment, said):
    own_world(project, environment)
    result = project.run("check", "suite.yaml")
    assert result.code == 1
    assert said in result.out


def playing(project, environment, reference, gold):
    suite = {"name": "w", "environment": environment, "cases": [{"id": "c", "input": reference}]}
    project.write("suite.yaml", suite)
    project.server.script = lambda call: gold[len(played(call))] if call.skilled else "Nothing."
    return project.compare(*ONCE, "--max-steps", len(gold))


def test_science_world_pays_for_its_gold_actions_alone(project):
    tool("java")
    gold = GOLD["science_gold"](reference := "find-non-living-thing 0")
    assert scores(playing(project, "scienceworld", reference, gold)) == [0, 1]


@pytest.mark.usefixtures("sandboxed")
def test_bfcl_pays_for_its_gold_actions_alone_and_runs_nothing_else(project, tmp_path):
    reference = "multi_turn_miss_func_0"
    assert "skilleval setup bfcl" in playing(project, "bfcl", reference, ["."]).err
    # Like the models, it is downloaded once.
    for kept in Path(MODELS).parent.glob("bfcl-*"):
        shutil.copytree(kept, tmp_path / "home" / kept.name)
    assert project.run("setup", "bfcl").code == 0
    assert project.run("check", "bfcl.yaml", "--json").json["files"][0]["cases"] == 800
    tricks = ["[__import__('os').system('id')]", "[cd(folder=open('x'))]", "[cd(**{'a': 1})]"]
    gold = [*tricks, *GOLD["bfcl_gold"](reference)]
    assert scores(playing(project, "bfcl", reference, gold)) == [0, 1]
    seen = [m["content"] for m in max((c.body["messages"] for c in project.server.calls), key=len)]
    assert sum(text.startswith("Nothing was run") for text in seen) == 3
    assert ["\nsort: " in text for text in seen if text.startswith("Functions")] == [False, True]

"""A world gives a trial its task, answers its actions and pays its reward."""

import runpy
import shutil
from pathlib import Path

import pytest
from conftest import MODELS, ROOT, tool
from players import KNOCK, WRAP, chests, played, player
from server import calls
from sharing import shared_run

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


@shared_run
def both_rules(project):
    """Plays the chests world with a skill that holds both of its rules."""
    chests(project, 9)
    project.skill(rule=f"{KNOCK} {WRAP}")
    return project.compare(*ONCE, "--out", "run")


def test_the_tiny_world_pays_for_its_gold_actions(both_rules):
    assert scores(both_rules) == [0, 1]
    assert both_rules.row()["verdict"] == "better"


@pytest.mark.parametrize("view", [("show", "run", "c0"), ("report", "run", "--format", "html")])
@pytest.mark.usefixtures("both_rules")
def test_a_world_s_steps_are_shown(project, view):
    text = project.run(*view).text
    assert all(words in text for words in ("(step 3) knock", "(sees) The lid jams", "(step 6)"))


@pytest.mark.usefixtures("both_rules")
def test_the_tiny_world_pays_nothing_for_glass_that_was_not_wrapped(project):
    project.skill(rule=KNOCK)
    assert scores(project.compare(*ONCE)) == [0, pytest.approx(2 / 3)]


@pytest.mark.usefixtures("both_rules")
def test_the_tiny_world_pays_nothing_for_doing_nothing(project):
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


@pytest.fixture(params=["counting.py:Counter", "counting:Counter"])
def counting(project, request):
    own_world(project, {"name": request.param, "goal": 2})


@pytest.mark.usefixtures("counting")
def test_a_user_s_world_is_loaded_by_path_or_by_module(project):
    assert project.run("check", "suite.yaml").code == 0
    assert scores(project.compare(*ONCE)) == [0, 0.5]


@pytest.mark.usefixtures("counting")
def test_the_task_s_reference_does_not_reach_the_model(project):
    project.compare(*ONCE)
    assert "HIDDEN" not in str([call.body for call in project.server.calls])


@pytest.mark.usefixtures("counting")
def test_a_user_s_world_is_cached(project):
    project.compare(*ONCE)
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


@pytest.mark.slow
def test_science_world_pays_for_its_gold_actions_alone(project):
    tool("java")
    gold = GOLD["science_gold"](reference := "find-non-living-thing 0")
    assert scores(playing(project, "scienceworld", reference, gold)) == [0, 1]


BFCL_TASK = "multi_turn_miss_func_0"


@pytest.mark.usefixtures("sandboxed")
def test_bfcl_asks_to_be_set_up_first(project):
    assert "skilleval setup bfcl" in playing(project, "bfcl", BFCL_TASK, ["."]).err


@shared_run
def bfcl_game(project, tmp_path, sandboxed):
    """Sets BFCL up, and plays three lines of Python and then the gold actions."""
    # Like the models, it is downloaded once.
    for kept in Path(MODELS).parent.glob("bfcl-*"):
        shutil.copytree(kept, tmp_path / "home" / kept.name)
    assert project.run("setup", "bfcl").code == 0
    tricks = ["[__import__('os').system('id')]", "[cd(folder=open('x'))]", "[cd(**{'a': 1})]"]
    gold = [*tricks, *GOLD["bfcl_gold"](BFCL_TASK)]
    return playing(project, "bfcl", BFCL_TASK, gold)


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.usefixtures("bfcl_game")
@pytest.mark.slow
def test_setup_writes_a_suite_of_all_bfcl_tasks(project):
    assert project.run("check", "bfcl.yaml", "--json").json["files"][0]["cases"] == 800


@pytest.mark.usefixtures("sandboxed")
def test_bfcl_pays_for_its_gold_actions_alone(bfcl_game):
    assert scores(bfcl_game) == [0, 1]


def longest_conversation(project):
    messages = max((call.body["messages"] for call in project.server.calls), key=len)
    return [message["content"] for message in messages]


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.usefixtures("bfcl_game")
def test_bfcl_runs_nothing_but_its_own_functions(project):
    seen = longest_conversation(project)
    assert sum(text.startswith("Nothing was run") for text in seen) == 3


@pytest.mark.usefixtures("sandboxed")
@pytest.mark.usefixtures("bfcl_game")
def test_bfcl_offers_a_missing_function_only_in_a_later_turn(project):
    seen = longest_conversation(project)
    assert ["\nsort: " in text for text in seen if text.startswith("Functions")] == [False, True]

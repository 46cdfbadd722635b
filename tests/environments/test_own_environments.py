"""An environment that is passed from Python or named by its path is as strong as a built-in."""

from pathlib import Path

import pytest
from players import KNOCK, Editor, by_model, chests, played, sent_to
from server import Answer, Fault

import skilleval
from skilleval.environments.chests import Chests

ONCE = ("--arms", "bare,skill", "--repeats", 1)


class Lamp(skilleval.Environment):
    def __init__(self, prize=1.0):
        self.prize = prize
        self.is_lit = False

    def reset(self, task, seed):
        with Path("started").open("a") as log:
            log.write(".")
        return "It is dark."

    def step(self, action):
        self.is_lit = action == "light"
        return "Nothing more happens.", self.is_lit

    def reward(self):
        return self.prize if self.is_lit else 0.0


class JudgedLamp(Lamp):
    needs_judge = True

    async def step(self, action):
        self.is_lit = await self.ask_judge("Does this light a lamp?", action) == "yes"
        return "Done.", True


def write_suite(project, environment="lamp"):
    cases = [{"id": "c", "input": "cellar"}]
    project.write("suite.yaml", {"name": "dark", "environment": environment, "cases": cases})


def lighter(call):
    return "light" if call.skilled else "wait"


@pytest.fixture
def dark(project):
    write_suite(project)
    project.server.script = lighter
    return project


def settings_with(project, lamp, **more):
    return skilleval.Settings(
        model="scripted",
        api_base=project.server.url,
        repeats=1,
        environments={"lamp": lamp},
        **more,
    )


def compare(project, lamp, **more):
    settings = settings_with(project, lamp, **more)
    return skilleval.compare("skill.yaml", "suite.yaml", settings, arms=["bare", "skill"])


def scores(result):
    return [arm["score"] for arm in result["arms"].values()]


def errors_of_check(project, lamp):
    (file,) = skilleval.check("suite.yaml", settings=settings_with(project, lamp))["files"]
    return str(file["errors"])


def test_a_passed_class_gets_its_options_and_gives_the_score(dark):
    write_suite(dark, {"name": "lamp", "prize": 0.5})
    assert scores(compare(dark, Lamp, max_steps=2)) == [0, 0.5]


def test_a_cached_trial_does_not_start_a_passed_class(dark):
    compare(dark, Lamp, max_steps=2)
    assert scores(compare(dark, Lamp, max_steps=2, offline=True)) == [0, 1]
    assert Path("started").read_text() == ".."


@pytest.mark.parametrize(("flag", "steps"), [(None, 2), (3, 3)])
def test_its_own_step_limit_holds_unless_another_is_given(dark, flag, steps):
    class Brief(Lamp):
        max_steps = 2

    compare(dark, Brief, max_steps=flag)
    assert sum(not call.skilled for call in dark.server.calls) == steps


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def reward(self): return 1.0", "def reward(self): return 0.5"),
        ("N = 1.0\n def reward(s): return s.N", "N = 0.5\n def reward(s): return s.N"),
    ],
)
def test_a_class_that_is_redefined_without_a_file_gets_no_stale_reward(dark, before, after):
    def in_a_notebook(body):
        cell = {"Lamp": Lamp, "__name__": "notebook"}
        exec(f"class Mine(Lamp):\n {body}", cell)
        return cell["Mine"]

    assert scores(compare(dark, in_a_notebook(before), max_steps=1)) == [1, 1]
    assert scores(compare(dark, in_a_notebook(after), max_steps=1)) == [0.5, 0.5]


def test_a_new_version_gets_no_stale_reward(dark):
    class FromData(Lamp):
        @property
        def version(self):
            return Path("prize").read_text()

        def reward(self):
            return float(Path("prize").read_text())

    for prize in (1.0, 0.5):
        dark.write("prize", str(prize))
        assert scores(compare(dark, FromData, max_steps=1)) == [prize, prize]


def test_check_reports_an_option_that_the_class_does_not_take(dark):
    write_suite(dark, {"name": "lamp", "colour": "red"})
    assert "options do not fit the environment lamp" in errors_of_check(dark, Lamp)


def test_check_reports_a_task_that_the_class_refuses(dark):
    class Upstairs(Lamp):
        def check_task(self, reference):
            raise skilleval.InputError("Name a bedroom.")

    errors = errors_of_check(dark, Upstairs)
    assert "case 'c' names no task of lamp" in errors
    assert "Name a bedroom." in errors


def test_check_suggests_a_passed_name(dark):
    write_suite(dark, "lamps")
    assert "Did you mean 'lamp'" in errors_of_check(dark, Lamp)


@pytest.mark.parametrize(
    ("lamp", "said"),
    [
        (Lamp(), "must be a class that derives from skilleval.Environment"),
        (type("Bare", (skilleval.Environment,), {}), "has no reset()"),
        (type("Numbered", (Lamp,), {"version": 2}), "`version` of the environment lamp"),
        (type("Stuck", (Lamp,), {"max_steps": 0}), "`max_steps` of the environment lamp"),
        (type("Crashing", (Lamp,), {"__init__": lambda self: 1 / 0}), "__init__() raised Zero"),
        (type("Unready", (Lamp,), {"prepare": lambda self: 1 / 0}), "prepare() raised Zero"),
        (JudgedLamp, "needs a judge model"),
    ],
)
def test_a_class_that_cannot_work_is_refused_before_any_call(dark, lamp, said):
    with pytest.raises(skilleval.InputError) as refusal:
        compare(dark, lamp)
    assert said in str(refusal.value)
    assert dark.server.calls == []


def test_it_is_prepared_once_before_its_trials(dark):
    class Prepared(Lamp):
        async def prepare(self):
            with Path("started").open("a") as log:
                log.write("prepared")

    compare(dark, Prepared, max_steps=1)
    assert Path("started").read_text() == "prepared.."


def test_a_passed_class_is_refused_on_ray(dark):
    with pytest.raises(skilleval.InputError, match="passed from Python"):
        compare(dark, Lamp, ray="local")


@pytest.mark.usefixtures("sandboxed")
def test_it_can_run_code_in_the_sandbox(dark):
    class Shell(Lamp):
        needs_sandbox = True

        async def step(self, action):
            ran = await self.run("grep -qxf - word", files={"word": "light\n"}, stdin=action)
            self.is_lit = ran.code == 0
            return ran.out, True

    assert scores(compare(dark, Shell)) == [0, 1]


def test_it_can_borrow_the_judge_whose_calls_are_counted(dark):
    dark.server.script = by_model(lighter, judge=lambda c: "yes" if c.user == "light" else "no")
    result = compare(dark, JudgedLamp, judge_model="judge")
    assert scores(result) == [0, 1]
    assert len(sent_to(dark, "judge")) == 2
    assert result["calls"]["made"] == 4


def test_another_judge_gets_no_stale_observations(dark):
    dark.server.script = by_model(lighter, mild=lambda call: "yes", stern=lambda call: "no")
    assert scores(compare(dark, JudgedLamp, judge_model="mild")) == [1, 1]
    assert scores(compare(dark, JudgedLamp, judge_model="stern")) == [0, 0]


FORGIVING = """
import skilleval
class Forgiving(skilleval.Environment):
    needs_judge = True
    def reset(self, task, seed):
        return "Speak."
    def step(self, action):
        return "Heard.", True
    async def reward(self):
        try:
            return float(await self.ask_judge("Say 1.", "Now."))
        except Exception:
            return 0.0
"""


@pytest.mark.parametrize("failure", [Fault(400), Answer("1", "length")])
def test_a_failed_judge_leaves_no_score_though_the_environment_catches_it(dark, failure):
    dark.write("own.py", FORGIVING)
    write_suite(dark, "own.py:Forgiving")
    dark.server.script = by_model(lighter, judge=lambda call: failure)
    dark.compare(*ONCE, "--judge-model", "judge", "--out", "run")
    assert {trial["score"] for trial in dark.trials("run")} == {None}


def test_the_judge_is_lent_only_to_a_class_that_says_it_needs_it(dark):
    dark.write("own.py", FORGIVING.replace("needs_judge = True", ""))
    write_suite(dark, "own.py:Forgiving")
    assert "Set `needs_judge = True`" in dark.compare(*ONCE, "--judge-model", "judge").text
    assert sent_to(dark, "judge") == []


def test_a_run_checks_the_tasks_of_a_class_that_is_named_by_its_path(dark):
    dark.write("own.py", "from skilleval.environments.chests import Chests as Own")
    write_suite(dark, "own.py:Own")
    result = dark.compare(*ONCE)
    assert (result.code, dark.server.calls) == (2, [])
    assert "names no task of own.py:Own" in result.text


PLAIN = """
import a_simulator
open("imported", "a").close()
class Plain:
    version = 3
    max_steps = 1
    def prepare(self, recipe): ...
    def reset(self, task, seed):
        return "Speak."
    def step(self, action):
        return "Heard.", action == "stop"
    def reward(self):
        return 1.0
"""


@pytest.fixture
def plain(dark):
    dark.write("own.py", PLAIN)
    dark.write("a_simulator.py", "")
    write_suite(dark, "own.py:Plain")
    dark.server.script = lambda call: "stop" if played(call) else "go"
    return dark


def test_a_class_that_derives_from_nothing_declares_nothing_by_chance(plain):
    assert scores(plain.compare(*ONCE).json) == [1, 1]
    assert len(plain.server.calls) == 4


@pytest.mark.slow
def test_a_cached_run_is_repeated_offline_where_its_imports_are_missing(plain):
    assert plain.spawn("compare", "skill.yaml", "suite.yaml", *plain.model, *ONCE).communicate()
    plain.write("a_simulator.py", "raise ImportError")
    offline = plain.spawn("compare", "skill.yaml", "suite.yaml", *plain.model, *ONCE, "--offline")
    _, errors = offline.communicate()
    assert offline.returncode == 0, errors


def test_check_and_plan_do_not_run_a_class_that_is_named_by_its_path(plain):
    assert plain.run("check", "suite.yaml").code == 0
    assert plain.study("plan").code == 0
    assert not Path("imported").exists()


def test_evolve_replays_steps_in_a_passed_class(project):
    class Mine(Chests):
        pass

    chests(project, 30, glass=lambda n: False)
    suite = Path("suite.yaml")
    suite.write_text(suite.read_text().replace("environment: chests", "environment: lamp"))
    project.server.script = by_model(editor=Editor(knock=(KNOCK,)))
    settings = settings_with(project, Mine)
    result = skilleval.evolve("skill.yaml", suite, settings, editor_model="editor", epochs=1)
    steps = result["evolve"]["steps"]
    assert steps["saved"] > 0
    assert steps["diverged"] == 0

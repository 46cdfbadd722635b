"""An agent that a user passes from Python, or registers from an installed package."""

import os
import threading

import pytest
from conftest import finish
from server import MARK, Answer, Fault, judged

import skilleval


class Offline:
    """It needs no model: it is right exactly when a skill holds the rule."""

    name = "mine"
    version = "1"
    reports_tool_calls = True

    def __init__(self, act=None):
        self.act = act
        self.runs = []

    def run(self, trial):
        self.runs.append(trial.prompt)
        skills = "".join(trial.load_skill(name) for name in trial.skills)
        if self.act:
            return self.act(trial)
        return "yes" if MARK in skills else "no"


@pytest.fixture(autouse=True)
def small_suite(project):
    project.suite(8)


def compare(agent, **settings):
    settings = skilleval.Settings(agent=agent, repeats=1, **settings)
    return skilleval.compare("skill.yaml", "suite.yaml", settings, arms="bare,skill")


def served(project):
    return {"model": "scripted", "api_base": project.server.url}


def asking(trial):
    return trial.ask(trial.prompt)


def test_an_agent_shows_that_the_skill_helps():
    result = compare(Offline())

    assert (result["comparisons"][0]["verdict"], result["controls"]["model"]) == ("better", "mine")
    assert result["arms"]["skill"]["tools"]["fired"] == 1


def test_an_async_agent_borrows_the_model_with_a_seed(project):
    class Async(Offline):
        async def run(self, trial):
            return await trial.ask_async(trial.prompt)

    project.server.script = lambda call: "yes"

    result = compare(Async(), temperature=0.2, **served(project))

    assert result["arms"]["bare"]["score"] == 1
    assert {call.body["temperature"] for call in project.server.calls} == {0.2}
    assert len({call.seed for call in project.server.calls}) == 8


def test_offline_answers_from_the_cache_without_running_the_agent():
    first = compare(Offline())
    agent = Offline()

    again = compare(agent, offline=True)

    assert (again["comparisons"], agent.runs) == (first["comparisons"], [])


def test_a_new_version_runs_again():
    compare(Offline())
    agent = Offline()
    agent.version = "2"

    compare(agent)

    assert len(agent.runs) == 16


def test_another_temperature_is_not_answered_from_the_cache(project):
    compare(Offline(asking), **served(project))

    assert compare(Offline(asking), temperature=0, **served(project))["calls"]["cached"] == 0


def test_borrowed_and_reported_calls_are_both_paid_for(project):
    def act(trial):
        trial.record_usage(input_tokens=0, output_tokens=10)
        return trial.ask([{"role": "user", "content": f"{trial.prompt} {len(trial.skills)}"}])

    result = compare(Offline(act), input_price=0, output_price=1000, **served(project))

    assert result["spent"] == pytest.approx(16 * (0.010 + 0.005))


def test_the_budget_holds_for_reported_costs():
    def act(trial):
        trial.record_usage(input_tokens=1, output_tokens=1, cost=1)
        return "yes"

    result = compare(Offline(act), max_cost=3.5)

    assert (result["complete"], result["spent"]) == (False, 3)


def test_the_budget_ends_an_agent_that_asks_for_ever(project):
    def act(trial):
        while True:
            trial.ask("Again.")

    prices = {"input_price": 0, "output_price": 1000}
    result = compare(Offline(act), max_cost=0.022, **prices, **served(project))

    assert "--max-cost" in result["stopped"]
    assert (len(project.server.calls), result["spent"]) == (4, pytest.approx(0.02))


def test_an_agent_that_tells_no_cost_cannot_be_held_to_a_budget():
    assert "the cost is unknown for mine 1" in compare(Offline(), max_cost=1)["stopped"]


def test_metrics_see_the_tool_calls_and_the_files(project):
    def act(trial):
        (trial.folder / "out.txt").write_text((trial.folder / "in.txt").read_text().upper())
        trial.record_tool_call("shout", {"path": "in.txt"}, "done")
        return "Done."

    project.write("in.txt", "hello")
    made = {"type": "file", "path": "out.txt", "contains": "HELLO"}
    used = {"type": "tool_used", "tools": ["shout"]}
    project.suite(2, lambda n: {"files": ["in.txt"]}, metrics={"made": made, "used": used})

    assert compare(Offline(act))["arms"]["bare"]["score"] == 1


def test_the_judge_shares_the_server_of_the_borrowed_model(project):
    project.suite(2, metrics={"good": {"type": "assertions", "items": ["yes"]}})
    project.server.script = judged(lambda call: "yes")

    result = compare(Offline(asking), judge_model="judge", **served(project))

    assert result["arms"]["skill"]["score"] == 1


def raising(trial):
    raise RuntimeError(f"bad key {os.environ['OWN_API_KEY']}")


@pytest.mark.parametrize(
    ("act", "error"),
    [
        (raising, "mine failed: RuntimeError: bad key [key]"),
        (lambda trial: None, "`run` must return text, and returned NoneType"),
        (lambda trial: __import__("sys").exit(3), "SystemExit: 3"),
        (lambda trial: threading.Event().wait(5), "timed out after 0.1 s"),
    ],
)
def test_a_failure_leaves_the_trial_unscored(project, monkeypatch, act, error):
    monkeypatch.setenv("OWN_API_KEY", "a-secret-value")
    project.suite(1)

    result = compare(Offline(act), out="run", timeout=0.1 if "timed" in error else 60)

    assert result["complete"] is False
    assert {(each["score"], error in each["error"]) for each in project.trials("run")} == {
        (None, True)
    }


def test_a_failed_call_is_unscored_even_where_the_agent_hides_it(project):
    def act(trial):
        try:
            return trial.ask(trial.prompt)
        except Exception:
            return "Sorry."

    project.suite(1)
    project.server.script = lambda call: Fault(400)

    compare(Offline(act), out="run", **served(project))

    assert {trial["score"] for trial in project.trials("run")} == {None}


def test_an_answer_from_a_reply_that_was_cut_off_is_flagged(project):
    project.suite(1)
    project.server.script = lambda call: Answer("ye", "length")

    compare(Offline(asking), out="run", **served(project))

    assert [trial["flags"] for trial in project.trials("run")] == [["cut_off"]] * 2


def test_a_blocking_ask_in_an_async_agent_is_refused_and_does_not_hang(project):
    class Async(Offline):
        async def run(self, trial):
            return trial.ask(trial.prompt)

    project.suite(1)

    compare(Async(), out="run", **served(project))

    assert "ask_async" in project.trials("run")[0]["error"]


def test_asking_with_no_model_names_the_flag():
    with pytest.raises(skilleval.InputError, match="Name one with --model"):
        compare(Offline(asking))


def test_trigger_refuses_an_agent_that_does_not_report_tool_calls():
    agent = Offline()
    agent.reports_tool_calls = False

    with pytest.raises(skilleval.InputError, match="cannot see when a skill is loaded"):
        skilleval.trigger("skill.yaml", "suite.yaml", skilleval.Settings(agent=agent))


def test_ablate_finds_the_section_that_the_agent_needs(project):
    project.suite(10)
    settings = skilleval.Settings(agent=Offline(), repeats=1)

    sections = skilleval.ablate("skill.yaml", "suite.yaml", settings)["sections"]

    assert [each["name"] for each in sections if each["verdict"] == "needed"] == ["rule"]


def test_the_gate_fails_an_edit_that_breaks_the_agent(project):
    project.suite(10)
    project.skill("new.yaml", tone="Be brief.")
    settings = skilleval.Settings(agent=Offline(), repeats=1)

    result = skilleval.gate("new.yaml", "suite.yaml", settings, against="skill.yaml")

    assert result["gate"]["status"] == "fail"


@pytest.mark.parametrize(
    ("agent", "message"),
    [(Offline, r"Pass an instance of it: Offline\(\)"), (object(), "has no `version`")],
)
def test_something_that_is_no_agent_is_refused(agent, message):
    with pytest.raises(skilleval.InputError, match=message):
        skilleval.Settings(agent=agent)


def test_an_installed_agent_is_found_by_its_name(project, plugins):
    project.server.script = lambda call: "yes" if call.skilled else "no"
    flags = ["--agent", "reader", *project.model, "--repeats", "1", "--json"]

    result = finish(
        project.spawn("compare", "skill.yaml", "suite.yaml", *flags, PYTHONPATH=plugins)
    )

    assert (result.row()["verdict"], result.json["controls"]["model"]) == (
        "better",
        "reader:scripted",
    )


def test_an_installed_agent_that_does_not_import_names_its_package(project, plugins):
    flags = ["--agent", "broken"]

    result = finish(
        project.spawn("compare", "skill.yaml", "suite.yaml", *flags, PYTHONPATH=plugins)
    )

    assert result.code == 2
    assert "'broken', from the package example-plugins, failed to load" in result.text

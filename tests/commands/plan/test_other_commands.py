"""`plan --for` foresees the trials of `gate` and `ablate`."""

import pytest
from repository import commit
from server import MARK, rates


@pytest.fixture
def small(project):
    project.suite(10)
    project.server.script = lambda call: "yes" if call.skilled else "no"
    return project


def test_a_gate_on_ten_cases_is_planned_before_there_is_an_edit(small):
    plan = small.study("plan", "--for", "gate").json
    assert plan["calls"]["total"] == 600
    assert plan["rounds"]["fewest_trials"] == 200
    assert not small.server.calls
    text = small.study("plan", "--for", "gate", as_json=False).text
    assert "At most 600 trials" in text
    assert "Would a harmless edit pass?" in text


def test_the_plan_of_a_gate_follows_the_noise_and_comes_true(small):
    assumed = small.study("plan", "--for", "gate").json["rounds"]
    assert assumed["harmless_pass_chance"] < 0.5
    assert assumed["margin_needed"] > 0.05
    small.compare()
    commit()
    small.skill(rule=f"Follow the {MARK}.", tone="Be very brief.")
    plan = small.study("plan", "--for", "gate", "--against", "main").json
    assert plan["calls"]["cached"] == 30
    assert plan["rounds"]["harmless_pass_chance"] == 1
    gated = small.study("gate", "--against", "main").json
    assert 20 * gated["on_this_suite"]["rounds"] == plan["rounds"]["usual_trials"]


def test_the_plan_of_an_ablation_counts_its_calls(small):
    plan = small.study("plan", "--for", "ablate").json
    small.study("ablate", "--yes")
    assert plan["calls"]["total"] == len(small.server.calls) == 90


def test_a_trim_makes_no_more_calls_than_planned(small):
    plan = small.study("plan", "--for", "trim", "--max-trials", 400).json
    assert small.study("ablate", "--trim", "short.yaml", "--max-trials", 400).json["trim"]["holds"]
    assert len(small.server.calls) <= plan["calls"]["total"] <= 400


@pytest.mark.parametrize(
    "flags",
    [("--against", "main"), ("--max-trials", 100), ("--for", "gate", "--arms", "bare,skill")],
)
def test_a_flag_that_the_planned_command_lacks_is_refused(small, flags):
    result = small.study("plan", *flags, as_json=False)
    assert result.code == 2
    assert "--for" in result.text


def test_a_run_of_one_repeat_is_not_taken_to_show_that_there_is_no_noise(small):
    small.server.script = rates(0.7, 0.3)
    small.compare("--repeats", 1)
    assert small.study("plan", "--for", "gate").json["rounds"]["harmless_pass_chance"] < 0.5
    assert "no noise" not in small.study("plan", as_json=False).text

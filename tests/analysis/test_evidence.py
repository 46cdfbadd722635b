"""Trials that could not have shown the opposite give no verdict."""

import pytest
from repository import with_unreadable_files
from server import MARK, Answer, calls, judged

CUT_OFF = Answer("Let me think", "length")
ONCE = ("--repeats", 1)


@pytest.mark.parametrize("answer", [CUT_OFF, Answer("yes", "length"), Answer("")])
def test_arms_with_no_whole_answer_are_not_equivalent(project, answer):
    project.suite(80)
    project.server.script = lambda call: answer
    result = project.compare(*ONCE)
    assert {row["verdict"] for row in result.json["comparisons"]} == {"inconclusive"}
    assert result.row()["blank_pairs"] == 80
    assert result.row()["cases_needed"] is None
    assert "both answers were cut off or missing" in project.compare(*ONCE, as_json=False).text


def test_more_cases_are_not_offered_as_a_way_to_show_a_gain_where_scores_are_level(project):
    project.suite(10)
    project.server.script = lambda call: "yes"
    page = project.compare(*ONCE, as_json=False).text
    assert "About 72 would show that it makes no real difference" in page


def test_more_cases_are_offered_as_a_way_to_settle_a_small_lead(project):
    project.suite(10)
    project.server.script = lambda call: "yes" if call.skilled or call.number else "no"
    page = project.compare(*ONCE, as_json=False).text
    assert "would be enough, if the difference stays this size" in page


def test_arms_that_both_reach_the_step_limit_are_not_equivalent(project):
    project.suite(80)
    project.server.script = lambda call: calls("search")
    assert project.compare(*ONCE, "--max-steps", 1).row()["verdict"] == "inconclusive"


def test_a_few_cut_off_pairs_do_not_hide_a_clear_gain(project):
    project.suite(40)
    project.server.script = lambda c: CUT_OFF if c.number < 2 else "yes" if c.skilled else "no"
    assert project.compare(*ONCE).row()["verdict"] == "better"


def test_a_skill_whose_answers_alone_are_cut_off_is_worse(project):
    project.server.script = lambda call: CUT_OFF if call.skilled else "yes"
    assert project.compare(*ONCE).row()["verdict"] == "worse"


def test_an_exported_table_keeps_what_its_cut_off_trials_could_not_show(project):
    project.suite(80)
    project.server.script = lambda call: CUT_OFF
    project.compare(*ONCE, "--out", "run")
    project.run("report", "run", "--out", "trials.csv")
    assert project.run("analyze", "trials.csv", "--json").row()["verdict"] == "inconclusive"


@pytest.mark.parametrize("command", ["compare", "ablate"])
def test_a_baseline_cached_from_another_model_version_gives_no_verdict(project, command):
    project.server.script = lambda call: "no"
    project.study(command, *ONCE, "--yes" if command == "ablate" else "--no-offline")
    project.skill(rule=f"Follow the {MARK}.", tone="New words.")
    project.server.script = lambda call: Answer("yes", model="scripted-2")
    result = project.study(command, *ONCE)
    assert result.code == 3
    assert result.json["comparisons"] == []
    assert "different model versions" in result.json["stopped"]
    assert project.study(command, *ONCE, "--confirm").code == 0


def test_arms_graded_by_different_versions_of_the_judge_give_no_verdict(project):
    project.suite(8, lambda n: {"assertions": ["It is right."]}, metrics=None)
    flags = (*ONCE, "--judge-model", "judge")
    project.server.script = judged(lambda call: "first", lambda item, document: False)
    project.compare(*flags)
    project.skill(rule="New words.")
    lenient = judged(lambda call: "second", lambda item, document: True)
    project.server.script = lambda call: (
        Answer(lenient(call), model="judge-2") if call.body["model"] == "judge" else "second"
    )
    result = project.compare(*flags)
    assert result.code == 3
    assert "versions of the judge" in result.json["stopped"]


def test_file_reads_that_all_fail_are_named_with_their_error(project):
    with_unreadable_files(project, "Read the guide.")
    result = project.run("compare", "parcels", *project.model, *ONCE, "--json")
    assert result.warned("Every attempt to read a file of the skill failed (80 of them)")
    assert result.warned("there is no such file")

"""Stops, failures and warnings are told apart by their kind, whatever their words are."""

import pytest
from server import Answer, Fault

RESUME = "the same command goes on from here"


@pytest.mark.parametrize("words", ["protocol", "--offline", "trials are unscored"])
def test_a_provider_s_words_do_not_remove_the_hint_on_resuming(project, words):
    project.server.script = lambda call: Fault(402, f"no credit: {words}")
    result = project.compare(as_json=False)
    assert result.code == 3
    assert RESUME in result.text


def test_a_stop_that_a_rerun_would_repeat_has_no_hint_on_resuming(project):
    result = project.compare("--offline", "--out", "run")
    assert result.json["stop_kind"] == "not_cached"
    assert RESUME not in project.run("report", "run").text


def test_a_spent_budget_is_a_kind_of_its_own(project):
    result = project.compare("--max-cost", 0.0001, "--input-price", 1, "--output-price", 1)
    assert result.json["stop_kind"] == "budget"


def test_each_warning_has_its_kind_beside_it(project):
    project.suite(4)
    project.server.script = lambda call: Answer("ye", "length")
    report = project.compare().json
    assert len(report["warning_kinds"]) == len(report["warnings"])
    assert {"too_few_cases", "cut_off"} <= set(report["warning_kinds"])


def test_an_unscored_trial_records_the_kind_of_its_failure(project):
    project.server.script = lambda call: Fault(400) if call.number == 0 else "yes"
    project.compare("--out", "run")
    assert {trial["error_kind"] for trial in project.trials("run")} == {None, "refused"}

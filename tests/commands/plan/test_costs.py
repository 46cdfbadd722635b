"""`plan`'s estimate of the cost is held against the bill of a scripted server."""

from pathlib import Path

import pytest
from metered import PRICE_FLAGS, Metered
from server import calls
from sharing import shared_run

SKILL = """---
name: notes
description: Use it for notes.
---
# Notes
Read [the guide](references/guide.md) first.
"""


def write_notes(project, assertion="It is a list."):
    project.write("notes/SKILL.md", SKILL + "Reply in a list. " * 150)
    project.write("notes/references/guide.md", "Keep each item short. " * 600)
    project.suite(4, lambda n: {"assertions": [assertion, "It is short."]}, metrics={})


def run(project, command, *flags, prices=PRICE_FLAGS, as_json=True):
    shared = ("--judge-model", "judge", "--arms", "bare,skill", "--repeats", 2, *prices)
    arguments = (command, "notes", "suite.yaml", *project.model, *shared, *flags)
    return project.run(*arguments, as_json=as_json)


def estimate(project, *flags, **options):
    return run(project, "plan", *flags, **options).json["calls"]


def bill(project, *flags, **options):
    """Runs a comparison, and returns the dollars that the server charged for it."""
    project.server.script.bill.clear()
    project.server.calls.clear()
    run(project, "compare", *flags, **options)
    return sum(project.server.script.bill)


@pytest.fixture
def notes(project):
    write_notes(project)
    project.server.script = Metered(answer=800, thinking=2000, judge_thinking=400, reads=1)


@shared_run
def first_run(project, notes):
    """Returns the estimate that had nothing to learn from, and the bill that followed."""
    return estimate(project), bill(project, "--out", "run")


def test_a_first_estimate_counts_the_judge_and_the_reading_of_files(first_run):
    first, _ = first_run
    assert (first["to_make"], first["later_calls"], first["judge_calls"]) == (16, 8, 16)


def test_a_first_range_holds_the_bill(first_run):
    first, spent = first_run
    low, high = first["cost_range"]
    assert low < spent < high


def test_a_first_plan_says_what_it_assumes(project, notes):
    text = run(project, "plan", as_json=False).text
    assert "The judge: about 16 calls" in text
    assert "assuming answers of 300 to 2,500 tokens" in text


def test_an_estimate_for_other_seeds_is_within_a_quarter_of_the_bill(project, first_run):
    later = estimate(project, "--seed", 1)
    assert later["cached"] == 0
    assert later["cost"] == pytest.approx(bill(project, "--seed", 1), rel=0.25)


def test_an_estimate_follows_an_edit_of_the_file_that_is_read(project, first_run):
    project.write("notes/references/guide.md", "Keep each item short. " * 6000)
    later = estimate(project, "--seed", 1)
    assert later["cost"] == pytest.approx(bill(project, "--seed", 1), rel=0.25)


def test_an_earlier_run_narrows_the_range(project, first_run):
    first_low, first_high = first_run[0]["cost_range"]
    low, high = estimate(project, "--seed", 1)["cost_range"]
    assert high / low < first_high / first_low / 3


def test_a_run_that_is_all_cached_is_free(project, first_run):
    later = estimate(project)
    assert (later["later_calls"], later["judge_calls"], later["cost_range"]) == (0, 0, [0, 0])


def test_a_new_assertion_costs_only_the_judge(project, first_run):
    write_notes(project, assertion="It is a table.")
    later = estimate(project)
    assert (later["to_make"], later["judge_calls"]) == (0, 16)
    assert later["cost"] == pytest.approx(bill(project), rel=0.25)


def test_another_suite_is_a_guide_to_the_model(project, first_run):
    project.suite(4, lambda n: {"input": f"task {n}", "assertions": ["Fine."]}, metrics={})
    later = estimate(project)
    assert later["basis"] == "from this model's runs on other cases"
    assert later["reasoning_tokens"] > 16 * 1000


@pytest.mark.parametrize("flag", [("--reasoning-effort", "low"), ("--temperature", 0.123)])
def test_a_run_with_other_settings_teaches_nothing(project, first_run, flag):
    assert estimate(project, *flag)["basis"].startswith("assuming")


def test_a_trial_stores_what_its_judge_used(project, first_run):
    assert {trial["judge_usage"]["reasoning_tokens"] for trial in project.trials("run")} == {400}


def test_an_export_leaves_out_what_was_learned(project, first_run):
    project.run("cache", "export", "run", "export.jsonl")
    assert '"usage:' not in Path("export.jsonl").read_text()


def test_an_imported_cache_is_learned_from(project, first_run):
    own = estimate(project, "--repeats", 3)
    project.run("cache", "export", "run", "export.jsonl")
    project.run("cache", "import", "export.jsonl", "--cache-dir", "other")
    imported = estimate(project, "--repeats", 3, "--cache-dir", "other")
    assert imported["cost"] == pytest.approx(own["cost"])


def test_answers_that_repeat_are_expected_to_be_graded_once(project, notes):
    project.server.script.varies = False
    bill(project)
    assert estimate(project, "--repeats", 3)["judge_calls"] == 0


def test_a_model_with_no_known_price_is_priced_by_what_it_charged(project, notes):
    project.server.script.charges = 3
    assert estimate(project, prices=())["cost_range"] is None
    bill(project, prices=())
    later = estimate(project, "--seed", 1, prices=())
    assert later["cost"] == pytest.approx(3 * bill(project, "--seed", 1, prices=()), rel=0.25)


def test_a_plan_with_no_judge_counts_one_and_says_so(project, notes):
    result = project.run("plan", "notes", "suite.yaml", *project.model, *PRICE_FLAGS, "--json")
    assert result.json["calls"]["judge_cost"] > 0
    assert result.warned("The suite needs a judge")


@pytest.mark.usefixtures("sandboxed")
def test_a_plan_runs_no_tool_of_a_cached_trial(project):
    """The replies are imported without the tool's result, so a run of it would be cached anew."""
    project.suite(1, workspace=True)
    project.server.script = lambda call: "yes" if call.results else calls("shell", command="true")
    flags = ("--arms", "bare,skill", "--repeats", 1)
    project.compare(*flags, "--out", "run")
    assert "tool results" in project.run("cache", "size", "--json").json["entries"]
    project.run("cache", "import", "run", "--cache-dir", "other")
    assert project.study("plan", *flags, "--cache-dir", "other").json["calls"]["cached"] == 2
    size = project.run("cache", "size", "--cache-dir", "other", "--json")
    assert "tool results" not in size.json["entries"]

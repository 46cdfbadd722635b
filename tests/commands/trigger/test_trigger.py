"""The `trigger` command tests whether a skill is loaded when it should be."""

import json

import pytest
from libraries import library, listed, loads
from server import Answer, Fault, calls
from sharing import shared_run
from statsmodels.stats.proportion import proportion_confint


def trigger(project, *flags, skill="skill.yaml", suite="suite.yaml", as_json=True):
    paths = [path for path in (skill, suite) if path]
    return project.run("trigger", *paths, *project.model, "--repeats", 1, *flags, as_json=as_json)


@shared_run
def found(project):
    """The model misses two of 17 queries, and loads the skill for one of three others."""
    project.suite(20, lambda n: {"should_trigger": False} if n == 0 else {})
    project.server.script = loads(
        lambda call: "helper" if call.number not in (0, 1, 2, 19) else None
    )
    return trigger(project).json["trigger"]


def test_recall_precision_and_false_triggers_are_counted(found):
    assert found["recall"] == 15 / 17
    assert found["precision"] == 15 / 16
    assert found["false_trigger_rate"] == 1 / 3


def test_recall_has_a_wilson_interval(found):
    assert found["recall_ci"] == pytest.approx(proportion_confint(15, 17, method="wilson"))


def test_the_queries_that_went_wrong_are_listed(project, found):
    assert {each["case"] for each in found["wrong"]} == {"c1", "c2", "c9"}
    assert "c9 loaded helper 100% question 9" in trigger(project, as_json=False).text


@pytest.mark.usefixtures("found")
def test_the_skill_s_text_is_not_in_the_system_prompt(project):
    assert not [call for call in project.server.calls if call.skilled]


@shared_run
def report(project):
    """The model loads the skill in its second step. One trial fails, and one is cut off."""
    project.suite(40, metrics={})

    def script(call):
        if call.number in (0, 9):
            return Fault(400) if call.number else Answer("thinking", "length")
        steps = [calls("search", q="x"), calls("view_skill", name="helper"), "done"]
        return steps[len(call.results)]

    project.server.script = script
    return trigger(project).json


def test_a_late_load_counts(report):
    assert report["trigger"]["recall"] == 1
    assert report["trigger"]["false_trigger_rate"] == 1


def test_a_failed_trial_is_neither_a_load_nor_a_miss(report):
    assert report["arms"]["skill"]["unscored"] == 2


def test_descriptions_and_names_as_arms(project):
    queries = [{"query": f"question {n}", "should_trigger": n < 9} for n in range(10)]
    project.write("queries.json", json.dumps(queries))
    project.server.script = loads(
        lambda c: next((n for n, d in listed(c).items() if n == "hlper" or "quiz" in d), None)
    )
    result = trigger(
        project, "--description", "For a quiz.", "--name", "hlper", suite="queries.json"
    )
    assert [each["recall"] for each in result.json["triggers"].values()] == [0, 1, 1]
    assert result.row("skill", arm="description:1")["delta"] == pytest.approx(0.8)


@shared_run
def triggers(project):
    """The model loads the first skill that it is offered, of a folder of four."""
    library(project)
    asks = [("green tea", "tea"), ("icy slope", "ski"), ("vat due", "vat")]
    project.suite(3, lambda n: {"input": asks[n][0], "expected_skill": asks[n][1]})
    project.server.script = loads(lambda call: next(iter(listed(call))))
    return trigger(project, "--top-k", 1, skill="many").json["triggers"]


def test_a_folder_of_skills_gets_a_confusion_table(triggers):
    assert triggers["skill"]["confusion"] == {name: {"tax": 1} for name in ("ski", "tea", "vat")}


def test_retrieval_goes_by_examples_and_by_priority_in_a_group(triggers):
    # An example query finds ski; within their group, tax outranks vat.
    assert triggers["top-1"]["confusion"] == {
        "ski": {"ski": 1},
        "tea": {"tea": 1},
        "vat": {"tax": 1},
    }


@pytest.mark.usefixtures("triggers")
def test_the_screen_shows_which_skills_get_mixed_up(project):
    assert "Which skills get mixed up?" in trigger(project, skill="many", as_json=False).out


def test_a_second_skill_on_another_s_work_is_wrong(project):
    library(project)
    project.suite(1, lambda n: {"expected_skill": "tea"})
    steps = [calls("view_skill", name="tea"), calls("view_skill", name="ski"), "done"]
    project.server.script = lambda call: steps[len(call.results)]
    found = trigger(project, skill="many").json["trigger"]
    assert found["recall"] == 1
    assert found["precision"] == 0.5
    assert found["wrong"][0]["loaded"] == ["ski", "tea"]


def always_or_half(call):
    is_loaded = "Always" in listed(call)["helper"] or call.number % 2
    return "helper" if is_loaded else None


@pytest.mark.parametrize("should_trigger", [True, False])
def test_no_wording_is_better_on_cases_of_one_kind(project, should_trigger):
    project.suite(20, lambda n: {"should_trigger": should_trigger, "stratum": "typical"})
    project.server.script = loads(
        lambda call: "helper" if ("New" in listed(call)["helper"]) == should_trigger else None
    )
    row = trigger(project, "--description", "New.").row("skill", arm="description:1")
    assert row["delta"] == 1
    assert (row["verdict"], row["these_cases"]) == ("inconclusive", "inconclusive")


@shared_run
def no_negatives(project):
    project.suite(20, lambda n: {"stratum": "typical"})
    project.server.script = loads(always_or_half)
    return trigger(project, "--description", "Always use.")


def test_without_negative_cases_precision_is_unknown(no_negatives):
    assert no_negatives.json["triggers"]["description:1"]["precision"] is None


def test_without_negative_cases_the_advice_is_to_add_some(project, no_negatives):
    assert "Next: Add cases that it should leave alone" in project.run("report", "latest").text


def test_a_better_wording_is_advised_and_its_own_mistakes_are_listed(project):
    def choose(call):
        is_right = "New" in listed(call)["helper"] and call.number != 3
        return "helper" if is_right and call.number % 10 != 9 else None

    project.suite(20)
    project.server.script = loads(choose)
    text = trigger(project, "--description", "New.", as_json=False).text
    assert "Next: Adopt description:1" in text
    assert "c3 missed" in text
    assert "c4 missed" not in text


def test_a_long_query_is_shown_whole_on_a_wide_screen(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    query = "Please " + "very " * 20 + "kindly answer 1"
    project.suite(1, lambda n: {"input": query})
    project.server.script = loads(lambda call: None)
    assert query in trigger(project, as_json=False).out


def test_the_full_report_is_offered_once(project):
    project.suite(10)
    project.server.script = loads(lambda c: "helper" if "New" in listed(c)["helper"] else None)
    text = trigger(project, "--description", "New.", as_json=False).text
    assert text.count("Tables and statistics: skilleval report") == 1


def test_a_description_that_wins_by_always_loading_is_advised_with_its_cost(project):
    project.suite(20)
    project.server.script = loads(lambda c: "helper" if "Always" in listed(c)["helper"] else None)
    text = trigger(project, "--description", "Always use.", as_json=False).text
    assert "Next: Try description:1" in text
    assert "But it is loaded on 100% of the cases that should leave it alone." in text

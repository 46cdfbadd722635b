"""Triggering, and skills in company."""

import json
import re
from pathlib import Path

import pytest
from server import MARK, Answer, Fault, calls
from statsmodels.stats.proportion import proportion_confint


def trigger(project, *flags, skill="skill.yaml", suite="suite.yaml", as_json=True):
    paths = [path for path in (skill, suite) if path]
    return project.run(
        "trigger", *paths, *project.model, "--repeats", 1, *flags, *["--json"] * as_json
    )


def listed(call):
    return dict(re.findall(r"^- ([\w-]+): (.*)", call.system, re.MULTILINE))


def loads(wanted):
    """Loads the skill that `wanted` names, and then answers by what it has seen."""

    def script(call):
        if call.tools and not call.results and (name := wanted(call)):
            return calls("view_skill", name=name)
        return "yes" if MARK in json.dumps(call.body) else "no"

    return script


def test_rates_intervals_and_the_queries_that_went_wrong(project):
    project.suite(20, lambda n: {"should_trigger": False} if n == 0 else {})
    project.server.script = loads(
        lambda call: "helper" if call.number not in (0, 1, 2, 19) else None
    )
    found = trigger(project).json["trigger"]
    assert [found[k] for k in ("recall", "precision", "false_trigger_rate")] == [
        15 / 17,
        15 / 16,
        1 / 3,
    ]
    assert found["recall_ci"] == pytest.approx(proportion_confint(15, 17, method="wilson"))
    assert {each["case"] for each in found["wrong"]} == {"c1", "c2", "c9"}
    assert not [call for call in project.server.calls if call.skilled]
    assert "c9 loaded helper 100% question 9" in trigger(project, as_json=False).text


def test_a_late_load_counts_and_a_failed_trial_is_neither(project):
    project.suite(40, metrics={})

    def script(call):
        if call.number in (0, 9):
            return Fault(400) if call.number else Answer("thinking", "length")
        steps = [calls("search", q="x"), calls("view_skill", name="helper"), "done"]
        return steps[len(call.results)]

    project.server.script = script
    report = trigger(project).json
    assert report["trigger"]["recall"] == 1
    assert report["trigger"]["false_trigger_rate"] == 1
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


def library(project):
    topics = {
        "tea": {},
        "tax": {"group": "money", "priority": 2},
        "vat": {"group": "money"},
        "ski": {},
    }
    for name, keys in topics.items():
        examples = {"ski": ["snow slope"], "tax": ["vat refund"]}.get(name, [])
        skill = {"name": name, "description": f"About {name}.", "examples": examples, **keys}
        project.write(f"many/{name}.yaml", skill | {"sections": {"a": f"RULE-{name}"}})


def test_a_folder_retrieval_groups_and_confusion(project):
    library(project)
    asks = [("green tea", "tea"), ("icy slope", "ski"), ("vat due", "vat")]
    project.suite(3, lambda n: {"input": asks[n][0], "expected_skill": asks[n][1]})
    project.server.script = loads(lambda call: next(iter(listed(call))))
    found = trigger(project, "--top-k", 1, skill="many").json["triggers"]
    assert found["skill"]["confusion"] == {name: {"tax": 1} for name in ("ski", "tea", "vat")}
    # An example query finds ski; within their group, tax outranks vat.
    assert found["top-1"]["confusion"] == {"ski": {"ski": 1}, "tea": {"tea": 1}, "vat": {"tax": 1}}
    assert "Which skills get mixed up?" in trigger(project, skill="many", as_json=False).out


def test_a_pack_is_one_arm_in_compare_and_gate(project):
    library(project)
    project.suite(8)
    project.server.script = lambda call: (
        "yes" if "RULE-tea" in call.system and "RULE-ski" in call.system else "no"
    )
    flags = (*project.model, "--repeats", 1, "--json")
    assert project.run("compare", "many", "suite.yaml", *flags).row()["delta"] == 1
    assert not [call for call in project.server.calls if "RULE-vat" in call.system]
    for path in Path("many").iterdir():
        project.write(f"old/{path.name}", path.read_text())
    project.write("many/ski.yaml", Path("many/ski.yaml").read_text().replace("RULE", "gone"))
    assert project.run("gate", "many", "suite.yaml", "--pack", "--against", "old", *flags).code == 1


def test_a_conflict_and_a_crowd(project):
    library(project)
    project.suite(8)
    project.server.script = lambda call: (
        "yes" if call.skilled != ("RULE-tea" in call.system) else "no"
    )
    result = project.compare("--with", "many/tea.yaml", "--repeats", 1, as_json=False)
    assert "together is worse than skill; together is worse than other" in result.text
    arms = project.compare("--with", "many", "--repeats", 1).json["arms"]
    assert list(arms) == ["skill", "among:2", "among:4", "among:5"]
    assert arms["among:5"]["score"] == 0


def test_the_inline_and_decoy_arms(project):
    project.suite(1)
    project.server.script = loads(lambda call: next(iter(listed(call))))
    arms = project.compare("--arms", "inline,decoy,skill", "--repeats", 1).json["arms"]
    assert {name: (arm["score"], bool(arm["tools"])) for name, arm in arms.items()} == {
        "decoy": (0, True),
        "inline": (1, False),
        "skill": (1, True),
    }


def test_a_gate_tests_triggering_or_says_that_it_did_not(project):
    project.suite(12)
    project.write("old.yaml", Path("skill.yaml").read_text())
    project.write("skill.yaml", Path("skill.yaml").read_text().replace("Helps.", "Vague."))
    project.server.script = loads(lambda call: "helper" if "Helps." in call.system else None)
    flags = ("--against", "old.yaml", "--repeats", 1, "--margin", 0.3)
    result = project.study("gate", *flags)
    assert result.code == 1
    assert "Triggering is significantly worse" in result.json["gate"]["reasons"][0]
    result = project.study("gate", *flags, "--no-trigger")
    assert result.json["gate"]["status"] == "pass"
    assert result.warned("triggering was not tested")


def test_many_negative_cases_do_not_hide_a_lost_recall(project):
    project.suite(25, lambda n: {"should_trigger": n < 3})
    project.write("old.yaml", Path("skill.yaml").read_text())
    project.write("skill.yaml", Path("skill.yaml").read_text().replace("Helps.", "Vague."))
    project.server.script = loads(
        lambda c: "helper" if "Helps." in c.system and c.number < 3 else None
    )
    gate = project.study("gate", "--against", "old.yaml", "--repeats", 1, "--margin", 0.3).json[
        "gate"
    ]
    assert gate["reasons"] == ["It fires where it should in 0% of trials, and did in 100%."]


def test_a_second_skill_on_another_s_work_is_wrong(project):
    library(project)
    project.suite(1, lambda n: {"expected_skill": "tea"})
    steps = [calls("view_skill", name="tea"), calls("view_skill", name="ski"), "done"]
    project.server.script = lambda call: steps[len(call.results)]
    found = trigger(project, skill="many").json["trigger"]
    assert found["recall"] == 1
    assert found["precision"] == 0.5
    assert found["wrong"][0]["loaded"] == ["ski", "tea"]

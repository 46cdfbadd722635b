"""Each diagnosis appears with its evidence, and not without."""

import json

import pytest
from server import MARK, Answer, chance, rates
from sharing import shared_run


def diagnoses(project, *flags):
    found = project.compare(*flags).json["diagnoses"]
    assert all(each["evidence"] and each["next"] for each in found)
    return {each["kind"]: each["evidence"] for each in found}


def test_a_healthy_run_has_none(project):
    project.server.script = rates(0.95, 0.4)
    assert diagnoses(project) == {}


@pytest.mark.parametrize(
    ("script", "kind", "evidence"),
    [
        (
            lambda c: "no" if c.system == "Answer." else "yes",
            "no_better_than_generic",
            "prompt 100%",
        ),
        (
            lambda c: "yes" if c.skilled != (c.number % 10 == 9) else "no",
            "harm_on_irrelevant",
            "fell to 0%",
        ),
        (lambda c: Answer("y", "length") if c.skilled else "yes", "cut_off", "skill 90/90"),
        (rates(0.5, 0.1), "repeats_disagree", "of 30 cases"),
        (rates(1, 0), "repeats_identical", "100%"),
        (lambda c: "yes" if c.number < 12 or c.skilled else "no", "always_pass", "12 of 30"),
        (lambda c: "yes" if c.number < 12 and c.skilled else "no", "always_fail", "18 of 30"),
    ],
)
def test_a_planted_fault_is_named(project, script, kind, evidence):
    project.server.script = script
    found = diagnoses(project)[kind]
    assert evidence in found
    assert project.compare(as_json=False).text.count(found) == 1


@shared_run
def found(project):
    """Diagnoses a model that copies the skill's example, and often adds words to its JSON."""
    examples = '{"who": "Quill Fabrics", "kind": "standard"}'
    project.skill(rule=f"{MARK} The kind is standard.", examples=examples)
    metrics = {"json": {"type": "json_valid"}, "true": {"type": "groundedness", "ignore": "kind"}}
    project.suite(10, metrics=metrics)

    def script(call):
        who = "Quill Fabrics" if call.skilled and call.number < 3 else call.user
        record = json.dumps({"who": who, "kind": "standard"})
        return f"Sure: {record}" if chance(call.seed) < 0.5 else record

    project.server.script = script
    return diagnoses(project)


def test_copied_examples_are_named(found):
    assert "into 9 answers, such as 'quill fabrics' in c0" in found["examples_copied"]


def test_invented_values_are_named(found):
    assert found["invented_values"].startswith("9 of its 30 records")


def test_a_broken_format_is_named(found):
    assert "(json)" in found["low_format_compliance"]


def test_a_crowded_context_is_named(project):
    project.model[1] = "gpt-4"
    project.suite(2)
    project.skill(rule="word " * 6000)
    assert "92% of the context" in diagnoses(project)["context_crowded"]


def test_a_skill_that_does_harm_is_not_told_to_add_more(project):
    project.suite(12)
    project.server.script = lambda call: "no" if call.skilled else "yes"
    text = project.run("compare", "skill.yaml", "suite.yaml", *project.model, "--repeats", 1).text
    assert "look for a wrong instruction" in text
    assert "Give it facts" not in text

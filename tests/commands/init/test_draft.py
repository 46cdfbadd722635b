"""The command `init --draft` has a model write cases."""

import json
from pathlib import Path

import pytest
from drafting import drafter
from notes_skill import folder, run
from server import MARK, judged
from sharing import shared_run

OLD_CASE = {
    "id": 4,
    "question": "q 1",
    "expected_skill": "notes",
    "expectations": [{"text": "alpha"}],
}


@shared_run
def extended(project):
    """Adds nine drafted cases to evals that had one, and returns all ten."""
    folder(project, {"skill": "notes", "cases": [OLD_CASE]})
    project.server.script = drafter
    assert (
        project.run("init", "--draft", "notes", "--cases", 9, "--extend", *project.model).code == 0
    )
    return json.loads(Path("notes/evals/evals.json").read_text())["cases"]


@pytest.mark.usefixtures("extended")
def test_the_drafter_sees_the_skill_s_text_only_when_it_writes_assertions(project):
    for call in project.server.calls:
        assert (MARK in call.user) == ("GUIDE" in call.user) == ("requests" in call.document)


def test_drafts_extend_evals_in_their_own_shape(extended):
    first, *new = extended
    assert first == OLD_CASE
    assert [case["id"] for case in new] == list(range(5, 14))
    assert all(case["drafted"] and case["expectations"] == [{"text": "alpha"}] for case in new)


def test_drafts_repeat_no_question(extended):
    new = extended[1:]
    assert len({case["question"].lower() for case in new} - {"q 1!"}) == 9


def test_an_irrelevant_draft_expects_no_skill(extended):
    new = extended[1:]
    assert [case["stratum"] for case in new if case["expected_skill"] is None] == ["irrelevant"]


@pytest.mark.usefixtures("extended")
def test_drafted_cases_are_reported_apart(project):
    project.server.script = judged(lambda call: "alpha")
    result = run(project)
    assert {row["stratum"]: row["cases"] for row in result.json["slices"]} == {
        "drafted": 9,
        "not drafted": 1,
    }
    assert result.warned("Model-written")


def draft(project, *flags):
    return project.run("init", "--draft", "skill.yaml", "--cases", 20, *project.model, *flags)


def test_a_model_that_cannot_draft_gets_a_clear_error(project):
    project.server.script = lambda call: "Sorry."
    assert "could not draft" in draft(project, "--seed", 1).err


def test_a_draft_is_a_stratified_suite(project):
    project.server.script = drafter
    assert draft(project).code == 0
    (file,) = project.run("check", "helper-suite.yaml", "--json").json["files"]
    assert file["cases"] == 20
    assert file["errors"] == []
    assert len(file["warnings"]) == 1


def test_a_draft_overwrites_no_suite(project):
    project.server.script = drafter
    draft(project)
    assert "exists" in draft(project).err

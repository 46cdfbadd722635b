"""The command `init --draft` has a model write cases."""

import json
from pathlib import Path

import pytest
from server import MARK, judged

SKILL = f"""---
name: notes
description: Use when: the user has notes. Not for poems.
argument-hint: [file] [style]
x-unknown: {{a: 1}}
---
# Notes
## Rules
{MARK} Reply in a list. See [the guide](references/guide.md).
## Tone
Plain.
"""


def folder(project, evals):
    project.write("notes/SKILL.md", SKILL)
    project.write("notes/references/guide.md", "GUIDE text")
    project.write(
        "notes/evals/evals.json", evals if isinstance(evals, str) else json.dumps(evals, indent=1)
    )


def run(project, command="compare", *flags):
    arguments = (command, "notes", *project.model, "--judge-model", "judge", "--repeats", 1)
    return project.run(*arguments, *flags, "--json")


@pytest.fixture(autouse=True)
def _answers(project):
    project.server.script = judged(lambda call: "alpha" if call.skilled else "no")


def drafter(call):
    asked = call.document
    if "requests" in asked:
        return json.dumps({"assertions": [["alpha"]] * len(asked["requests"])})
    start = len(asked["existing"])
    fresh = [f"{asked['kind'][:4]}{n} topic{n}" for n in range(start, start + asked["count"])]
    return json.dumps({"prompts": ["Q 1!", *fresh, fresh[0].upper()]})


def test_drafts_extend_evals_in_their_own_shape_and_are_reported_apart(project):
    old = {
        "id": 4,
        "question": "q 1",
        "expected_skill": "notes",
        "expectations": [{"text": "alpha"}],
    }
    folder(project, {"skill": "notes", "cases": [old]})
    project.server.script = drafter
    assert (
        project.run("init", "--draft", "notes", "--cases", 9, "--extend", *project.model).code == 0
    )
    for call in project.server.calls:
        assert (MARK in call.user) == ("GUIDE" in call.user) == ("requests" in call.document)
    first, *new = json.loads(Path("notes/evals/evals.json").read_text())["cases"]
    assert first == old
    assert [case["id"] for case in new] == list(range(5, 14))
    assert len({case["question"].lower() for case in new} - {"q 1!"}) == 9
    assert all(case["drafted"] and case["expectations"] == [{"text": "alpha"}] for case in new)
    assert [case["stratum"] for case in new if case["expected_skill"] is None] == ["irrelevant"]
    project.server.script = judged(lambda call: "alpha")
    result = run(project)
    assert {row["stratum"]: row["cases"] for row in result.json["slices"]} == {
        "drafted": 9,
        "not drafted": 1,
    }
    assert result.warned("Model-written")


def test_a_draft_is_a_stratified_suite_or_a_clear_error(project):
    arguments = ("init", "--draft", "skill.yaml", "--cases", 20, *project.model)
    project.server.script = lambda call: "Sorry."
    assert "could not draft" in project.run(*arguments, "--seed", 1).err
    project.server.script = drafter
    assert project.run(*arguments).code == 0
    (file,) = project.run("check", "helper-suite.yaml", "--json").json["files"]
    assert file["cases"] == 20
    assert file["errors"] == []
    assert len(file["warnings"]) == 1
    assert "exists" in project.run(*arguments).err

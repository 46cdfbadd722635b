"""Drafted assertions favour the skill, so a gain on them is no reason to keep it."""

from pathlib import Path

import pytest
from notes_skill import folder
from server import MARK, judged


def run(project, command, drafts, *flags):
    cases = [
        {"id": n, "prompt": f"q {n}", "assertions": [f"alpha {n}"], "drafted": n < drafts}
        for n in range(10)
    ]
    folder(project, {"evals": cases})
    project.server.script = judged(
        lambda call: f"alpha {call.number}" if MARK in call.system else "beta"
    )
    judge = ("--judge-model", "judge", "--repeats", 1, "--yes")
    return project.run(command, "notes", *project.model, *judge, *flags)


@pytest.mark.parametrize(("drafts", "action"), [(10, "add cases"), (5, "add cases"), (4, "keep")])
def test_an_audit_keeps_a_skill_only_if_most_cases_are_reviewed(project, drafts, action):
    (row,) = run(project, "audit", drafts, "--json").json["skills"]
    assert (row["verdict"], row["action"]) == ("better", action)


@pytest.mark.parametrize("command", ["compare", "audit"])
def test_the_next_step_is_to_review_them(project, command):
    printed = run(project, command, 10).text
    assert "skilleval review notes --drafts" in printed
    assert project.run("review", "notes", "--drafts").code == 0


def test_a_sample_without_drafts_does_not_rest_on_them(project):
    result = run(project, "compare", 1, "--sample", 7)
    assert "0" not in {trial["case"] for trial in project.trials(next(Path("reports").iterdir()))}
    assert "Keep it" in result.text


def test_a_saved_audit_keeps_the_kinds_of_its_rows_warnings(project):
    (row,) = run(project, "audit", 10, "--json").json["skills"]
    assert "drafted_cases" in row["warning_kinds"]
    assert project.run("report", "latest", "--json").json["skills"] == [row]

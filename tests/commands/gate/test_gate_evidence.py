"""A gate does not pass on trials that could not have shown a drop."""

from pathlib import Path

from repository import (
    commit,
    outcome,
    reasons,
    run_gate,
    with_unreadable_files,
)
from server import Answer

CUT_OFF = Answer("Let me think", "length")
ONCE = ("--repeats", 1)


def gate_on(project, script, size=100, each=lambda n: {}):
    project.suite(size, each)
    project.skill("old.yaml", rule="Old.")
    project.server.script = script
    return project.study("gate", "--against", "old.yaml", *ONCE, "--strict")


def test_a_gate_does_not_pass_on_cases_that_were_cut_off_in_both_versions(project):
    result = gate_on(project, lambda call: "yes" if call.number < 2 else CUT_OFF)
    assert outcome(result) == (1, "inconclusive")
    assert "In 98 pairs" in reasons(result)


def test_a_critical_case_that_was_cut_off_in_both_versions_blocks_a_pass(project):
    result = gate_on(
        project, lambda call: "yes" if call.number else CUT_OFF, each=lambda n: {"critical": not n}
    )
    assert "Neither version gave a whole answer to a critical case: c0." in reasons(result)


def test_a_gate_does_not_pass_where_the_old_version_had_no_score_to_lose(project):
    result = gate_on(project, lambda call: "yes" if call.number < 2 else "no")
    assert outcome(result) == (1, "inconclusive")
    assert "scores only 2%" in reasons(result)


def test_a_gate_does_not_pass_a_skill_whose_files_were_never_reached(project):
    with_unreadable_files(project, "Read the guide.")
    commit()
    with_unreadable_files(project, "Guess.")
    result = run_gate(project, "parcels")
    assert outcome(result) == (0, "inconclusive")
    assert "never worked" in reasons(result)


def test_a_new_description_does_not_pass_where_the_model_loads_neither_version(project):
    project.suite(60)
    project.write("old.yaml", Path("skill.yaml").read_text().replace("Helps.", "Use for parcels."))
    project.server.script = lambda call: "yes"
    result = project.study("gate", "--against", "old.yaml", *ONCE)
    assert outcome(result) == (0, "inconclusive")
    assert "loaded neither" in reasons(result)

"""A gate watches each judged assertion."""

from pathlib import Path

from judging import JUDGE, asserting
from server import judged


def test_a_gate_rechecks_single_assertions(project):
    asserting(project, 2, "alpha", "beta", "never")
    project.write("old.yaml", Path("skill.yaml").read_text())
    project.skill(rule="Gutted.")
    project.server.script = judged(lambda call: "alpha beta" if call.skilled else "alpha")
    gate = project.study("gate", "--against", "old.yaml", *JUDGE).json["gate"]
    assert gate["status"] == "fail"
    assert {each["metric"] for each in gate["suspects"]} == {"2. beta"}

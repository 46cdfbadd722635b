"""A later run cites the proof of its judge, and a gate does not trust a lenient one."""

import json
from pathlib import Path

import pytest
from judging import JUDGE, asserting, honest, lenient
from server import MARK, Answer, judged
from sharing import shared_run

WORDS = ("backups", "indexes", "quotas", "limits", "alerts")
ASSERTIONS = [f"Recommends {word}" for word in WORDS]
CLEARED = "told right from wrong in plain cases"
DISTRUSTED = "These scores cannot be trusted."
LENIENT = "is too lenient to use"


def prove(project, holds, path="suite.yaml"):
    project.server.script = judged(lambda call: " ".join(WORDS), holds)
    return project.run("check", path, "--prove", *project.model, *JUDGE)


def cited(result):
    return result.json["judge_proof"]["verdict"]


def gate(project, *flags):
    project.write("old.yaml", Path("skill.yaml").read_text())
    project.skill(rule=f"Do follow the {MARK}.")
    return project.study("gate", "--against", "old.yaml", "--margin", 0.5, *JUDGE, *flags)


@shared_run
def cleared(project):
    asserting(project, 8, *ASSERTIONS)
    prove(project, honest)
    return project.compare(*JUDGE)


@shared_run
def rejected(project):
    asserting(project, 8, *ASSERTIONS)
    prove(project, lenient)
    return project.compare(*JUDGE)


@pytest.mark.parametrize("form", ["terminal", "markdown", "html"])
def test_every_format_cites_a_sound_judge(project, cleared, form):
    assert CLEARED in project.run("report", cleared.json["run"], "--format", form).text


@pytest.mark.parametrize("form", ["terminal", "markdown", "html"])
def test_every_format_warns_once_of_a_lenient_judge(project, rejected, form):
    assert project.run("report", rejected.json["run"], "--format", form).text.count(LENIENT) == 1


def page_of(project, command, *flags):
    """Run a command in which the skill is far ahead, by the word of the rejected judge."""

    def answer(call):
        return " ".join(WORDS) if call.skilled else "No idea."

    project.server.script = judged(answer, honest)
    return project.study(command, *JUDGE, "--seed", 1, *flags, as_json=False).text


@pytest.mark.parametrize(
    "words",
    [
        ("compare",),
        ("compare", "--versus", "old.yaml"),
        ("compare", "--aa"),
        ("ablate", "--yes"),
        ("matrix", "--targets", "scripted"),
    ],
    ids=" ".join,
)
def test_a_page_opens_with_the_doubt_of_a_lenient_judge(project, rejected, words):
    project.skill("old.yaml", rule="Guess.")
    page = page_of(project, *words)
    assert f"x 1 repeat {DISTRUSTED}" in page


def test_a_gain_by_a_lenient_judge_s_grades_is_no_reason_to_keep_a_skill(project, rejected):
    page = page_of(project, "compare")
    assert "Next: Decide nothing from this run. Name another --judge-model" in page
    assert "Keep it" not in page


def test_a_fall_by_a_lenient_judge_s_grades_is_no_reason_to_undo_an_edit(project, rejected):
    page_of(project, "compare")
    project.skill(rule="Guess.")
    page = page_of(project, "compare")
    assert "Since the last run" in page
    assert "Next: Decide nothing from this run." in page


def test_a_sound_judge_s_scores_are_not_doubted(project, cleared):
    assert DISTRUSTED not in page_of(project, "compare")


def test_the_json_has_the_proof_and_its_warning(rejected):
    assert cited(rejected) == "too lenient"
    assert rejected.json["warning_kinds"].count("lenient_judge") == 1


def test_a_sample_of_the_suite_cites_it_too(project, cleared):
    assert cited(project.compare(*JUDGE, "--sample", 2)) == "sound"


def test_another_effort_is_another_judge(project, cleared):
    result = project.compare(*JUDGE, "--sample", 1, "--judge-reasoning-effort", "low")
    assert cited(result) == "unproved"


def test_an_edited_suite_is_unproved(project, cleared):
    asserting(project, 1, "Recommends tests")
    assert "The judge is untested on this suite" in project.compare(*JUDGE, as_json=False).text


def test_another_version_of_the_judge_is_not_cleared(project, cleared):
    script = judged(lambda call: "a new answer", honest)
    project.server.script = lambda call: Answer(script(call), model="scripted-2")
    assert cited(project.compare(*JUDGE, "--sample", 1, "--seed", 5)) == "inconclusive"


def test_a_run_that_no_judge_grades_cites_nothing(project, rejected):
    project.suite(1)
    assert project.compare(*JUDGE).json["judge_proof"] is None


def test_a_gate_passes_with_a_sound_judge(project, cleared):
    assert gate(project).json["gate"]["status"] == "pass"


def test_a_gate_does_not_pass_with_a_lenient_judge(project, rejected):
    result = gate(project, "--strict")
    assert (result.code, result.json["gate"]["status"]) == (1, "inconclusive")
    assert "too lenient" in result.json["gate"]["reasons"][0]


def test_a_gate_claims_no_power_from_a_lenient_judge(project, rejected):
    assert gate(project).json["gate"]["harmless_pass_chance"] is None


def test_editing_the_suite_does_not_clear_a_lenient_judge(project, rejected):
    asserting(project, 9, *ASSERTIONS)
    assert gate(project).json["gate"]["status"] == "inconclusive"


def test_nothing_is_trimmed_on_the_word_of_a_lenient_judge(project, rejected):
    result = project.study("ablate", "--trim", "short.yaml", "--margin", 0.5, "--yes", *JUDGE)
    assert "too lenient" in result.json["trim"]["reason"]
    assert not Path("short.yaml").exists()


def test_a_pack_cites_the_proofs_of_its_skills(project):
    for name in ("one", "two"):
        project.write(
            f"pack/{name}/SKILL.md", f"---\nname: {name}\ndescription: Is {name}.\n---\nHi"
        )
        evals = {"evals": [{"id": 1, "prompt": f"task {name}", "assertions": ASSERTIONS}]}
        project.write(f"pack/{name}/evals/evals.json", json.dumps(evals))
    prove(project, honest, "pack")
    assert cited(project.run("compare", "pack", *project.model, *JUDGE, "--json")) == "sound"


def test_a_matrix_cites_the_proof(project, rejected):
    result = project.study("matrix", "--targets", "scripted", *JUDGE)
    assert cited(result) == "too lenient"
    assert result.warned(LENIENT)

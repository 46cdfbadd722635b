"""Trials that could not have shown the opposite give no verdict."""

import threading
from pathlib import Path

import pytest
from conftest import finish
from repository import commit, outcome, reasons, run_gate, write_evals, write_skill
from server import MARK, Answer, calls, judged

CUT_OFF = Answer("Let me think", "length")
ONCE = ("--repeats", 1)


@pytest.mark.parametrize("answer", [CUT_OFF, Answer("yes", "length"), Answer("")])
def test_arms_with_no_whole_answer_are_not_equivalent(project, answer):
    project.suite(80)
    project.server.script = lambda call: answer
    result = project.compare(*ONCE)
    assert {row["verdict"] for row in result.json["comparisons"]} == {"inconclusive"}
    assert (result.row()["blank_pairs"], result.row()["cases_needed"]) == (80, None)
    assert "both answers were cut off or missing" in project.compare(*ONCE, as_json=False).text


def test_arms_that_both_reach_the_step_limit_are_not_equivalent(project):
    project.suite(80)
    project.server.script = lambda call: calls("search")
    assert project.compare(*ONCE, "--max-steps", 1).row()["verdict"] == "inconclusive"


def test_a_few_cut_off_pairs_do_not_hide_a_clear_gain(project):
    project.suite(40)
    project.server.script = lambda c: CUT_OFF if c.number < 2 else "yes" if c.skilled else "no"
    assert project.compare(*ONCE).row()["verdict"] == "better"


def test_a_skill_whose_answers_alone_are_cut_off_is_worse(project):
    project.server.script = lambda call: CUT_OFF if call.skilled else "yes"
    assert project.compare(*ONCE).row()["verdict"] == "worse"


def test_an_exported_table_keeps_what_its_cut_off_trials_could_not_show(project):
    project.suite(80)
    project.server.script = lambda call: CUT_OFF
    project.compare(*ONCE, "--out", "run")
    project.run("report", "run", "--out", "trials.csv")
    assert project.run("analyze", "trials.csv", "--json").row()["verdict"] == "inconclusive"


@pytest.mark.parametrize("answer", [Answer("yes", "length"), CUT_OFF, "always wrong"])
def test_nothing_is_trimmed_on_trials_that_could_show_no_drop(project, answer):
    project.suite(80)
    project.server.script = lambda call: answer
    result = project.study("ablate", *ONCE, "--trim", "short.yaml")
    assert "removable" not in [section["verdict"] for section in result.json["sections"]]
    assert not Path("short.yaml").exists()


def gate_on(project, script, size=100, each=lambda n: {}):
    project.suite(size, each)
    project.skill("old.yaml", rule="Old.")
    project.server.script = script
    return project.study("gate", "--against", "old.yaml", *ONCE, "--strict")


def test_a_gate_does_not_pass_on_cases_that_were_cut_off_in_both_versions(project):
    result = gate_on(project, lambda call: "yes" if call.number < 2 else CUT_OFF)
    assert (outcome(result), "In 98 pairs" in reasons(result)) == ((1, "inconclusive"), True)


def test_a_critical_case_that_was_cut_off_in_both_versions_blocks_a_pass(project):
    result = gate_on(
        project, lambda call: "yes" if call.number else CUT_OFF, each=lambda n: {"critical": not n}
    )
    assert reasons(result) == "Neither version gave a whole answer to a critical case: c0."


def test_a_gate_does_not_pass_where_the_old_version_had_no_score_to_lose(project):
    result = gate_on(project, lambda call: "yes" if call.number < 2 else "no")
    assert (outcome(result), "scores only 2%" in reasons(result)) == ((1, "inconclusive"), True)


@pytest.mark.parametrize("command", ["compare", "ablate"])
def test_a_baseline_cached_from_another_model_version_gives_no_verdict(project, command):
    project.server.script = lambda call: "no"
    project.study(command, *ONCE, "--yes" if command == "ablate" else "--no-offline")
    project.skill(rule=f"Follow the {MARK}.", tone="New words.")
    project.server.script = lambda call: Answer("yes", model="scripted-2")
    result = project.study(command, *ONCE)
    assert (result.code, result.json["comparisons"]) == (3, [])
    assert "different model versions" in result.json["stopped"]
    assert project.study(command, *ONCE, "--confirm").code == 0


def test_arms_graded_by_different_versions_of_the_judge_give_no_verdict(project):
    project.suite(8, lambda n: {"assertions": ["It is right."]}, metrics=None)
    flags = (*ONCE, "--judge-model", "judge")
    project.server.script = judged(lambda call: "first", lambda item, document: False)
    project.compare(*flags)
    project.skill(rule="New words.")
    lenient = judged(lambda call: "second", lambda item, document: True)
    project.server.script = lambda call: (
        Answer(lenient(call), model="judge-2") if call.body["model"] == "judge" else "second"
    )
    result = project.compare(*flags)
    assert (result.code, "versions of the judge" in result.json["stopped"]) == (3, True)


def with_unreadable_files(project, body):
    write_skill(project, "parcels", body)
    write_evals(project, "parcels/evals/evals.json", 80)
    project.write("parcels/references/guide.md", "The rules.")
    project.server.script = lambda call: (
        calls("read_skill_file", name="parcels", path="guide.md")
        if call.tools and not call.results
        else "yes"
    )


def test_file_reads_that_all_fail_are_named_with_their_error(project):
    with_unreadable_files(project, "Read the guide.")
    result = project.run("compare", "parcels", *project.model, *ONCE, "--json")
    assert result.warned("Every attempt to read a file of the skill failed (80 of them)")
    assert result.warned("there is no such file")


def test_a_gate_does_not_pass_a_skill_whose_files_were_never_reached(project):
    with_unreadable_files(project, "Read the guide.")
    commit()
    with_unreadable_files(project, "Guess.")
    result = run_gate(project, "parcels")
    assert (outcome(result), "never worked" in reasons(result)) == ((0, "inconclusive"), True)


def test_no_section_is_removable_from_a_skill_whose_files_were_never_reached(project):
    with_unreadable_files(project, "## Guide\nRead the guide.\n## Tone\nBe brief.")
    result = project.run("ablate", "parcels", *project.model, *ONCE, "--json")
    assert [section["verdict"] for section in result.json["sections"]] == ["untested", "untested"]


@pytest.mark.parametrize("flags", [["--aa"], ["--arms", "placebo,skill"]])
def test_a_flag_that_with_would_drop_is_refused(project, flags):
    project.write("other.yaml", {"name": "other", "sections": {"a": "Other."}})
    result = project.compare("--with", "other.yaml", *flags)
    assert (result.code, flags[0] in result.err, project.server.calls) == (2, True, [])


def test_a_second_run_into_a_folder_in_use_is_refused_and_the_first_is_whole(project):
    started = threading.Event()
    go_on = threading.Event()

    def held(call):
        started.set()
        go_on.wait(60)
        return "yes"

    project.server.script = held
    arguments = ("compare", "skill.yaml", "suite.yaml", *project.model, *ONCE, "--out", "run")
    first = project.spawn(*arguments)
    assert started.wait(60)
    second = project.run(*arguments, "--seed", 1)
    go_on.set()
    assert (second.code, "Another run is writing" in second.err) == (2, True)
    assert (finish(first).code, len(project.trials("run"))) == (0, 90)
    assert project.run(*arguments).code == 0


def test_a_new_description_does_not_pass_where_the_model_loads_neither_version(project):
    project.suite(60)
    project.write("old.yaml", Path("skill.yaml").read_text().replace("Helps.", "Use for parcels."))
    project.server.script = lambda call: "yes"
    result = project.study("gate", "--against", "old.yaml", *ONCE)
    assert (outcome(result), "loaded neither" in reasons(result)) == ((0, "inconclusive"), True)

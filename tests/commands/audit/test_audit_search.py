"""Which skills an audit finds, and what it says without running them."""

import json
import os

from skill_folders import audit, by_name, rows_of, write_skill

QUICK = ["--yes", "--repeats", "1", "--arms", "bare,skill"]


def test_a_collection_without_evals_needs_no_model(project):
    write_skill(project, "one", cases=0)
    result = project.run("audit", "skills")
    assert (result.code, "none could be tested" in result.text) == (0, True)


def test_like_descriptions_are_named_with_trigger(project):
    write_skill(project, "tests", 0, "Use when the user writes or fixes unit tests in Go.")
    write_skill(project, "testing", 0, "Use when the user wants unit tests for Go code.")
    write_skill(project, "invoices", 0, "Use when the user wants fields from an invoice.")
    result = project.run("audit", "skills", "--out", "run", as_json=True)
    pairs = [{each["first"], each["second"]} for each in result.json["audit"]["overlaps"]]
    assert pairs == [{"tests", "testing"}]
    assert "`skilleval trigger` measures" in project.run("report", "run").text


def test_a_copy_for_another_agent_is_run_once_and_named(project):
    write_skill(project, "good", cases=2)
    write_skill(project, "good", cases=2, folder="skills/for-codex")
    result = audit(project, *QUICK)
    assert len(result.json["skills"]) == 1
    assert result.warned("copies of other skills")


def test_two_skills_of_one_name_get_a_row_and_a_folder_each(project):
    write_skill(project, "good", cases=2)
    write_skill(project, "good", cases=2, folder="skills/more", description="Another.")
    assert {row["stage"] for row in audit(project, *QUICK).json["skills"]} == {"good", "good-2"}


def test_a_yaml_skill_meets_the_suite_of_its_name(project):
    project.skill("skills/quiz.yaml")
    project.write("suites/quiz.yaml", (project.folder / project.suite(2)).read_text())
    result = project.run("audit", "skills", "suites", *project.model, *QUICK, as_json=True)
    assert rows_of(result)["helper"]["cases"] == 2


def test_a_skill_can_be_named_with_its_suite(project):
    project.suite(2)
    assert rows_of(project.study("audit", *QUICK))["helper"]["cases"] == 2


def test_a_suite_with_no_skill_is_named(project):
    write_skill(project, "one", cases=0)
    project.write("skills/stray.yaml", (project.folder / project.suite(2)).read_text())
    assert project.run("audit", "skills", as_json=True).warned("skills/stray.yaml")


def test_a_skill_that_does_not_load_stops_no_other(project):
    write_skill(project, "good", cases=2)
    project.write("skills/torn/SKILL.md", "")
    rows = rows_of(audit(project, *QUICK))
    assert (rows["torn"]["verdict"], rows["good"]["cases"]) == ("untested", 2)
    assert "skills/torn/SKILL.md" in rows["torn"]["reason"]


def test_skip_missing_runs_the_rest_of_a_suite_and_names_what_it_left(project):
    write_skill(project, "good", cases=0)
    check = [{"type": "contains", "value": "yes"}]
    cases = [{"id": n, "prompt": f"good {n}", "assertions": check} for n in range(2)]
    cases[0]["files"] = ["gone.txt"]
    project.write("skills/good/evals/evals.json", json.dumps({"evals": cases}))
    result = audit(project, *QUICK, "--skip-missing")
    assert rows_of(result)["good"]["cases"] == 1
    assert result.warned("good: Skipped")


def test_a_missing_judge_leaves_only_the_judged_skills_untested(project):
    project.server.script = by_name
    write_skill(project, "good", cases=2)
    write_skill(project, "judged", cases=2, assertions=["It is polite."])
    rows = rows_of(audit(project, *QUICK))
    assert (rows["judged"]["verdict"], rows["good"]["delta"]) == ("untested", 1)
    assert "--judge-model" in rows["judged"]["reason"]


def test_a_missing_judge_that_every_skill_needs_is_an_error(project):
    write_skill(project, "judged", cases=2, assertions=["It is polite."])
    result = audit(project, *QUICK)
    assert (result.code, "--judge-model" in result.err) == (2, True)


def test_a_mistyped_path_is_an_error(project):
    write_skill(project, "good", cases=2)
    result = project.run("audit", "skills", "skils", *project.model, *QUICK)
    assert (result.code, project.server.calls) == (2, [])


def test_a_skills_own_evals_come_before_a_suite_of_its_name(project):
    write_skill(project, "review", cases=2)
    project.write("skills/elsewhere/review.yaml", (project.folder / project.suite(3)).read_text())
    result = audit(project, *QUICK)
    assert rows_of(result)["review"]["suite"] == "skills/review/evals/evals.json"
    assert result.warned("skills/elsewhere/review.yaml")


def test_names_that_are_not_utf8_stop_no_skill(project):
    latin = os.fsdecode(b"caf\xe9")
    write_skill(project, "good", cases=2)
    project.write(f"skills/good/references/{latin}.md", "More.")
    project.write(f"skills/{latin}/SKILL.md", "---\nname: cafe\ndescription: Coffee.\n---\nText.")
    result = audit(project, *QUICK)
    assert sorted(row["cases"] for row in result.json["skills"]) == [0, 2]
    assert result.warned("files whose names are not UTF-8")


def test_a_sample_is_named(project):
    write_skill(project, "good")
    assert audit(project, *QUICK, "--sample", "2").warned("only 2 of the 10 cases")

"""Given a skill, `init` sets up the evals of that skill."""

import json
from pathlib import Path

import pytest
from drafting import drafter
from notes_skill import SKILL, folder, run
from server import judged

EVALS = Path("notes/evals/evals.json")
OLD_CASE = {"id": 1, "prompt": "q 1", "assertions": ["alpha"]}


@pytest.fixture(autouse=True)
def skill_without_evals(project):
    project.write("notes/SKILL.md", SKILL)
    project.server.script = drafter


def entries():
    return json.loads(EVALS.read_text())["evals"]


@pytest.mark.parametrize("named", ["notes", "notes/SKILL.md"])
def test_it_writes_the_skill_s_evals_and_no_starter(project, named):
    assert project.run("init", named).code == 0
    assert set(Path("notes").rglob("*.*")) == {EVALS, Path("notes/SKILL.md")}
    assert json.loads(EVALS.read_text())["skill_name"] == "notes"


def test_blank_cases_pass_check_and_are_named(project):
    project.run("init", "notes")
    result = project.run("check", "notes")
    assert result.code == 0
    assert "not filled in yet" in result.out


def test_blank_cases_earn_no_verdict(project):
    project.run("init", "notes")
    result = run(project)
    assert result.code == 2
    assert not project.server.calls


def test_the_cases_that_are_filled_in_run_and_the_rest_are_named(project):
    project.run("init", "notes")
    project.write(EVALS, json.dumps({"evals": [OLD_CASE, *entries()[1:]]}))
    project.server.script = judged(lambda call: "alpha")
    assert run(project).warned("Skipped 9 cases")


def test_a_case_with_assertions_and_no_prompt_is_an_error(project):
    folder(project, {"evals": [{"id": 1, "prompt": "", "assertions": ["alpha"]}]})
    assert project.run("check", "notes").code != 0


def test_a_model_drafts_the_cases(project):
    assert project.run("init", "notes", "--cases", 10, *project.model).code == 0
    assert [case["drafted"] for case in entries()] == [True] * 10


def test_drafts_take_the_place_of_untouched_blank_cases(project):
    project.run("init", "notes")
    project.run("init", "notes", "--cases", 4, *project.model)
    assert [bool(case["prompt"]) for case in entries()] == [True] * 4


def test_a_skill_that_has_cases_is_left_alone(project):
    folder(project, {"evals": [OLD_CASE]})
    result = project.run("init", "notes", *project.model)
    assert "already has 1 case" in result.out
    assert entries() == [OLD_CASE]
    assert not project.server.calls


def test_a_suite_of_another_tool_is_not_hidden_by_blank_cases(project):
    tests = "prompts: ['{{q}}']\ntests:\n- vars: {q: one}\n  assert: [{type: equals, value: a}]\n"
    project.write("notes/evals/promptfooconfig.yaml", tests)
    assert "promptfooconfig.yaml" in project.run("init", "notes").out
    assert not EVALS.exists()


def test_drafts_that_hide_a_suite_of_another_tool_say_so(project):
    tests = "prompts: ['{{q}}']\ntests:\n- vars: {q: one}\n  assert: [{type: equals, value: a}]\n"
    project.write("notes/evals/promptfooconfig.yaml", tests)
    result = project.run("init", "notes", "--extend", "--cases", 2, *project.model)
    assert "promptfooconfig.yaml only if you name it" in " ".join(result.out.split())


def test_linked_evals_stay_linked(project):
    project.write("common.json", json.dumps({"evals": [OLD_CASE]}))
    EVALS.parent.mkdir()
    EVALS.symlink_to("../../common.json")
    project.run("init", "notes", "--extend", "--cases", 2, *project.model)
    assert EVALS.is_symlink()
    assert len(entries()) == 3


@pytest.mark.parametrize("cases", [1, 2, 5])
def test_a_suite_without_a_negative_case_gets_a_near_miss(project, cases):
    folder(project, {"evals": [OLD_CASE]})
    project.run("init", "notes", "--extend", "--cases", cases, *project.model)
    assert [case.get("should_trigger") for case in entries()].count(False) == 1


def test_near_misses_can_be_drafted_alone(project):
    project.run("init", "notes", "--near-misses", "--cases", 3, *project.model)
    assert [case["should_trigger"] for case in entries()] == [False] * 3


def test_a_flag_for_drafts_is_refused_without_a_skill(project):
    assert project.run("init", "new", "--near-misses").code == 2
    assert not Path("new").exists()


def test_the_starter_points_to_the_skills_beside_it(project):
    project.write("repo/skills/notes/SKILL.md", SKILL)
    assert "skilleval init repo/skills/notes" in project.run("init", "repo").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_old_cases_keep_every_byte(project, encoding):
    old = '{"evals": [\r\n\t{"id": 1, "prompt": "Un café à emporter", "expected_output": 1.10}'
    end = "\r\n]}"
    EVALS.parent.mkdir()
    EVALS.write_bytes((old + end).encode(encoding))
    project.run("init", "notes", "--extend", "--cases", 2, *project.model)
    text = EVALS.read_bytes().decode(encoding)
    assert text.startswith(old + ",\r\n\t{")
    assert text.endswith(end)
    assert len(json.loads(text)["evals"]) == 3


def test_one_case_alone_becomes_a_list(project):
    folder(project, OLD_CASE)
    project.run("init", "notes", "--extend", "--cases", 2, *project.model)
    assert json.loads(EVALS.read_text())[0] == OLD_CASE


def test_blank_cases_never_replace_the_suite_of_a_lone_markdown_skill(project):
    project.write("lone.md", SKILL)
    project.run("init", "lone.md")
    filled_in = json.dumps({"evals": [OLD_CASE]})
    (suite,) = Path().glob("*-suite.yaml")
    suite.write_text(filled_in)
    assert project.run("init", "lone.md").code == 2
    assert suite.read_text() == filled_in


def test_private_evals_stay_private_when_drafts_are_added(project):
    project.write(str(EVALS), json.dumps({"evals": [OLD_CASE]}))
    EVALS.chmod(0o600)
    project.run("init", "notes", "--extend", "--cases", 1, *project.model)
    assert len(entries()) == 2
    assert EVALS.stat().st_mode & 0o777 == 0o600

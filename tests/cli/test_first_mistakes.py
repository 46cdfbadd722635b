"""A newcomer's mistakes get a message that leads on."""

import sys
from pathlib import Path

import pytest
from drafting import drafter
from following import commands_in, follow, run_as_printed, the_one
from repository import commit
from skill_folders import by_name, write_skill

SMALL = ("--repeats", 1, "--arms", "bare,skill")


@pytest.fixture(autouse=True)
def skills(project):
    write_skill(project, "good-notes", 6)
    project.server.script = by_name


@pytest.fixture
def no_local_extra(monkeypatch):
    """Python takes a None among its modules for one that is not installed."""
    monkeypatch.setitem(sys.modules, "onnxruntime", None)


@pytest.mark.parametrize("typed", ["skills/good-ntes", "good-notes"])
@pytest.mark.parametrize("flags", [("--cases", 10), ("--cases", 40), ("--extend",)])
def test_drafts_for_a_misnamed_skill_get_its_name_and_no_starter(project, typed, flags):
    result = project.run("init", typed, *flags)
    assert result.code == 2
    assert "Did you mean 'skills/good-notes'?" in result.err
    assert not Path(typed).exists()


def test_drafts_for_a_whole_repository_get_the_name_of_a_skill(project):
    assert "such as 'skills/good-notes'" in project.run("init", "--cases", 10).err


def test_a_starter_under_a_misspelt_name_points_to_the_skill(project):
    assert "skilleval init skills/good-notes" in project.run("init", "skills/good-ntes").out


def test_a_starter_under_a_new_name_points_to_no_skill(project):
    result = project.run("init", "skills/invoices")
    assert result.code == 0
    assert "good-notes" not in result.out


def test_a_skill_named_without_its_folder_is_suggested(project):
    result = project.run("compare", "good-notes", *project.model)
    assert "Did you mean 'skills/good-notes'?" in result.err


@pytest.mark.usefixtures("no_local_extra")
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("audit", "skills"), "skilleval.toml"),
        (("audit", "skills", "--model", "anthropic/claude-haiku-4-5"), "ANTHROPIC_API_KEY"),
        (("init", "new"), "That needs a model."),
    ],
)
def test_the_embedded_model_is_not_offered_without_its_extra(project, arguments, advice):
    result = project.run(*arguments)
    assert advice in result.text
    assert "--model local" not in result.text


@pytest.mark.parametrize("command", ["audit", "compare"])
def test_a_limit_without_a_price_is_not_offered_again(project, command):
    stopped = project.run(command, "skills/good-notes", *project.model, *SMALL, "--max-cost", 5)
    assert "same command" not in stopped.text
    (going_on,) = [line for line in commands_in(stopped.out) if f" {command} " in line]
    assert "--max-cost" not in going_on
    assert run_as_printed(project, f"{going_on} --yes").code == 0


def test_a_gate_says_that_the_model_s_setting_is_not_merged(project):
    commit()
    project.write("skilleval.toml", f'model = "scripted"\napi-base = "{project.server.url}"\n')
    write_skill(project, "good-notes", 6, "Takes notes.")
    flags = ("--against", "main", "--repeats", 1, "--recheck", "critical")
    refused = project.run("gate", "skills", *flags)
    assert "The settings at main name no model." in refused.err
    assert "good-notes" in the_one(follow(project, refused), "--accept-suite").out


def test_a_gate_with_no_model_anywhere_asks_for_one(project):
    commit()
    write_skill(project, "good-notes", 6, "Takes notes.")
    assert "No model is named." in project.run("gate", "skills", "--against", "main").err


def test_keys_for_an_agent_are_warned_of_once(project):
    skill = Path("skills/good-notes/SKILL.md")
    skill.write_text(skill.read_text().replace("---\n", "---\nargument-hint: topic\n", 1))
    result = project.run("compare", skill.parent, *project.model, *SMALL)
    assert result.text.count("`argument-hint`") == 1


def test_a_run_with_no_verdict_does_not_offer_to_confirm_it(project):
    compare = ("compare", "skills/good-notes", *project.model, *SMALL)
    project.run(*compare)
    write_skill(project, "good-notes", 6, "Takes notes.")
    assert "--confirm" not in project.run(*compare, "--offline").out
    assert "2 versions were tried" in project.run(*compare).text


def test_an_audit_does_not_run_two_numbers_together(project):
    write_skill(project, "new-one", 0)
    result = project.run("audit", "skills", *project.model, *SMALL, "--yes")
    assert "Keep 1. It could not test 1." in result.text


def test_a_review_shows_no_lines_for_evidence_that_it_lacks(project):
    project.server.script = drafter
    project.run("init", "skills/good-notes", "--extend", "--cases", 2, *project.model)
    result = project.run("review", "--drafts", "skills/good-notes")
    assert "Check:" in result.out
    assert "Proof:" not in result.out
    assert "Bare model:" not in result.out


def test_near_misses_are_not_said_to_favour_the_skill(project):
    project.server.script = drafter
    flags = ("--extend", "--near-misses", "--cases", 2)
    result = project.run("init", "skills/good-notes", *flags, *project.model)
    assert "Wrote 2" in result.out
    assert "favour" not in result.out


def test_a_trimmed_copy_among_the_reports_is_none_of_the_repository_s_skills(project):
    write_skill(project, "good-notes-trimmed", 0, folder="reports")
    project.skill("reports/helper-trimmed-2.yaml")
    write_skill(project, "weekly", 0, folder="reports")
    checked = project.run("check", ".").out
    assert "trimmed" not in checked
    assert "reports/weekly/SKILL.md" in checked


def test_a_trimmed_copy_is_read_when_it_is_named(project):
    write_skill(project, "good-notes-trimmed", 0, folder="reports")
    assert "SKILL.md: ok" in project.run("check", "reports/good-notes-trimmed").out

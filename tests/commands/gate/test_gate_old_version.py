"""The old version is a git ref, a path or a saved run, and `gate` says when it cannot be used."""

from pathlib import Path

import pytest
from gating import edit, gate
from repository import commit, git, outcome, reasons
from server import MARK
from sharing import shared_run


def test_a_new_skill_is_gated_against_bare(project):
    Path("skill.yaml").unlink()
    commit()
    edit(project, lambda call: "no")
    result = gate(project)
    assert outcome(result) == (1, "fail")
    assert result.row("bare")["verdict"] == "worse"


@shared_run
def old_versions(project):
    """Keeps the old version as a file and as a saved run, and then breaks the skill."""
    project.suite(8)
    project.write("old.yaml", Path("skill.yaml").read_text())
    project.server.script = lambda call: "yes"
    project.compare("--out", "saved", "--arms", "bare,skill")
    edit(project, lambda call: "no")


@pytest.mark.parametrize("against", ["saved", "old.yaml"])
@pytest.mark.usefixtures("old_versions")
def test_the_old_version_can_be_a_path_or_a_saved_run(project, against):
    assert outcome(project.study("gate", "--against", against)) == (1, "fail")


@pytest.mark.usefixtures("old_versions")
def test_a_saved_run_of_another_model_is_refused(project):
    other = project.study("gate", "--against", "saved", "--model", "other")
    assert other.code == 2
    assert "Give --model scripted" in other.err


@pytest.mark.usefixtures("old_versions")
def test_a_saved_run_of_another_suite_is_refused(project):
    project.suite(9)
    assert "another suite" in project.study("gate", "--against", "saved").err


def test_a_ref_outside_a_repository_is_refused(project):
    assert "git cannot look it up" in gate(project).err


@pytest.fixture
def two_commits(project):
    commit()
    edit(project)
    commit()


@pytest.mark.usefixtures("two_commits")
def test_a_misspelt_ref_gets_its_fix(project):
    assert "Check the name" in project.study("gate", "--against", "mian").err


@pytest.mark.usefixtures("two_commits")
def test_a_ref_that_a_shallow_clone_lacks_gets_its_fix(project, monkeypatch):
    git("clone", "--depth", "1", project.folder.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    result = project.study("gate", "--against", "HEAD~1")
    assert result.code == 2
    assert "fetch-depth: 0" in result.err


@pytest.fixture
def arguments(project):
    """Commits a skill with a file of notes, and returns the arguments that gate it."""
    project.suite(40)
    project.write("pack/SKILL.md", "---\nname: pack\n---\nSee notes.md.\n")
    project.write("pack/notes.md", "old")
    commit()
    project.server.script = lambda call: "yes"
    return ("gate", "pack", "suite.yaml", "--against", "main", *project.model, "--json")


def test_a_file_that_git_ignores_is_no_change(project, arguments):
    project.write(".gitignore", "*.log")
    project.write("pack/run.log", "ignored")
    assert project.run(*arguments).json["gate"]["unchanged"]


def test_a_changed_file_that_no_run_shows_blocks_a_pass(project, arguments):
    project.write("pack/notes.md", "new")
    result = project.run(*arguments, "--repeats", 1)
    assert outcome(result) == (0, "inconclusive")
    assert "notes.md" in reasons(result)


def test_a_repointed_link_is_a_change(project):
    project.suite(5)
    Path("skill.yaml").rename("v1.yaml")
    edit(project, lambda call: "no")
    Path("skill.yaml").rename("v2.yaml")
    Path("skill.yaml").symlink_to("v1.yaml")
    commit()
    assert gate(project).json["gate"]["unchanged"]
    Path("skill.yaml").unlink()
    Path("skill.yaml").symlink_to("v2.yaml")
    assert outcome(gate(project)) == (1, "fail")


@pytest.mark.parametrize("trick", ["broken before", "renamed twice"])
def test_a_lower_bar_does_not_give_a_pass(project, trick):
    project.suite(40)
    if trick == "broken before":
        project.write("skill.yaml", "name: helper\nowner: me\nsections: {a: b}\n")
    if trick == "renamed twice":
        Path("skill.yaml").unlink()
        project.write("old.yaml", "name: old\nsections: {a: b}\n")
    commit()
    Path("old.yaml").unlink(missing_ok=True)
    edit(project)
    assert outcome(gate(project, "--repeats", 1)) == (0, "inconclusive")


def test_a_mistaken_flag_destroys_no_input(project):
    assert project.run("gate", "--markdown", "skill.yaml", "suite.yaml", "--against", "x").code == 2
    assert MARK in Path("skill.yaml").read_text()

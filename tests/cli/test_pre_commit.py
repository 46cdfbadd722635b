"""The pre-commit hook checks what a commit touches, and nothing else."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, Result, tool
from repository import commit, git, write_evals, write_skill

from skilleval.cli.pre_commit import main

SKILL = "skills/parcels/SKILL.md"
EVALS = "skills/parcels/evals/evals.json"
GUIDE = "skills/parcels/references/guide.md"
FIXTURE = "skills/parcels/evals/files/list.txt"
BROKEN = '{"evals": ['


@pytest.fixture
def repository(project):
    """Commits a sound skill, beside one whose evals are broken."""
    write_skill(project, "skills/parcels", "Read [it](references/guide.md), [too](../common.md).")
    case = {
        "prompt": "Sort it.",
        "assertions": ["It is sorted."],
        "files": ["evals/files/list.txt"],
    }
    project.write(EVALS, json.dumps({"evals": [case]}))
    for name in (GUIDE, FIXTURE, "skills/common.md", "skills/parcels/notes.md"):
        project.write(name, "Text.")
    write_skill(project, "skills/labels", name="labels")
    project.write("skills/labels/evals/evals.json", BROKEN)
    commit()
    return project


@pytest.fixture
def hook(repository, capsys):
    def run(*names):
        code = main(names)
        return Result(code, *capsys.readouterr())

    return run


@pytest.mark.parametrize("name", [SKILL, EVALS, GUIDE, FIXTURE, "skills/common.md"])
def test_any_file_of_a_skill_has_that_skill_and_its_evals_checked(hook, name):
    result = hook(name)
    assert result.code == 0
    assert f"{SKILL}: ok" in result.out
    assert f"{EVALS}: ok" in result.out
    assert "Checked 2 files" in result.out


def test_an_error_stops_the_commit(repository, hook):
    repository.write(EVALS, BROKEN)
    result = hook(EVALS)
    assert result.code == 1
    assert f"{EVALS}: 1 error" in result.out


def test_unrelated_yaml_and_json_pass_in_silence(repository, hook):
    names = [
        repository.write("package.json", '{"name": "site", "scripts": {"tests": "x"}}'),
        repository.write("compose.yaml", "services: ["),
        repository.write(".github/workflows/ci.yml", "on: push\n"),
    ]
    assert hook(*names) == Result(0, "", "")


def test_a_repository_without_skills_passes(repository, hook):
    git("rm", "-r", ".")
    assert hook() == Result(0, "", "")


@pytest.mark.parametrize("name", [GUIDE, FIXTURE, "skills/common.md"])
def test_deleting_a_file_that_is_still_named_stops_the_commit(hook, name):
    git("rm", name)
    result = hook()
    assert result.code == 1
    assert f"still names {name}" in result.out


def test_moving_a_linked_file_stops_the_commit(hook):
    git("mv", GUIDE, "guide.md")
    assert hook("guide.md").code == 1


@pytest.mark.parametrize("name", ["skills/parcels/notes.md", "skills/parcels", "skills/labels"])
def test_what_nothing_names_can_be_deleted(hook, name):
    git("rm", "-r", name)
    assert hook().code == 0


def test_a_deletion_is_seen_between_two_refs(hook, monkeypatch):
    git("rm", GUIDE)
    git("commit", "-m", "delete")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert hook().code == 1


def test_a_suite_is_checked_when_its_table_changes(repository, hook):
    repository.suite(cases="data/cases.csv")
    table = repository.write("data/cases.csv", "id,input,expected\n1,a,b\n1,c,d\n")
    result = hook(table)
    assert result.code == 1
    assert "suite.yaml: 1 error" in result.out


def test_evals_kept_apart_are_checked_with_their_skill(repository, hook):
    write_skill(repository, "skills/stamps", name="stamps")
    write_evals(repository, "evals/stamps/evals.json")
    git("add", "-A")
    assert "skills/stamps/SKILL.md: ok" in hook("evals/stamps/evals.json").out


def test_a_file_that_git_does_not_track_stops_no_commit(repository, hook):
    repository.write("skills/parcels/draft.yaml", "cases: [")
    repository.write("draft/SKILL.md", f"---\nname: [\n---\nSee ../{GUIDE}")
    assert hook(GUIDE).code == 0


def test_args_are_refused(hook):
    result = hook("--prove", SKILL)
    assert result.code == 2
    assert "takes no `args`" in result.err


def test_git_commit_all_is_stopped_by_the_declared_entry(repository):
    (declared,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    entry = declared["entry"].replace("python", shlex.quote(sys.executable), 1)
    Path(repository.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {entry}\n")).chmod(0o755)
    repository.write("yaml.py", "raise SystemExit(0)")
    Path(GUIDE).unlink()
    with pytest.raises(subprocess.CalledProcessError) as raised:
        git("commit", "--all", "-m", "delete")
    assert b"still names" in raised.value.stderr


@pytest.mark.slow
def test_the_real_pre_commit_installs_the_hook_and_runs_it_for_a_deletion(repository, tmp_path):
    """It installs skilleval, with all that it needs, in an environment of its own."""
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit"), "PYTHONPATH": ""}
    git("rm", GUIDE)
    command = [tool("pre-commit"), "try-repo", ROOT]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert f"still names {GUIDE}" in done.stdout

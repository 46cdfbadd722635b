"""`runs` lists a project's runs, and `latest` names the newest."""

import shutil
from pathlib import Path

import pytest
from conftest import DATA
from editing import compare, harmful_edit, say
from repository import commit, git
from sharing import shared_run


@shared_run
def harmed(project):
    return harmful_edit(project)


@pytest.fixture
def small(project):
    project.suite(8)
    project.server.script = lambda call: "yes" if call.skilled else "no"
    project.model += ["--repeats", 1]
    return project


def listed(project, *arguments, key="run"):
    return [run[key] for run in project.run("runs", *arguments, "--json").json["runs"]]


def test_runs_of_every_command_are_listed_newest_first_without_their_stages(small):
    small.compare("--out", "../elsewhere")
    small.skill(rule="Guess.")
    small.study("gate", "--against", "../elsewhere")
    assert listed(small, key="command") == ["gate", "compare"]
    assert listed(small, key="gate") == ["fail", None]


def test_a_row_has_the_score_the_result_and_the_folder(small):
    small.compare("--out", "first")
    assert "compare helper scripted 100% better first" in small.run("runs").text


def test_killed_and_damaged_runs_are_listed_as_such(small):
    for name in ("killed", "report", "manifest"):
        small.compare("--out", f"reports/{name}")
    Path("reports/killed/report.json").unlink()
    small.write("reports/report/report.json", "{")
    small.write("reports/manifest/manifest.json", b"\xff")
    small.write("reports/coverage/report.json", "{}")
    assert listed(small, key="status") == ["damaged", "damaged", "unfinished"]


def test_a_project_with_no_runs_says_so(project):
    assert "There is no run of this project yet." in project.run("runs").out


def test_another_project_s_runs_are_not_listed(project, harmed, monkeypatch):
    (project.folder.parent / "other").mkdir()
    monkeypatch.chdir("../other")
    assert listed(project) == []
    assert project.run("runs", "helper").code == 2
    assert "there is none yet" in project.run("report", "latest").err


def test_a_repository_is_one_project(small, monkeypatch):
    git("init")
    small.compare("--out", "first")
    (small.folder / "below").mkdir()
    monkeypatch.chdir("below")
    assert listed(small, "helper") == [str(small.folder / "first")]


@pytest.mark.parametrize("skill", ["helper", "skill.yaml"])
def test_a_skill_s_history_is_found_by_name_or_path(project, harmed, skill):
    (series,) = project.run("runs", skill, "--json").json["history"]
    assert series["points"] == harmed.json["history"]
    assert series["folders"] == ["before", "after"]


def test_a_history_keeps_runs_whose_folders_are_gone(small):
    for rule, out in (("One.", "deleted"), ("Two.", "same"), ("Three.", "same")):
        small.skill(rule=rule)
        small.compare("--out", out)
    shutil.rmtree("deleted")
    assert small.run("runs", "helper").out.count("(replaced or deleted)") == 2


def test_two_skills_of_one_name_have_a_table_each(project, harmed):
    say(project, "sorry", "copy.yaml")
    project.run(
        "compare",
        "copy.yaml",
        "suite.yaml",
        *project.model,
        "--judge-model",
        "judge",
        "--sample",
        1,
    )
    history = project.run("runs", "helper", "--json").json["history"]
    assert [series["skill_path"] for series in history] == ["copy.yaml", "skill.yaml"]


def test_a_misspelt_name_gets_a_suggestion(project, harmed):
    assert "Did you mean 'helper'?" in project.run("runs", "helpr").err


@pytest.mark.parametrize(
    "command",
    [
        "report RUN",
        "show RUN c0",
        "diff before RUN",
        "review RUN --sample 1 --json",
        "cache export RUN moved.jsonl",
        "cache import RUN",
        "analyze RUN",
        "cache prune --older-than 99 --keep RUN",
        "plan skill.yaml suite.yaml --from RUN",
    ],
)
def test_latest_stands_for_the_newest_run(project, harmed, command):
    by_word = project.run(*command.replace("RUN", "latest").split())
    by_path = project.run(*command.replace("RUN", "after").split())
    assert (by_word.code, by_word.out.replace("latest", "after")) == (0, by_path.out)


def test_extract_learns_from_latest(project, harmed):
    flags = ("--extractor-model", "writer", "--from-arm", "nowhere", *project.model)
    assert "This run has no arm 'nowhere'." in project.run("extract", "latest", *flags).err


def test_latest_is_the_run_that_started_last_wherever_it_lies(project, harmed):
    compare(project, "--out", "../elsewhere")
    compare(project, "--out", "before")
    assert project.run("report", "latest", "--json").json["run"] == "before"
    shutil.rmtree("before")
    assert project.run("report", "latest", "--json").json["run"].endswith("elsewhere")


def test_a_folder_named_latest_wins(project, harmed):
    shutil.copytree("before", "latest")
    assert project.run("report", "latest", "--json").json["since_last_run"] is None


def test_a_failed_gate_against_latest_fails_again(small):
    small.compare()
    small.skill(rule="Guess.")
    codes = [small.study("gate", "--against", "latest").code for _ in range(2)]
    assert codes == [1, 1]


def test_a_gate_against_latest_fails_an_edit_that_was_already_compared(small):
    small.compare()
    small.skill(rule="Guess.")
    small.compare()
    assert small.study("gate", "--against", "latest").code == 1


def write_another_skill(project):
    sections = {"rule": "Guess."}
    project.write("other.yaml", {"name": "other", "description": "Helps.", "sections": sections})
    project.run("compare", "other.yaml", "suite.yaml", *project.model)


def test_a_gate_against_latest_passes_over_a_run_of_another_skill(small):
    small.compare()
    write_another_skill(small)
    small.skill(rule="Guess.")
    assert small.study("gate", "--against", "latest").code == 1


def test_a_run_of_another_skill_as_latest_earns_no_pass(small):
    write_another_skill(small)
    gate = small.study("gate", "--against", "latest").json["gate"]
    assert gate["status"] == "inconclusive"
    assert "`latest` is a run of another skill, other." in " ".join(gate["reasons"])


def test_a_git_ref_named_latest_wins(small):
    commit()
    git("tag", "latest")
    small.skill(rule="Guess.")
    small.compare()
    assert small.study("gate", "--against", "latest").code == 1


def test_a_stored_index_of_format_1_is_read(project):
    """The sample was written in a folder named /project. Never regenerate it."""
    shutil.copytree(DATA / "format1", project.folder, dirs_exist_ok=True)
    entry = Path("history/index.json").read_text().replace("/project", str(project.folder))
    project.write("../home/history/runs/entry.json", entry)
    assert listed(project, key="status") == ["complete"]

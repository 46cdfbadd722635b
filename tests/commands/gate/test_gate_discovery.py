"""The gate sees every skill and its evals, wherever they lie and however they are linked."""

import shutil
from pathlib import Path

import pytest
from repository import (
    GUTTED,
    commit,
    git,
    outcome,
    propose,
    reasons,
    run_gate,
    statuses,
    write_evals,
    write_skill,
)
from server import MARK, calls


def parcels(project, folder="skills/parcels", size=8):
    write_skill(project, folder)
    write_evals(project, f"{folder}/evals/evals.json", size)


def link(path, target):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to(target)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_skill_behind_a_link_is_gated(project, absolute):
    parcels(project, "lib/parcels")
    link("skills/parcels", Path("lib/parcels").absolute() if absolute else "../lib/parcels")
    commit()
    write_skill(project, "lib/parcels", GUTTED)
    assert outcome(run_gate(project, "skills")) == (1, "fail")


def test_a_skill_in_a_dot_folder_is_gated_once_however_many_links_lead_to_it(project):
    parcels(project, ".agents/skills/parcels")
    link(".claude/skills/parcels", "../../.agents/skills/parcels")
    link(".claude/skills/loop", "..")
    commit()
    write_skill(project, ".agents/skills/parcels", GUTTED)
    result = run_gate(project, ".")
    names = [each["skill"]["name"] for each in result.json["skills"]]
    assert result.code == 1
    assert names.count("parcels") == 1
    assert statuses(result)["parcels"] == "fail"


def test_a_link_that_is_repointed_to_a_gutted_copy_fails(project):
    parcels(project, "lib/parcels")
    link(".claude/skills/parcels", "../../lib/parcels")
    commit()
    write_skill(project, "lib/copy", GUTTED)
    Path(".claude/skills/parcels").unlink()
    link(".claude/skills/parcels", "../../lib/copy")
    assert outcome(run_gate(project, ".")) == (1, "fail")


@pytest.mark.parametrize("paths", ["skills evals", "skills", ".", "skills/parcels"])
def test_evals_beside_the_skills_are_found(project, paths):
    write_skill(project, "skills/parcels")
    write_evals(project, "evals/parcels/evals.json")
    commit()
    write_skill(project, "skills/parcels", GUTTED)
    assert outcome(run_gate(project, *paths.split())) == (1, "fail")


def test_evals_in_a_named_folder_go_to_the_skill_of_their_name(project):
    write_skill(project, "skills/parcels")
    write_evals(project, "tests/parcels/evals.json")
    commit()
    write_skill(project, "skills/parcels", GUTTED)
    assert outcome(run_gate(project, "skills", "tests")) == (1, "fail")


@pytest.fixture
def linked(project):
    """Commits a skill behind a link, its evals apart from it, and a workflow file."""
    write_skill(project, "lib/parcels")
    link(".agents/skills/parcels", "../../lib/parcels")
    write_evals(project, "evals/parcels/evals.json")
    project.write(".github/workflows/a.yml", "jobs: {a: {with: {input: x}}}\n")
    commit()


@pytest.mark.usefixtures("linked")
def test_check_finds_the_same_skills_and_evals(project):
    files = project.run("check", ".agents", ".github/..", "--json").json["files"]
    assert sorted(Path(each["path"]).name for each in files) == [
        "SKILL.md",
        "evals.json",
        "skill.yaml",
        "suite.yaml",
    ]


@pytest.mark.parametrize("path", [".agents/skills/parcels", ".agents"])
@pytest.mark.usefixtures("linked")
def test_compare_finds_the_same_skills_and_evals(project, path):
    result = project.run("compare", path, *project.model, "--repeats", 1, "--json")
    assert result.json["cases"] == 8
    assert result.row()["delta"] == 1


@pytest.fixture(params=[None, '{"evals": []}', '[{"query": "q", "should_trigger": true}]'])
def neighbour(project, request):
    """Guts a second skill, whose evals have no case that a gate can score."""
    evals = request.param
    parcels(project)
    write_skill(project, "skills/labels", name="labels")
    if evals:
        project.write("skills/labels/evals/evals.json", evals)
    commit()
    write_skill(project, "skills/labels", GUTTED, name="labels")


@pytest.mark.usefixtures("neighbour")
def test_a_changed_neighbour_with_no_cases_blocks_a_pass(project):
    assert outcome(run_gate(project, "skills", "--strict")) == (1, "inconclusive")


@pytest.mark.usefixtures("neighbour")
def test_a_changed_neighbour_with_no_cases_is_named_and_the_others_are_gated(project):
    write_skill(project, "skills/parcels", GUTTED)
    result = run_gate(project, "skills")
    assert result.code == 1
    assert statuses(result) == {"labels": "inconclusive", "parcels": "fail"}
    assert result.json["skills"][0]["gate"]["untested"]
    assert "labels untested" in run_gate(project, "skills", as_json=False).text


def test_a_neighbour_that_was_broken_before_is_named_and_the_others_are_gated(project):
    parcels(project)
    write_skill(project, "skills/template", "", name="template")
    commit()
    write_skill(project, "skills/parcels", GUTTED)
    result = run_gate(project, "skills")
    assert outcome(result) == (1, "fail")
    assert result.warned("unchanged, and does not load")


def reads_the_guide(call):
    if not call.results:
        return calls("read_skill_file", name="parcels", path="references/guide.md")
    return "yes" if MARK in str(call.results) else "no"


def test_a_change_in_a_linked_references_folder_is_tested(project):
    parcels(project)
    project.write("common/guide.md", f"Follow the {MARK}.")
    link("skills/parcels/references", "../../common")
    commit()
    project.write("common/guide.md", GUTTED)
    project.server.script = reads_the_guide
    assert outcome(run_gate(project, "skills")) == (1, "fail")


@pytest.mark.parametrize("target", ["../outside/key.txt", ".secrets/key.txt", "private/key.txt"])
def test_a_link_to_a_private_file_is_named_and_not_offered(project, target):
    parcels(project)
    project.write(".gitignore", "private/")
    project.write(target, "private")
    link("skills/parcels/key.txt", f"../../{target}")
    commit()
    result = project.run("compare", "skills/parcels", *project.model, "--repeats", 1, "--json")
    assert result.warned("not given links that lead out")
    assert not any(call.tools for call in project.server.calls)


@pytest.mark.parametrize("file", ["reports/template.md", ".config/rules.md"])
def test_a_change_to_a_file_that_the_skill_names_and_the_model_lacks_cannot_pass(project, file):
    write_skill(project, "skills/parcels", f"Follow the {MARK}, and {file}.")
    write_evals(project, "skills/parcels/evals/evals.json", 60)
    project.write(f"skills/parcels/{file}", "The rules.")
    commit()
    project.write(f"skills/parcels/{file}", GUTTED)
    result = run_gate(project, "skills/parcels", "--strict")
    assert outcome(result) == (1, "inconclusive")
    assert file in reasons(result)


def test_a_skill_md_on_top_does_not_hide_the_skills_beneath_it(project):
    parcels(project)
    commit()
    write_skill(project, "skills/parcels", GUTTED)
    write_skill(project, "skills", name="cover")
    assert statuses(run_gate(project, "skills"))["parcels"] == "fail"


def test_a_moved_skill_is_held_to_its_old_evals(project):
    parcels(project)
    commit()
    shutil.rmtree("skills/parcels")
    write_skill(project, "skills/shipping", GUTTED)
    assert outcome(run_gate(project, "skills")) == (1, "fail")


def test_a_new_skill_with_an_old_one_s_name_cannot_pass(project):
    parcels(project)
    write_evals(project, "evals/copy/evals.json", 60)
    commit()
    write_skill(project, "skills/copy", GUTTED)
    project.server.script = lambda call: "yes"
    result = run_gate(project, "skills", "--strict")
    assert outcome(result) == (1, "inconclusive")
    assert "may take its place" in result.out


def test_installed_skills_that_git_ignores_are_named_and_not_gated(project):
    parcels(project)
    project.write(".gitignore", ".claude/")
    parcels(project, ".claude/skills/other")
    commit()
    result = run_gate(project, ".", "--strict")
    assert outcome(result) == (0, "pass")
    assert result.warned(".claude/skills/other")


def test_an_ignored_skill_that_is_named_is_new_and_never_unchanged(project):
    project.write(".gitignore", "built/")
    commit()
    parcels(project, "built/parcels")
    result = run_gate(project, "built/parcels")
    assert list(result.json["arms"]) == ["bare", "skill"]


def test_a_skill_in_a_submodule_is_held_to_the_commit_that_the_ref_pinned(project, monkeypatch):
    parcels(project, "../shared-skills/parcels")
    monkeypatch.chdir("../shared-skills")
    commit()
    monkeypatch.chdir(project.folder)
    commit()
    git("-c", "protocol.file.allow=always", "submodule", "add", "../shared-skills", "skills")
    commit()
    write_skill(project, "skills/parcels", GUTTED)
    git("-C", "skills", "commit", "-am", "gutted")
    propose()
    assert outcome(run_gate(project, "skills")) == (1, "fail")


def test_a_pack_cannot_pass_on_the_evals_of_its_other_skills(project):
    parcels(project, size=60)
    write_skill(project, "skills/labels", name="labels")
    commit()
    write_skill(project, "skills/labels", GUTTED, name="labels")
    result = run_gate(project, "skills", "--pack", "--strict")
    assert outcome(result) == (1, "inconclusive")
    assert "labels" in reasons(result)


def test_another_tool_s_yaml_in_a_skill_is_a_file_of_the_skill_and_no_suite(project):
    parcels(project)
    project.write("skills/parcels/evals/config.yml", "schema_version: 1\nharbor: {}\n")
    project.write("skills/parcels/assets/job.yaml", "steps:\n  input: a.csv\nmetrics: [loss]\n")
    checked = project.run("check", "skills", "--json")
    assert checked.code == 0
    assert len(checked.json["files"]) == 2
    result = project.run("compare", "skills/parcels", *project.model, "--repeats", 1, "--json")
    assert list(result.json["arms"]["skill"]["tools"]["files_read"]) == ["parcels/assets/job.yaml"]


def test_a_skill_that_the_change_made_too_large_to_load_is_not_passed_over(project):
    parcels(project)
    commit()
    for n in range(250):
        project.write(f"padding/{n}", "x")
    for n in range(210):
        link(f"skills/parcels/site-packages/{n}", "../../../padding")
    result = run_gate(project, "skills")
    assert result.code == 2
    assert "limit of 50,000 files" in result.err


def test_an_edited_file_that_the_skill_points_to_above_its_folder_is_untested(project):
    parcels(project)
    write_skill(project, "skills/parcels", "Follow [the rules](../common/rules.md).")
    project.write("skills/common/rules.md", "The rules.")
    commit()
    project.write("skills/common/rules.md", GUTTED)
    result = run_gate(project, "skills/parcels", "--strict")
    assert outcome(result) == (1, "inconclusive")
    assert "common/rules.md" in reasons(result)
    assert project.server.calls == []


def test_a_new_name_in_a_pack_does_not_hide_a_skill_s_edited_files(project):
    write_skill(project, "skills/parcels")
    project.write("skills/parcels/rules.md", "The rules.")
    project.suite(60)
    commit()
    write_skill(project, "skills/parcels", name="post")
    project.write("skills/parcels/rules.md", GUTTED)
    assert "post/rules.md" in reasons(run_gate(project, "skills", "suite.yaml", "--pack"))


def test_a_pack_that_was_moved_is_followed(project):
    parcels(project)
    commit()
    Path("skills").rename("lib")
    write_skill(project, "lib/parcels", GUTTED)
    assert outcome(run_gate(project, "lib", "--pack")) == (1, "fail")

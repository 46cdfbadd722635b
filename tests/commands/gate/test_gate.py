"""The `gate` command holds a change to the old version, in real git repositories."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from conftest import ROOT, tool
from repository import commit, git, outcome, reasons
from server import MARK, Answer, Fault, chance
from sharing import shared_run


def edit(project, script=lambda call: "yes"):
    """The new version answers by `script`; the old one is always right."""
    project.skill(rule=f"Follow the {MARK}.", tone="NEW words, and some more of them.")
    project.server.script = lambda call: script(call) if "NEW" in call.system else "yes"


def gate(project, *flags, as_json=True):
    return project.study("gate", "--against", "main", "--repeats", 2, *flags, as_json=as_json)


def junit_states(path):
    cases = ElementTree.parse(path).findall(".//testcase")
    return [next((part.tag for part in case if part.tag != "system-out"), "ok") for case in cases]


def test_an_unchanged_skill_passes_with_no_model(project):
    commit()
    project.model = []
    project.write("skill.yaml", "# A comment.\n" + Path("skill.yaml").read_text())
    assert outcome(gate(project, "--strict", "--out", "run")) == (0, "pass")
    assert "PASS" in project.run("report", "run").out


def test_a_harmless_edit_passes_on_enough_cases(project):
    project.suite(40)
    commit()
    edit(project)
    result = gate(project, "--junit", "out/junit.xml")
    assert outcome(result) == (0, "pass")
    assert result.row("previous")["verdict"] == "equivalent"
    assert junit_states("out/junit.xml") == ["ok"]


@shared_run
def inconclusive(project):
    """Gates a harmless edit on too few cases for a pass."""
    commit()
    edit(project)
    return gate(project, "--junit", "junit.xml")


def test_an_inconclusive_gate_says_what_it_could_have_shown(inconclusive):
    found = inconclusive.json["gate"]
    assert outcome(inconclusive) == (0, "inconclusive")
    assert found["harmless_pass_chance"] == 0
    assert found["cases_needed"] == 40
    assert 0.1 < found["detectable_drop"] < 0.25


@pytest.mark.usefixtures("inconclusive")
def test_an_inconclusive_gate_is_skipped_in_junit():
    assert junit_states("junit.xml") == ["skipped"]


def test_an_inconclusive_gate_warns(inconclusive):
    assert "Warning: the gate" in inconclusive.err


@pytest.mark.usefixtures("inconclusive")
def test_strict_fails_an_inconclusive_gate(project):
    assert outcome(gate(project, "--strict")) == (1, "inconclusive")


@pytest.fixture
def in_github_actions(project, monkeypatch, inconclusive):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", project.write("summary.md", "earlier\n"))
    return gate(project, "--markdown", "comment.md", as_json=False)


def test_an_inconclusive_gate_is_an_annotation_in_github_actions(in_github_actions):
    assert in_github_actions.err.startswith("::warning title=skilleval::")


@pytest.mark.usefixtures("in_github_actions")
def test_the_comment_is_added_to_the_step_summary():
    assert Path("summary.md").read_text() == "earlier\n\n" + Path("comment.md").read_text()


def test_the_screen_and_the_comment_explain_an_inconclusive_gate(in_github_actions):
    for words in ("INCONCLUSIVE", "What held?", "80% of the time", "about 40 cases"):
        assert words in in_github_actions.text
        assert words in Path("comment.md").read_text()


def test_a_drop_over_all_cases_fails(project):
    commit()
    edit(project, lambda call: "no" if call.number % 2 else "yes")
    result = gate(project, "--junit", "junit.xml")
    assert outcome(result) == (1, "fail")
    assert "worse overall" in reasons(result)
    assert junit_states("junit.xml") == ["failure"]


@pytest.mark.parametrize(("harmed", "status"), [(10, "fail"), (3, "inconclusive")])
def test_a_stratum_s_drop_is_not_hidden_by_a_gain_elsewhere(project, harmed, status):
    def script(call):
        if "NEW" in call.system:
            return "yes" if call.number >= harmed else "no"
        return "yes" if call.number < 10 else "no"

    project.suite(40, lambda n: {"stratum": "irrelevant" if n < 10 else "typical"})
    commit()
    edit(project)
    project.server.script = script
    result = gate(project)
    assert result.row("previous")["verdict"] == "better"
    assert result.json["gate"]["status"] == status
    assert "irrelevant" in reasons(result)


@shared_run
def two_broken(project):
    """Gates an edit that breaks two cases of five."""
    project.suite(5)
    commit()
    edit(project, lambda call: "no" if call.number < 2 else "yes")
    return gate(project, "--out", "run")


def test_five_cases_catch_a_gutted_skill(two_broken):
    assert outcome(two_broken) == (1, "fail")
    found = [(s["case"], s["before"], s["after"]) for s in two_broken.json["gate"]["suspects"]]
    assert found == [("c0", [10, 10], [0, 10]), ("c1", [10, 10], [0, 10])]


def test_only_suspects_are_rechecked(two_broken):
    assert two_broken.json["calls"]["made"] == 20 + 40


@pytest.mark.usefixtures("two_broken")
def test_suspects_are_rechecked_on_fresh_seeds(project):
    first = {trial["seed"] for trial in project.trials("run")}
    fresh = {trial["seed"] for trial in project.trials("run/stages/recheck")}
    assert not first & fresh


@pytest.mark.usefixtures("two_broken")
def test_the_recheck_can_be_limited_to_critical_cases(project):
    assert outcome(gate(project, "--recheck", "critical")) == (0, "inconclusive")


def test_lost_partial_credit_is_a_regression_too(project):
    project.suite(
        3, lambda n: {"expected": {"a": 1, "b": 2}}, metrics={"f": {"type": "field_accuracy"}}
    )
    commit()
    edit(project)
    project.server.script = lambda c: (
        "{}" if "NEW" in c.system or chance(c.seed) < 0.2 else '{"a": 1}'
    )
    assert outcome(gate(project)) == (1, "fail")


def test_noise_makes_suspects_and_no_failure(project):
    project.suite(8)
    commit()
    edit(project)
    project.server.script = lambda c: "yes" if chance(c.system, c.seed) < 0.6 else "no"
    result = gate(project)
    assert result.json["gate"]["suspects"]
    assert outcome(result) == (0, "inconclusive")


@pytest.mark.parametrize("dodge", ["none", "unflag", "delete", "rename case", "move files"])
def test_a_critical_case_cannot_be_dodged(project, dodge):
    rows = [f"c{n},question {n},yes,{n == 0}" for n in range(25)]
    project.suite(
        cases=project.write("cases.csv", "\n".join(["id,input,expected,critical", *rows]))
    )
    commit()
    edit(project, lambda call: "no" if call.number == 0 else "yes")
    first = {"none": rows[0], "unflag": "c0,question 0,yes,", "rename case": "x,question 0,yes,"}
    project.write(
        "cases.csv", "\n".join(["id,input,expected,critical", first.get(dodge, ""), *rows[1:]])
    )
    paths = ["skill.yaml", "suite.yaml"]
    if dodge == "move files":
        paths = [Path(path).rename(f"new-{path}") for path in paths]
    result = project.run(
        "gate", *paths, "--against", "HEAD", *project.model, "--repeats", 1, "--json"
    )
    assert outcome(result) == (1, "fail")
    assert "(critical)" in reasons(result)
    assert result.json["cases"] == 25
    assert list(result.json["arms"]) == ["previous", "skill"]


@shared_run
def unscored_case(project):
    """The provider refuses the new version on one critical case."""
    project.suite(60, lambda n: {"critical": n == 7})
    commit()
    edit(project, lambda call: Fault(400) if call.number == 7 else "yes")


@pytest.mark.usefixtures("unscored_case")
def test_an_unscored_critical_case_blocks_a_pass(project):
    result = gate(project, "--margin", 0.2)
    assert outcome(result) == (0, "inconclusive")
    assert reasons(result) == "A critical case has unscored trials: c7."


@pytest.mark.usefixtures("unscored_case")
def test_unscored_trials_that_could_hide_a_drop_block_a_pass(project):
    assert "given the unscored trials" in reasons(gate(project))


def test_an_incomplete_run_exits_3(project):
    project.suite(5)
    commit()
    edit(project, lambda call: Fault(400))
    result = gate(project, "--strict", "--junit", "junit.xml")
    assert outcome(result) == (3, "inconclusive")
    assert result.json["comparisons"] == []
    assert junit_states("junit.xml") == ["error"]


def test_a_recheck_that_cannot_be_run_exits_3(project):
    project.suite(5)
    commit()
    # The 20 trials of the first stage are answered, and the new version's later ones are not.
    edit(project, lambda call: "no" if len(project.server.answered) < 20 else Fault(400))
    result = gate(project, "--concurrency", 1)
    assert "In the stage recheck" in reasons(result)
    assert outcome(result) == (3, "inconclusive")


def test_different_model_versions_make_it_incomplete(project):
    project.suite(40)
    commit()
    edit(project, lambda call: Answer("yes", model="scripted-2"))
    result = gate(project)
    assert outcome(result) == (3, "inconclusive")
    assert "different model versions" in reasons(result)


@shared_run
def half_right(project):
    """Both versions score 50%, and the new one is longer."""
    project.suite(40)
    commit()
    edit(project)
    project.server.script = lambda call: "yes" if call.number % 2 else "no"
    gate(project)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (("--limit", "tokens=1000", "--limit", "latency=60", "--floor", "right=50%"), "pass"),
        (("--limit", "tokens=10"), "fail"),
        (("--limit", "tokens=+5%"), "fail"),
        (("--limit", "latency=0"), "fail"),
        (("--limit", "cost=1"), "inconclusive"),
        (("--limit", "cost=0.001", "--input-price", 100, "--output-price", 100), "fail"),
        (("--floor", "score=0.6"), "fail"),
    ],
)
@pytest.mark.usefixtures("half_right")
def test_limits_and_floors_decide_the_status(project, flags, status):
    assert gate(project, *flags).json["gate"]["status"] == status


@pytest.mark.usefixtures("half_right")
def test_a_misspelt_floor_gets_a_suggestion(project):
    assert "Did you mean 'right'?" in gate(project, "--floor", "rihgt=0.5").err


@pytest.mark.usefixtures("half_right")
def test_a_limit_in_percent_needs_a_sign(project):
    assert gate(project, "--limit", "tokens=20%").code == 2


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


def many_skills(project):
    project.suite(5)
    for name in ("same", "worse", "lonely"):
        project.write(f"skills/{name}.yaml", {"name": name, "sections": {"a": "old"}})
    for name in ("same", "worse"):
        project.write(f"my suites/{name}.yaml", Path("suite.yaml").read_text())
    commit()
    edit(project, lambda call: "no")
    project.write("skills/worse.yaml", {"name": "worse", "sections": {"a": "NEW"}})


def gate_many(project, *arguments):
    return project.run("gate", *arguments, "--against", "main", *project.model, "--json")


@shared_run
def one_worse(project):
    """Gates a folder of three skills, of which one was changed for the worse."""
    many_skills(project)
    return gate_many(project, "skills", "my suites", "--junit", "junit.xml")


def test_one_worse_skill_fails_a_folder(one_worse):
    assert outcome(one_worse) == (1, "fail")


def test_unchanged_skills_of_a_folder_cost_no_call(one_worse):
    made = {each["skill"]["name"]: each["calls"]["made"] for each in one_worse.json["skills"]}
    assert made == {"lonely": 0, "same": 0, "worse": 130}


@pytest.mark.usefixtures("one_worse")
def test_each_skill_of_a_folder_is_a_junit_case():
    assert junit_states("junit.xml")[:3] == ["ok", "ok", "failure"]


@pytest.mark.usefixtures("one_worse")
def test_a_floor_on_a_metric_that_no_suite_has_is_refused(project):
    assert "--floor other=1" in gate_many(project, "skills", "my suites", "--floor", "other=1").err


@pytest.mark.usefixtures("one_worse")
def test_several_named_skills_share_one_suite(project):
    named = gate_many(project, "skills/same.yaml", "skills/worse.yaml", "suite.yaml")
    assert [each["gate"]["status"] for each in named.json["skills"]] == ["pass", "fail"]


@pytest.mark.usefixtures("one_worse")
def test_a_changed_skill_with_no_suite_is_named(project):
    project.write("skills/lonely.yaml", {"name": "lonely", "sections": {"a": "NEW"}})
    assert "has no suite" in gate_many(project, "skills", "my suites").err


@pytest.mark.parametrize("paths", ["skills\nmy suites\n", "skills/worse.yaml suite.yaml"])
def test_the_action_s_gate_step(project, paths):
    many_skills(project)
    temporary = project.folder.parent
    (temporary / "skilleval-venv").symlink_to(sys.prefix)
    given = {"PATHS": paths, "AGAINST": "main", "MODEL": "scripted", "STRICT": "true"}
    given |= {"ARGS": f"--api-base {project.server.url} --repeats 1", "CACHE": "cache"}
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    environment = {f"GATE_{name}": value for name, value in given.items()}
    assert environment.keys() == step["env"].keys()
    environment |= {"RUNNER_TEMP": str(temporary), "GITHUB_OUTPUT": "outputs"}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=False)
    outputs = dict(line.split("=") for line in Path("outputs").read_text().split())
    assert done.returncode == 1, done.stderr
    assert outputs.get("status") == "fail", done.stderr
    assert "FAIL" in Path(outputs["folder"], "gate.md").read_text()


def test_the_documented_workflow_passes_actionlint(project):
    workflow = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/gate.md").read_text("utf-8"), re.S)[1]
    # As a local action, so that its inputs and outputs are checked too.
    project.write(".github/workflows/a.yml", workflow.replace("OWNER/skilleval@COMMIT", "./gate"))
    project.write("gate/action.yml", (ROOT / "action.yml").read_text())
    # actionlint reads no composite steps, so they stand in a workflow as well.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    project.write(
        ".github/workflows/b.yml", {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}
    )
    commit()
    done = subprocess.run([tool("actionlint")], capture_output=True, text=True, check=False)
    assert done.returncode == 0
    assert done.stdout == ""


def test_a_skill_that_was_emptied_stops_a_folder_gate(project):
    many_skills(project)
    arguments = ("gate", "skills", "my suites", "--against", "main", *project.model, "--json")
    project.write("skills/worse.yaml", "name: worse\n")
    assert "no instructions" in project.run(*arguments).err


def test_a_skill_that_was_deleted_is_named_in_a_folder_gate(project):
    many_skills(project)
    arguments = ("gate", "skills", "my suites", "--against", "main", *project.model, "--json")
    Path("skills/worse.yaml").unlink()
    assert project.run(*arguments).warned("worse.yaml was deleted")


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


def gate_folder(project, *arguments):
    return gate_many(project, *arguments, "--repeats", 1)


@pytest.fixture
def evals(project):
    """Commits two SKILL.md folders with the same evals, and returns those."""
    check = [{"type": "equals", "value": "yes"}]
    for name in ("one", "two"):
        project.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: d\n---\nOld.\n")
        evals = [{"id": n, "prompt": f"q {n}", "assertions": check} for n in range(2)]
        project.write(f"skills/{name}/evals/evals.json", json.dumps(evals))
    commit()
    edit(project, lambda call: "no")
    return evals


@pytest.fixture
def second_broken(project, evals):
    """Breaks the second skill, and deletes one of its two cases."""
    project.write("skills/two/SKILL.md", "---\nname: two\ndescription: d\n---\nNEW.\n")
    project.write("skills/two/evals/evals.json", json.dumps(evals[:1]))


@pytest.mark.usefixtures("evals")
def test_an_untouched_pack_is_unchanged(project):
    assert gate_folder(project, "skills", "--pack").json["gate"]["unchanged"]


@pytest.mark.usefixtures("second_broken")
def test_each_skill_md_folder_is_gated_on_its_own_evals(project):
    each = gate_folder(project, "skills")
    assert [(r["gate"]["status"], r["cases"]) for r in each.json["skills"]] == [
        ("pass", 0),
        ("fail", 2),
    ]
    assert each.json["warnings"] == []


@pytest.mark.usefixtures("second_broken")
def test_one_skill_md_folder_is_gated_alone(project):
    assert outcome(gate_folder(project, "skills/two")) == (1, "fail")


@pytest.mark.usefixtures("second_broken")
def test_skill_md_folders_are_gated_as_a_pack(project):
    assert outcome(gate_folder(project, "skills", "--pack")) == (1, "fail")


def test_two_versions_that_fail_everything_do_not_pass(project):
    project.suite(60)
    project.skill("old.yaml", rule="Old.")
    project.server.script = lambda call: "no"
    gate = project.study("gate", "--against", "old.yaml", "--repeats", 1).json["gate"]
    assert gate["status"] == "inconclusive"
    assert "score 0 on every case" in gate["reasons"][0]

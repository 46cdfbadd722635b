"""The gate, in real git repositories."""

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


def test_an_inconclusive_gate_says_what_it_can(project, monkeypatch):
    commit()
    edit(project)
    result = gate(project, "--junit", "junit.xml")
    found = result.json["gate"]
    assert outcome(result) == (0, "inconclusive")
    assert found["harmless_pass_chance"] == 0
    assert found["cases_needed"] == 40
    assert 0.1 < found["detectable_drop"] < 0.25
    assert junit_states("junit.xml") == ["skipped"]
    assert "Warning: the gate" in result.err
    assert outcome(gate(project, "--strict")) == (1, "inconclusive")

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", project.write("summary.md", "earlier\n"))
    result = gate(project, "--markdown", "comment.md", as_json=False)
    assert result.err.startswith("::warning title=skilleval::")
    assert Path("summary.md").read_text() == "earlier\n\n" + Path("comment.md").read_text()
    for words in ("INCONCLUSIVE", "What held?", "80% of the time", "about 40 cases"):
        assert words in result.text
        assert words in Path("comment.md").read_text()


def test_worse_overall_fails(project):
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


def test_five_cases_catch_a_gutted_skill(project):
    project.suite(5)
    commit()
    edit(project, lambda call: "no" if call.number < 2 else "yes")
    result = gate(project, "--out", "run")
    assert outcome(result) == (1, "fail")
    found = [(s["case"], s["before"], s["after"]) for s in result.json["gate"]["suspects"]]
    assert found == [("c0", [10, 10], [0, 10]), ("c1", [10, 10], [0, 10])]
    assert result.json["calls"]["made"] == 20 + 40
    first, fresh = ({t["seed"] for t in project.trials(r)} for r in ("run", "run/stages/recheck"))
    assert not first & fresh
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


def test_unscored_trials_block_a_pass(project):
    project.suite(60, lambda n: {"critical": n == 7})
    commit()
    edit(project, lambda call: Fault(400) if call.number == 7 else "yes")
    result = gate(project, "--margin", 0.2)
    assert outcome(result) == (0, "inconclusive")
    assert reasons(result) == "A critical case has unscored trials: c7."
    assert "given the unscored trials" in reasons(gate(project))


def test_an_incomplete_run_exits_3(project):
    project.suite(5)
    commit()
    edit(project, lambda call: Fault(400))
    result = gate(project, "--strict", "--junit", "junit.xml")
    assert outcome(result) == (3, "inconclusive")
    assert result.json["comparisons"] == []
    assert junit_states("junit.xml") == ["error"]
    # The first stage is whole, and its suspects cannot be rechecked.
    edit(project, lambda call: "no" if len(project.server.answered) <= 25 else Fault(400))
    assert "In the stage recheck" in reasons(result := gate(project))
    assert outcome(result) == (3, "inconclusive")


def test_different_model_versions_make_it_incomplete(project):
    project.suite(40)
    commit()
    edit(project, lambda call: Answer("yes", model="scripted-2"))
    result = gate(project)
    assert outcome(result) == (3, "inconclusive")
    assert "different model versions" in reasons(result)


def test_limits_and_floors(project):
    project.suite(40)
    commit()
    edit(project)
    project.server.script = lambda call: "yes" if call.number % 2 else "no"
    for flags, status in [
        (("--limit", "tokens=1000", "--limit", "latency=60", "--floor", "right=50%"), "pass"),
        (("--limit", "tokens=10"), "fail"),
        (("--limit", "tokens=+5%"), "fail"),
        (("--limit", "latency=0"), "fail"),
        (("--limit", "cost=1"), "inconclusive"),
        (("--limit", "cost=0.001", "--input-price", 100, "--output-price", 100), "fail"),
        (("--floor", "score=0.6"), "fail"),
    ]:
        assert gate(project, *flags).json["gate"]["status"] == status, flags
    assert "Did you mean 'right'?" in gate(project, "--floor", "rihgt=0.5").err
    assert gate(project, "--limit", "tokens=20%").code == 2


def test_a_new_skill_is_gated_against_bare(project):
    Path("skill.yaml").unlink()
    commit()
    edit(project, lambda call: "no")
    result = gate(project)
    assert outcome(result) == (1, "fail")
    assert result.row("bare")["verdict"] == "worse"


def test_against_a_path_or_a_saved_run(project):
    project.suite(8)
    project.write("old.yaml", Path("skill.yaml").read_text())
    project.server.script = lambda call: "yes"
    project.compare("--out", "saved", "--arms", "bare,skill")
    edit(project, lambda call: "no")
    for against in ("saved", "old.yaml"):
        assert outcome(project.study("gate", "--against", against)) == (1, "fail")
    other = project.study("gate", "--against", "saved", "--model", "other")
    assert other.code == 2
    assert "Give --model scripted" in other.err
    project.suite(9)
    assert "another suite" in project.study("gate", "--against", "saved").err


def test_a_ref_that_is_not_there_gets_its_fix(project, monkeypatch):
    assert "git cannot look it up" in gate(project).err
    commit()
    edit(project)
    commit()
    assert "Check the name" in project.study("gate", "--against", "mian").err
    git("clone", "--depth", "1", project.folder.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    result = project.study("gate", "--against", "HEAD~1")
    assert result.code == 2
    assert "fetch-depth: 0" in result.err


def test_a_changed_file_that_no_run_shows_blocks_a_pass(project):
    project.suite(40)
    project.write("pack/SKILL.md", "---\nname: pack\n---\nSee notes.md.\n")
    project.write("pack/notes.md", "old")
    commit()
    project.server.script = lambda call: "yes"
    arguments = ("gate", "pack", "suite.yaml", "--against", "main", *project.model, "--json")
    project.write(".gitignore", "*.log")
    project.write("pack/run.log", "ignored")
    assert project.run(*arguments).json["gate"]["unchanged"]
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


def test_many_skills_in_one_call(project):
    many_skills(project)
    flags = ("--against", "main", *project.model, "--json")
    result = project.run("gate", "skills", "my suites", *flags, "--junit", "junit.xml")
    assert outcome(result) == (1, "fail")
    made = {each["skill"]["name"]: each["calls"]["made"] for each in result.json["skills"]}
    assert made == {"lonely": 0, "same": 0, "worse": 130}
    assert junit_states("junit.xml")[:3] == ["ok", "ok", "failure"]
    assert (
        "--floor other=1"
        in project.run("gate", "skills", "my suites", *flags, "--floor", "other=1").err
    )
    named = project.run("gate", "skills/same.yaml", "skills/worse.yaml", "suite.yaml", *flags)
    assert [each["gate"]["status"] for each in named.json["skills"]] == ["pass", "fail"]
    project.write("skills/lonely.yaml", {"name": "lonely", "sections": {"a": "NEW"}})
    assert "has no suite" in project.run("gate", "skills", "my suites", *flags).err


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


def test_a_skill_cannot_leave_a_folder_gate_unseen(project):
    many_skills(project)
    arguments = ("gate", "skills", "my suites", "--against", "main", *project.model, "--json")
    project.write("skills/worse.yaml", "name: worse\n")
    assert "no instructions" in project.run(*arguments).err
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


def test_skill_md_folders_are_gated_on_their_own_evals_one_by_one_or_as_a_pack(project):
    check = [{"type": "equals", "value": "yes"}]
    for name in ("one", "two"):
        project.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: d\n---\nOld.\n")
        evals = [{"id": n, "prompt": f"q {n}", "assertions": check} for n in range(2)]
        project.write(f"skills/{name}/evals/evals.json", json.dumps(evals))
    commit()
    edit(project, lambda call: "no")
    flags = ("--against", "main", *project.model, "--repeats", 1, "--json")
    assert project.run("gate", "skills", "--pack", *flags).json["gate"]["unchanged"]
    project.write("skills/two/SKILL.md", "---\nname: two\ndescription: d\n---\nNEW.\n")
    project.write("skills/two/evals/evals.json", json.dumps(evals[:1]))
    each = project.run("gate", "skills", *flags)
    assert [(r["gate"]["status"], r["cases"]) for r in each.json["skills"]] == [
        ("pass", 0),
        ("fail", 2),
    ]
    assert each.json["warnings"] == []
    assert outcome(project.run("gate", "skills/two", *flags)) == (1, "fail")
    assert outcome(project.run("gate", "skills", "--pack", *flags)) == (1, "fail")


def test_two_versions_that_fail_everything_do_not_pass(project):
    project.suite(60)
    project.skill("old.yaml", rule="Old.")
    project.server.script = lambda call: "no"
    gate = project.study("gate", "--against", "old.yaml", "--repeats", 1).json["gate"]
    assert gate["status"] == "inconclusive"
    assert "score 0 on every case" in gate["reasons"][0]

"""A trial can work in a folder, with our own shell and file tools."""

import json

import pytest
from conftest import ROOT, tool
from server import calls, judged
from sharing import shared_run

pytestmark = pytest.mark.usefixtures("sandboxed")
ONCE = ("--arms", "bare,skill", "--repeats", 1)


def doing(*steps):
    """The skill arm takes these steps; the others only say so."""
    return lambda call: (
        steps[len(call.results)] if call.skilled and len(call.results) < len(steps) else "Done."
    )


def shell(command):
    return calls("shell", command=command)


METRICS = {
    "made": {"type": "file", "path": "out/*.txt", "pattern": "^HEL"},
    "gone": {"type": "file", "path": "old.bin", "absent": True},
    "order": {"type": "tool_used", "tools": ["read_file", "Bash:tr"], "in_order": True},
    "reversed": {"type": "tool_used", "tools": ["shell", "read_file"], "in_order": True},
    "verified": {"type": "verifier", "command": "bash check.sh"},
}


@shared_run
def arms(project):
    """The skill arm reads, deletes and writes files. Returns the summary of each arm."""
    project.write("in.txt", "hello")
    project.write("old.bin", b"\0\xff")
    project.write("check.sh", 'test "$(cat out/a.txt)" = "$(cat)"')
    case = {"files": ["in.txt", "old.bin"], "expected": "HELLO"}
    project.suite(1, lambda n: case, metrics=METRICS, workspace=True)
    project.server.script = doing(
        calls("read_file", path="in.txt"),
        shell("mkdir out; rm old.bin; ls -A; ln -s /etc/passwd link"),
        calls("write_file", path="../x", content="x"),
        shell("tr a-z A-Z < in.txt > out/a.txt"),
    )
    return project.compare(*ONCE, "--out", "run").json["arms"]


def test_files_last_through_a_trial_and_are_scored(arms):
    assert arms["skill"]["metrics"] == dict.fromkeys(METRICS, 1) | {"reversed": 0}
    assert arms["bare"]["score"] == 0


def tool_results(project):
    return max((call.results for call in project.server.calls), key=len)


@pytest.mark.usefixtures("arms")
def test_the_folder_holds_the_case_s_files_and_not_the_verifier(project):
    read, listed, _, _ = tool_results(project)
    assert read["data"] == "hello"
    assert listed["data"]["output"] == "in.txt\nout\n"


@pytest.mark.usefixtures("arms")
def test_no_file_is_written_outside_the_folder(project):
    _, _, refused, _ = tool_results(project)
    assert refused["status"] == "error"


@pytest.mark.usefixtures("arms")
def test_every_arm_has_the_same_tools(project):
    assert len({tuple(call.tools) for call in project.server.calls}) == 1


@pytest.mark.usefixtures("arms")
def test_show_prints_the_files_left_and_no_link(project):
    shown = project.run("show", "run", "c0").text
    assert "(leaves out/a.txt) HELLO" in shown
    assert "leaves link" not in shown


@pytest.mark.usefixtures("arms")
def test_a_rerun_in_a_workspace_is_free(project):
    assert project.compare(*ONCE).json["calls"]["made"] == 0


def test_the_agent_cannot_replace_its_verifier(project):
    project.write("check.sh", "test -f done")
    project.suite(1, metrics={"v": {"type": "verifier", "command": "sh check.sh"}}, workspace=True)
    project.server.script = doing(calls("write_file", path="check.sh", content="true"))
    assert project.compare(*ONCE).json["arms"]["skill"]["score"] == 0


@pytest.mark.parametrize(
    ("command", "score"),
    [
        ("python -c 'import absent'", None),
        ("quest", None),
        ("python chek.py", None),
        ("sleep 5", None),
        ("python -c 'import question'", 0),
        ("python app.py", 0),
        ("grep -q x<wanted.txt", 1),
    ],
)
def test_a_verifier_that_cannot_run_is_unscored(project, command, score):
    metric = {"type": "verifier", "command": command, "timeout": 2 if "sleep" in command else 60}
    project.write("wanted.txt", "x")
    project.suite(1, metrics={"v": metric}, workspace=True)
    project.server.script = lambda c: "." if c.results else shell("echo import absent > app.py")
    assert project.compare(*ONCE).json["arms"]["skill"]["score"] == score


def test_work_counts_though_the_steps_ran_out(project):
    project.suite(1, metrics={"f": {"type": "file", "path": "a"}}, workspace=True, max_steps=1)
    project.server.script = doing(shell("touch a"))
    arm = project.compare(*ONCE).json["arms"]["skill"]
    assert arm["score"] == 1
    assert arm["flags"] == {"step_limit": 1}


def test_a_judge_sees_the_files_and_the_steps(project):
    project.suite(1, lambda n: {"assertions": ["Wrote a file."]}, metrics={}, workspace=True)

    def holds(item, document):
        steps = json.dumps(document["actions"])
        return document.get("files_written") == {"a": "42\n"} and "6 * 7" in steps

    project.server.script = judged(doing(shell("echo $((6 * 7)) > a")), holds)
    arms = project.compare(*ONCE, "--judge-model", "judge").json["arms"]
    assert arms["bare"]["score"] == 0
    assert arms["skill"]["score"] == 1


def test_a_metric_on_files_needs_a_workspace(project):
    project.suite(1, metrics={"f": {"type": "file", "path": "a", "absent": True}})
    result = project.compare()
    assert result.code == 2
    assert "workspace: true" in result.err
    assert project.server.calls == []


@shared_run
def workbook_run(project):
    edit = "b = openpyxl.load_workbook('orders.xlsx'); b['Orders']['E5'] = 'paid'"
    step = shell(f"python -c \"import openpyxl; {edit}; b.save('orders.xlsx')\"")
    project.server.script = lambda call: (
        step if "header" in call.system and not call.results else "."
    )
    files = (ROOT / "skills/workbook-edits.yaml", ROOT / "suites/workbooks.yaml")
    project.run("compare", *files, *project.model, *ONCE, "--out", "run")


@pytest.mark.usefixtures("workbook_run")
@pytest.mark.slow
def test_the_workbook_example_checks_cells(project):
    passed = {(trial["arm"], trial["case"]) for trial in project.trials("run") if trial["score"]}
    assert passed == {("skill", "mark-paid"), ("bare", "no-such-order")}


@pytest.mark.usefixtures("workbook_run")
@pytest.mark.slow
def test_a_wrong_cell_is_named(project):
    assert "Orders!E5 is 'open'" in project.run("show", "run", "mark-paid").text


def test_nothing_that_the_agent_did_is_overlooked(project):
    tool("git")
    metrics = {
        "git": {"type": "verifier", "command": "git log --oneline | grep feat:"},
        "deep": {"type": "file", "path": "**/*.py"},
        "bulky": {"type": "file", "path": "node_modules"},
        "quoted": {"type": "tool_used", "tools": ['shell:-m "feat']},
        "malformed": {"type": "tool_used", "tools": ["shell:pytest"], "negate": True},
    }
    project.suite(1, metrics=metrics, workspace=True)
    project.server.script = doing(
        shell("git init -q; mkdir -p a/b node_modules/x; touch a/b/c.py"),
        shell('git -c user.name=a -c user.email=a@b commit --allow-empty -m "feat: x"'),
        calls("shell", cmd="pytest"),
    )
    assert project.compare(*ONCE).json["arms"]["skill"]["metrics"] == dict.fromkeys(metrics, 1)

"""MCP servers that a suite starts by a command."""

import signal
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest
from conftest import finish, tool
from mcp_suites import SMALL, SOURCE, add, calling, last_results, with_tally
from sharing import shared_run

pytestmark = pytest.mark.usefixtures("sandboxed")

SECRET = "hunter2-hunter2"
TOTAL = ("total", {})


def processes_with(word):
    return [
        each for each in psutil.process_iter(["cmdline"]) if word in (each.info["cmdline"] or ())
    ]


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.03)
    raise AssertionError("it never happened")


@shared_run
def tallied(project):
    with_tally(project)
    project.server.script = calling(add(2), add(2), ("fail", {}), ("reject", {}), ("draw", {}))
    return project.compare(*SMALL, "--out", "run")


def test_every_arm_gets_the_tools(project, tallied):
    arms = {call.skilled for call in project.server.calls if "add" in call.tools}
    assert arms == {True, False}


def test_each_trial_has_a_fresh_server_that_keeps_its_state(project, tallied):
    ended = [call.results for call in project.server.calls if len(call.results) == 5]
    assert [[result["data"] for result in each[:2]] for each in ended] == [["2", "4"]] * 2


def test_a_tools_own_errors_go_to_the_model(project, tallied):
    assert project.server.calls[-1].results[2:4] == [
        {"status": "error", "error": "The tally is locked."},
        {"status": "error", "error": "That is no good."},
    ]


def test_a_result_that_is_not_text_is_named(tallied):
    assert tallied.warned("gave a result that is not text (image)")


def test_an_export_replays_offline_without_a_sandbox(project, tallied, monkeypatch):
    project.run("cache", "export", "run", "calls.jsonl")
    project.run("cache", "import", "calls.jsonl", "--cache-dir", "other")
    monkeypatch.setenv("PATH", "")
    replayed = project.compare(*SMALL, "--offline", "--cache-dir", "other")
    assert replayed.json["comparisons"] == tallied.json["comparisons"]


def test_a_cached_rerun_starts_no_server(project, tallied, monkeypatch):
    # Without bubblewrap, a start would be refused.
    monkeypatch.setenv("PATH", "")
    assert project.compare(*SMALL).json["comparisons"] == tallied.json["comparisons"]


def test_an_edit_of_the_servers_code_leaves_its_results_behind(project, tallied):
    project.write("tally.py", SOURCE.replace("self.total = 0", "self.total = 100"))
    project.compare(*SMALL)
    assert last_results(project)[:2] == ["102", "104"]


def test_a_plan_starts_no_server_and_says_what_it_could_not_count(project):
    project.suite(1, mcp_servers={"broken": {"command": "false"}})
    assert project.study("plan").warned("'broken' has not run yet")


def test_offline_with_an_empty_cache_is_refused(project):
    with_tally(project)
    assert "--offline starts no server" in project.compare("--offline", as_json=False).text


def test_a_changed_program_is_noticed_in_a_cached_rerun(project):
    program = project.folder.parent / "tally"
    program.write_text(f"#!{sys.executable}\n{SOURCE}")
    program.chmod(0o755)
    project.suite(1, mcp_servers={"tally": {"command": str(program)}})
    project.server.script = calling(add(2))
    project.compare(*SMALL, "--no-sandbox")
    program.write_text(program.read_text().replace("self.total = 0", "self.total = 100"))
    again = project.compare(*SMALL, "--no-sandbox", as_json=False)
    assert "'tally' has changed" in again.text
    assert last_results(project) == ["102"]


def test_a_partly_cached_trial_brings_a_fresh_server_to_its_state(project):
    with_tally(project)
    project.server.script = calling(add(2), add(3), TOTAL, stop_after=2)
    project.compare(*SMALL)
    project.server.script = calling(add(2), add(3), TOTAL)
    project.compare(*SMALL)
    assert last_results(project) == ["2", "5", "5"]


def test_a_trial_begins_anew_if_the_server_does_not_repeat_itself(project):
    with_tally(project)
    steps = (("ticket", {}), TOTAL)
    project.server.script = calling(*steps, stop_after=1)
    project.compare(*SMALL, "--concurrency", "1")
    (stale,) = last_results(project)
    project.server.script = calling(*steps)
    assert project.compare(*SMALL).warned("began anew")
    ended = [call.results for call in project.server.calls if len(call.results) == 2]
    assert stale not in [results[0]["data"] for results in ended]


def test_a_crash_leaves_the_trial_unscored(project):
    with_tally(project)
    project.server.script = calling(("crash", {}))
    project.compare(*SMALL, "--out", "run")
    trial = project.trials("run")[0]
    assert trial["score"] is None
    assert "The disk is on fire" in trial["error"]


@pytest.mark.parametrize(
    "sandbox", [pytest.param("--sandbox", marks=pytest.mark.slow), "--no-sandbox"]
)
def test_a_hang_leaves_the_trial_unscored_and_no_process(project, sandbox):
    mark = uuid.uuid4().hex
    with_tally(project, args=["tally.py", mark], timeout=3)
    project.server.script = calling(("hang", {}))
    project.compare(*SMALL, sandbox, "--out", "run")
    assert "no answer within its `timeout`" in project.trials("run")[0]["error"]
    wait_until(lambda: not processes_with(mark))


@pytest.mark.slow
def test_ctrl_c_leaves_no_process(project):
    mark = uuid.uuid4().hex
    with_tally(project, args=["tally.py", mark])
    project.server.script = calling(("hang", {}))
    # The sandbox would end its processes by itself.
    flags = (*project.model, *SMALL, "--no-sandbox", "--concurrency", "1")
    run = project.spawn("compare", "skill.yaml", "suite.yaml", *flags)
    wait_until(lambda: project.server.calls and len(processes_with(mark)) == 2)
    run.send_signal(signal.SIGINT)
    assert finish(run).code == 130
    wait_until(lambda: not processes_with(mark))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"command": "no-such-server"}, "'no-such-server' was not found"),
        ({"command": "python", "args": ["-m", "absent"]}, "No module named absent"),
        ({"command": "python", "args": ["tally.py"], "tools": ["sum"]}, "has no tool 'sum'"),
    ],
)
def test_a_server_that_cannot_start_is_refused_before_any_spend(project, keys, cause):
    project.write("tally.py", SOURCE)
    project.suite(1, mcp_servers={"tally": keys})
    assert cause in project.compare(as_json=False).text
    assert not project.server.calls


def test_two_tools_of_one_name_are_refused(project):
    project.write("tally.py", SOURCE)
    server = {"command": "python", "args": ["tally.py"], "tools": ["add"]}
    project.suite(1, mcp_servers={"one": server, "two": dict(server)})
    assert "'two' has a tool 'add', as has the server 'one'" in project.compare(as_json=False).text


def test_a_variable_needs_the_users_flag(project, monkeypatch):
    monkeypatch.setenv("TALLY_PIN", SECRET)
    with_tally(project, env={"PIN": "${TALLY_PIN}"})
    assert "give --allow-env TALLY_PIN" in project.compare(as_json=False).text


def test_a_repository_cannot_allow_itself_a_variable(project):
    project.write("skilleval.toml", 'allow-env = "TALLY_PIN"')
    assert "`allow_env` cannot stand in a file" in project.compare(as_json=False).text


@shared_run
def given_a_secret(project, monkeypatch):
    monkeypatch.setenv("TALLY_PIN", SECRET)
    monkeypatch.setenv("OTHER", "another secret")
    project.write("tally.py", SOURCE)
    env = {"PIN": "${TALLY_PIN}", "OTHER": "${OTHER:-dummy}"}
    server = {"command": "python", "args": ["tally.py"], "env": env}
    project.suite(1, workspace=True, mcp_servers={"tally": server})
    names = ("TALLY_PIN", "OTHER", "PIN")
    project.server.script = calling(*(("variable", {"name": name}) for name in names))
    return project.compare(*SMALL, "--allow-env", "TALLY_PIN")


def test_a_server_gets_only_what_is_named_and_allowed(project, given_a_secret):
    assert last_results(project) == [
        " has 0 characters",
        "dummy has 5 characters",
        f"[key] has {len(SECRET)} characters",
    ]


def test_a_secret_reaches_no_file(project, given_a_secret):
    files = [path for path in project.folder.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if SECRET.encode() in path.read_bytes()]


def test_a_secret_reaches_no_saved_mock(project, given_a_secret):
    saved = project.run("report", "latest", "--format", "mocks").out
    assert f"[key] has {len(SECRET)} characters" in saved
    assert SECRET not in saved


def test_a_new_secret_finds_the_same_cache(project, given_a_secret, monkeypatch):
    monkeypatch.setenv("TALLY_PIN", "a rotated secret")
    before = len(project.server.calls)
    project.compare(*SMALL, "--allow-env", "TALLY_PIN")
    assert len(project.server.calls) == before


@pytest.mark.slow
def test_the_real_git_server_and_the_shell_share_a_repository(project):
    tool("git")
    assert Path(sys.executable).with_name("mcp-server-git").exists()
    project.suite(
        1,
        workspace=True,
        setup=["git init -q . && echo old > old.txt && git add . && git commit -qm First"],
        mcp_servers={"git": {"command": "mcp-server-git", "args": ["--repository", "."]}},
    )
    here = {"repo_path": "."}
    work = calling(
        ("git_status", here),
        ("shell", {"command": "echo new > new.txt && rm old.txt"}),
        ("git_add", {**here, "files": ["new.txt"]}),
        ("git_commit", {**here, "message": "Second"}),
        ("git_status", here),
        ("shell", {"command": "git log --format=%s && git ls-files"}),
    )
    project.server.script = lambda call: work(call) if call.skilled else "no"
    project.compare(*SMALL)
    results = max((call.results for call in project.server.calls), key=len)
    assert "deleted:    old.txt" in results[4]["data"]
    assert results[5]["data"]["output"].split() == ["Second", "First", "new.txt", "old.txt"]


def test_a_server_outside_the_sandbox_with_a_database_is_taken_to_share_it(project):
    with_tally(project, args=["tally.py", f"--database={project.folder}/tally.db"])
    project.server.script = calling(add(1))
    assert project.compare(*SMALL, "--no-sandbox").warned("One arm may have seen what another did")

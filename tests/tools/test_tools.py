"""A skill's tools and scripts run in the real sandbox."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import ROOT, finish
from server import Fault, calls, judged
from sharing import shared_run

from skilleval.core.records import replace

pytestmark = pytest.mark.usefixtures("sandboxed")
ONCE = ("--repeats", 1, "--arms", "bare,skill")
ADD = "import time\ndef run(a: int, b: int = 1):\n print('noise')\n return [a + b, time.time()]"


def tool_skill(project, function=ADD, **executor):
    executor = executor or {"type": "python", "function": function}
    project.write("skill.yaml", {"name": "add", "description": "Adds.", "executor": executor})
    project.suite(1, lambda n: {"expected": "3"})


def use(project, *steps, flags=()):
    """Makes these calls in turn. Returns the results, and the skill arm's summary."""
    seen = []

    def script(call):
        if call.tools and len(call.results) < len(steps):
            return steps[len(call.results)]
        seen[:] = call.results or seen
        return "3"

    project.server.script = script
    return seen, project.compare(*ONCE, *flags).json["arms"]["skill"]


@shared_run
def addition(project):
    """The model calls the tool once. Returns the results and the skill arm's summary."""
    tool_skill(project)
    return use(project, calls("add", a=2), flags=("--out", "run"))


def test_a_tool_is_called_natively(addition):
    (result,), arm = addition
    assert result["status"] == "ok"
    assert result["data"][0] == 3
    assert arm["tools"]["calls"] == 1


@pytest.mark.usefixtures("addition")
def test_a_tool_s_parameters_come_from_its_signature(project):
    offered = next(call for call in project.server.calls if call.tools).body["tools"][0]["function"]
    assert offered["parameters"]["required"] == ["a"]
    assert offered["parameters"]["properties"]["b"] == {"type": "integer"}


@pytest.mark.usefixtures("addition")
def test_a_rerun_with_a_tool_is_free(project):
    assert project.compare(*ONCE).json["calls"]["made"] == 0


@pytest.mark.usefixtures("addition")
def test_show_prints_a_tool_call(project):
    assert '(calls) add {"a": 2}' in project.run("show", "run", "c0").out


@pytest.mark.parametrize("flags", [(), ("--tool-protocol", "text")])
def test_a_model_without_tools_gets_the_text_protocol(project, flags):
    def script(call):
        if call.tools:
            assert not flags
            return Fault(400, "this model does not support tools")
        last = call.body["messages"][-1]["content"]
        if last.startswith("RESULT"):
            return str(json.loads(last[6:].split("\n")[0])["data"][0])
        return 'CALL add {"a": 2}\nRESULT 99' if "CALL" in call.system else "no"

    tool_skill(project)
    project.server.script = script
    result = project.compare(*ONCE, *flags)
    assert result.row()["delta"] == 1
    assert result.warned("plain text") == (not flags)


@shared_run
def attempts(project, monkeypatch):
    """Has a tool try each thing that the sandbox forbids. Returns the results by name."""
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    tool_skill(project, "import os, socket, sys\ndef run(code):\n    return eval(code)\n")
    home = project.folder.parent / "home"
    private = [str(project.folder / "suite.yaml"), str(home)]
    address = ("127.0.0.1", project.server.server_port)
    # A call that works stands between the failures, since three in a row withdraw the tool.
    tries = {
        "read the environment": "[str(os.environ), os.popen('cat /proc/*/environ').read()]",
        "find the user's files": f"[os.path.exists(p) for p in {private}]",
        "write a file": "open('state', 'w').write('x')",
        "connect": f"socket.create_connection({address}, 2) and 'reached'",
        "find that file again": "os.path.exists('state')",
        "fill the memory": "len(bytearray(2 << 30))",
        "work": "1",
        "print without end": "[print('x' * 9999) for _ in iter(int, 1)]",
        "work again": "2",
        "change python": "open(sys.prefix + '/lib/planted', 'w')",
    }
    steps = [calls("add", code=code) for code in tries.values()]
    results, _ = use(project, *steps, flags=("--max-steps", 12))
    return dict(zip(tries, results, strict=True))


def shown(result):
    return str(result.get("data", result.get("error")))


def test_the_sandbox_hides_keys(attempts):
    assert "dummy-key" not in shown(attempts["read the environment"])


def test_the_sandbox_hides_the_user_s_files(attempts):
    assert shown(attempts["find the user's files"]) == "[False, False]"


def test_a_file_lasts_for_one_call_of_a_tool(attempts):
    assert shown(attempts["write a file"]) == "1"
    assert shown(attempts["find that file again"]) == "False"


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        ("connect", "Error"),
        ("fill the memory", "MemoryError"),
        ("print without end", "output passed the limit"),
        ("change python", "Error"),
    ],
)
def test_the_sandbox_refuses_what_lies_past_its_limits(attempts, attempt, words):
    assert attempts[attempt]["status"] == "error"
    assert words in shown(attempts[attempt])


@pytest.mark.slow
def test_a_tool_that_hangs_is_stopped(project):
    tool_skill(project, "import time\ndef run():\n    time.sleep(600)\n")
    assert "limit of 10 s" in use(project, calls("add"))[0][0]["error"]


@pytest.fixture
def arguments(project):
    """Returns the arguments of a comparison in which the model calls a tool."""
    tool_skill(project)
    project.server.script = lambda c: calls("add", a=2) if c.tools and not c.results else "3"
    return ("compare", "skill.yaml", "suite.yaml", *project.model, *ONCE, "--json")


def test_with_no_sandbox_a_run_is_refused(project, arguments):
    refused = finish(project.spawn(*arguments, PATH="/nowhere"))
    assert refused.code == 2
    assert project.server.calls == []
    assert "install bubblewrap" in refused.err


def test_a_flag_opts_out_of_the_sandbox(project, arguments):
    tools = project.run(*arguments, "--no-sandbox").json["arms"]["skill"]["tools"]
    assert tools["calls"] == 1
    assert tools["failures"] == 0


def test_a_settings_file_cannot_opt_out_of_the_sandbox(project, arguments):
    project.write("skilleval.toml", "sandbox = false\n")
    assert "Give it as a flag" in project.run(*arguments).err


def test_three_failures_withdraw_a_tool(project):
    tool_skill(project, "def run():\n    raise ValueError('broken')\n")
    _, arm = use(project, *[calls("add")] * 5)
    assert [arm["tools"][key] for key in ("calls", "failures", "loops")] == [3, 3, 2]
    assert (
        "ValueError: broken. The tool is withdrawn"
        in project.server.calls[-1].body["messages"][-1]["content"]
    )


def test_a_loop_of_tool_calls_ends_at_the_step_limit(project):
    tool_skill(project)
    _, arm = use(project, *[calls("add", a=1)] * 9, flags=("--max-steps", 3))
    assert arm["score"] == 0
    assert arm["flags"] == {"step_limit": 1}


@pytest.mark.parametrize(
    "malformed",
    [
        calls("add", "{'a': 2,}"),
        calls("Add", a="2"),
        '<tool_call>{"name": "add", "arguments": {"a": 2}}</tool_call>',
    ],
)
def test_the_two_harnesses_can_be_compared(project, malformed):
    tool_skill(project)
    project.server.script = lambda c: (
        str(c.results[0].get("data", "x")[0]) if c.results else malformed
    )
    flags = ("--repeats", 1, "--harness", "repair", "--arms", "strict,skill")
    arms = project.compare(*flags).json["arms"]
    assert [(arm["score"], arm["tools"]["repaired"]) for arm in arms.values()] == [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    ("arguments", "finish_reason", "is_blamed"),
    [('{"a": ', "length", True), ('{"a": ', "tool_calls", False), ('{"a": 2}', "length", False)],
)
def test_the_limit_on_tokens_is_blamed_for_a_call_that_it_broke(
    project, arguments, finish_reason, is_blamed
):
    tool_skill(project)
    step = replace(calls("add", arguments), finish=finish_reason)
    project.server.script = lambda call: step if call.tools and not call.results else "3"
    warnings = project.compare(*ONCE).json["warnings"]
    assert ("Raise --max-tokens. Trials affected: skill 1." in str(warnings)) == is_blamed


@pytest.mark.parametrize(("made", "is_warned"), [(16, False), (17, True)])
def test_calls_past_the_limit_of_one_reply_are_named(project, made, is_warned):
    tool_skill(project)
    step = calls("add", a=2)
    step.extra["tool_calls"] *= made
    project.server.script = lambda call: step if call.tools and not call.results else "3"
    result = project.compare(*ONCE)
    assert result.json["arms"]["skill"]["tools"]["calls"] == 16
    assert result.warned("no check saw them. Trials affected: skill 1.") == is_warned


def test_a_skill_s_script_runs_and_is_evidence_for_the_judge(project):
    project.write("s/SKILL.md", "---\nname: s\ndescription: d\n---\nRun scripts/count.sh.\n")
    project.write("s/scripts/count.sh", 'wc -l < "$1"\n')
    project.write("data.txt", "a\nb\nc\n")
    project.suite(
        1, lambda n: {"files": "data.txt", "assertions": ["Ran scripts/count.sh"]}, metrics={}
    )
    step = calls("run_skill_script", name="s", path="scripts/count.sh", args=["data.txt"])
    project.server.script = judged(
        lambda call: step if call.tools and not call.results else "done",
        lambda item, document: all('"3\\n"' in action["result"] for action in document["actions"]),
    )
    result = project.run(
        "compare", "s", "suite.yaml", *project.model, *ONCE, "--judge-model", "judge", "--json"
    )
    assert result.row()["baseline_score"] == 0
    assert result.row()["arm_score"] == 1


class Adder(BaseHTTPRequestHandler):
    def do_POST(self):
        number = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["a"]
        self.send_response(307 if number == 0 else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(str(number + 1).encode())


ALLOWED = ("--allow-host", "127.0.0.1")


@pytest.fixture
def host(project):
    """Serves an HTTP tool on loopback, and writes a skill that calls it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Adder) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        tool_skill(project, type="http", url=f"http://127.0.0.1:{host.server_port}/add")
        yield host
        host.shutdown()


@pytest.mark.usefixtures("host")
def test_an_http_tool_needs_its_host_to_be_allowed(project):
    assert "--allow-host 127.0.0.1" in project.compare().err
    assert project.server.calls == []


@pytest.mark.usefixtures("host")
def test_an_http_tool_is_called_and_follows_no_redirect(project):
    results, _ = use(project, calls("add", a=2), calls("add", a=0), flags=ALLOWED)
    assert results[0]["data"] == 3
    assert results[1]["error"][:8] == "HTTP 307"


def test_a_skill_is_not_to_blame_when_its_tool_s_host_is_down(project, host):
    host.shutdown()
    host.server_close()
    assert use(project, calls("add", a=5), flags=ALLOWED)[1]["score"] is None


def test_generated_code_runs_against_the_case_s_tests(project):
    answers = [
        ("Here:\n```python\ndef f(x):\n    return 2 * x\n```\nUse:\n```python\nf(input())\n```", 1),
        ("def f(x): return x + x", 1),
        ("def f(x): return x", 0),
        ("import sys; sys.exit(0)", 0),
        ("I cannot.", 0),
    ]
    tests = "def test_it():\n    assert f(2) == 4\n"
    project.suite(
        len(answers), lambda n: {"expected": tests}, metrics={"t": {"type": "code_tests"}}
    )
    project.server.script = lambda call: answers[call.number][0]
    project.compare(*ONCE, "--out", "run")
    scores = {trial["case"]: trial["score"] for trial in project.trials("run")}
    assert [scores[f"c{n}"] for n in range(5)] == [score for _, score in answers]


@pytest.mark.parametrize(
    ("skill", "suite", "family"),
    [
        ("action-items", "meetings", "extraction"),
        ("python-functions", "functions", "code-generation"),
        ("project-plan", "plans", "planning"),
    ],
)
def test_the_examples_run_and_break_down_by_family(project, skill, suite, family):
    project.server.script = judged(
        lambda c: calls(skill, text=c.user) if c.tools and not c.results else str(c.results)
    )
    paths = (ROOT / f"skills/{skill}.yaml", ROOT / f"suites/{suite}.yaml")
    report = project.run(
        "compare", *paths, *project.model, *ONCE, "--judge-model", "judge", "--json"
    ).json
    assert [row["stratum"] for row in report["slices"]] == [f"tag:{family}", "tag:question"]
    if tools := report["arms"]["skill"]["tools"]:
        assert tools["failures"] == 0
        assert report["arms"]["skill"]["metrics"]["has-items"] == 0.7


def test_a_changed_executor_that_nothing_called_does_not_pass_a_gate(project):
    tool_skill(project)
    project.write("old.yaml", Path("skill.yaml").read_text())
    tool_skill(project, ADD.replace("a + b", "a - b"))
    project.suite(11)
    project.server.script = lambda call: "yes"
    flags = ("--against", "old.yaml", "--repeats", 1, "--margin", 0.3)
    gate = project.study("gate", *flags).json["gate"]
    assert gate["reasons"] == ["No trial loaded the skill or called its tool."]

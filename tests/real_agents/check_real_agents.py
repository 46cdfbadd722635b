"""The real Claude Code and Codex against a scripted server. Run by `make test-agents`.

With RECORD=1 it rewrites the streams in tests/data/streams, which `make test` replays.
"""

import json
import os
import re
from pathlib import Path

import pytest
from conftest import ROOT
from real_setup import EXECUTABLES, KEY, real_agent
from server import MARK, Fault

real = pytest.fixture(real_agent, name="real", params=list(EXECUTABLES))


def test_only_the_skill_arm_has_the_skill_and_nothing_of_the_user_s_leaks(real):
    def script(turn):
        if not re.search(r"helper(: Helps|/SKILL)", turn.text):
            return "wrong"
        steps = [real.shell("ls -R .claude .agents; true"), real.load()]
        if len(turn.results) < 2:
            return steps[len(turn.results)]
        return "yes" if MARK in turn.text else ""

    real.server.script = script
    result = real.run("compare")
    real.record("skill")
    arms = result.json["arms"]
    assert [arms[name]["score"] for name in ("bare", "generic", "skill")] == [0, 0, 1]
    assert [arms[name]["tools"]["fired"] for name in arms] == [0, 0, 1]
    assert arms["skill"]["input_tokens"] == 450
    assert arms["skill"]["output_tokens"] == 21
    assert (arms["skill"]["cost"] is None) == (real.name == "codex")
    sent = [turn.text for turn in real.server.calls]
    assert [text for text in sent if "LEAKED" in text or "evals.json" in text] == []
    assert sum("You are a careful expert" in text for text in sent) == 1
    assert not result.warned("ontaminat")
    assert real.run("compare").json["calls"] == {**result.json["calls"], "made": 0, "cached": 3}


def test_its_commands_find_no_skill_no_answers_and_no_other_trial(real, tmp_path):
    other = Path("/tmp") / f"task-{os.getpid()}"
    other.write_text("ANSWERS")
    places = f"{real.project.folder}/helper/SKILL.md {real.project.folder}/suite.yaml {other}"
    real.follow(real.shell(f"cat {places} | wc -c; python3 -c \"print('ran', 6 * 7)\""), "yes")
    result = real.run("compare", "--arms", "bare,skill")
    other.unlink()
    seen = real.server.calls[-1].results[0]
    assert "ran 42" in seen, seen
    assert re.search(r"\\n0\\n|^\W*0\\n", seen), seen
    assert result.json["complete"], result.json["stopped"]


def test_its_files_are_scored_and_its_key_is_not_stored(real):
    metrics = {"made": {"type": "file", "path": "out/a.txt", "contains": "hello"}}
    metrics["used"] = {"type": "tool_used", "tools": ["shell:cp"]}
    real.project.write("in.txt", "hello")
    real.project.suite(1, lambda n: {"files": ["in.txt"]}, metrics=metrics)
    real.follow(real.shell("mkdir out; cp in.txt out/a.txt; env | tee env.txt"), "Done.")
    result = real.run("compare", "--arms", "bare,skill", "--out", "run")
    assert result.json["arms"]["bare"]["score"] == 1
    stored = [path for path in real.project.folder.parent.rglob("*") if path.is_file()]
    assert [p for p in stored if KEY.encode() in p.read_bytes() and p.name != "stream"] == []


def test_as_a_judge_it_has_no_tools_and_no_skills(real):
    secret = real.project.folder / real.project.write("private.txt", "PRIVATE")
    real.project.server.script = lambda call: f"See @{secret} for more."
    real.project.suite(1, lambda n: {"assertions": ["It is polite."]}, metrics={})
    grades = json.dumps({"grades": [{"id": 1, "evidence": "seen", "pass": True}]})
    real.follow(real.shell(f"cat {secret}"), grades)
    result = real.project.compare(
        "--judge-model", real.name, "--judge-api-base", real.server.url, "--repeats", 1
    )
    real.record("judge")
    assert result.json["stopped"] is None
    assert result.json["arms"]["skill"]["score"] == 1
    sent = "".join(turn.text for turn in real.server.calls)
    assert "You grade one answer" in sent
    assert re.findall("PRIVATE|LEAKED|skill-creator|plugin-authoring", sent) == []


@pytest.mark.parametrize(
    ("label", "fault", "said"),
    [
        ("logged-out", Fault(401, "invalid x-api-key"), "is not logged in"),
        ("limit", Fault(429, "usage limit"), "has reached a usage limit"),
        ("crash", Fault(400, "something odd"), "failed: "),
    ],
)
def test_a_refusal_stops_the_run_and_it_resumes(real, label, fault, said):
    real.follow(fault)
    result = real.run("compare", "--arms", "bare,skill")
    real.record(label)
    assert result.code == 3
    assert said in result.json["stopped"]
    real.follow("yes")
    assert real.run("compare", "--arms", "bare,skill").code == 0
    real.record("plain")


def test_a_limit_that_only_this_agent_has(real):
    if real.name == "claude-code":
        real.follow(real.shell("ls"))
        result = real.run("compare", "--arms", "bare,skill", "--max-steps", 1)
        real.record("turns")
        assert result.json["arms"]["bare"]["flags"] == {"step_limit": 1}
    else:
        real.follow(real.shell(f"cat {real.project.folder}/suite.yaml"), "yes")
        result = real.run("compare", "--arms", "bare,skill", "--agent-bypass")
        assert "contaminated" in result.json["stopped"]


def test_trials_share_no_temporary_folder(real):
    real.follow(real.shell('ls "$TMPDIR" | grep -c left; touch "$TMPDIR/left" && echo kept'), "yes")
    real.run("compare", "--arms", "bare,skill")
    seen = [turn.results[0] for turn in real.server.calls if turn.results]
    assert ["0\\nkept" in text for text in seen] == [True, True], seen


def test_it_runs_from_inside_the_hidden_repository(real, monkeypatch):
    monkeypatch.chdir(ROOT)
    real.follow(real.shell(f"cat {ROOT}/README.md | wc -c; echo ran"), "yes")
    files = [real.project.folder / name for name in ("helper", "suite.yaml")]
    flags = ["--agent", real.name, "--api-base", real.server.url, "--repeats", 1]
    result = real.project.run("compare", *files, *flags, "--out", real.project.folder / "run")
    assert result.code == 0, result.text
    assert "0\\nran" in real.server.calls[-1].results[0], result.text

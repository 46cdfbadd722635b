"""Claude Code and Codex are replayed from streams that the real programs wrote."""

from pathlib import Path

import pytest
from agent_programs import TWO_ARMS, stand_ins
from server import MARK

agents = pytest.fixture(stand_ins, name="agents")


BOTH = pytest.mark.parametrize("agent", ["claude-code", "codex"])


@BOTH
def test_a_comparison_reads_answers_tool_calls_tokens_and_cost_from_the_stream(agents, agent):
    result = agents.run(agent, "--out", "run")
    bare = result.json["arms"]["bare"]
    skill = result.json["arms"]["skill"]
    assert bare["score"] == 0
    assert skill["score"] == 1
    assert skill["tools"]["calls"] == 4
    assert skill["tools"]["fired"] == 1
    assert bare["tools"]["fired"] == 0
    # Both were told of 3 x 150 tokens, 50 of each cached, and count those differently.
    assert skill["input_tokens"] == 450
    assert skill["output_tokens"] == 21
    assert skill["cost"] == (None if agent == "codex" else pytest.approx(0.00165))


@BOTH
def test_an_agent_is_known_to_fix_neither_seed_nor_temperature(agents, agent):
    result = agents.run(agent)
    assert result.json["controls"]["not_held"] == ["seed", "temperature"]
    assert result.warned("cannot be given a seed or a temperature")


@BOTH
def test_show_prints_an_agent_s_steps(agents, agent):
    agents.run(agent, "--out", "run")
    assert "ls -R" in agents.project.run("show", "run", "c0").out


@BOTH
def test_a_temperature_that_the_agent_ignores_finds_the_same_cache(agents, agent):
    agents.run(agent)
    assert agents.run(agent, "--temperature", 1).json["calls"]["made"] == 0


@BOTH
def test_another_model_is_run_anew(agents, agent):
    agents.run(agent)
    assert agents.run(agent, "--model", "other").json["calls"]["made"] == 6


@BOTH
def test_another_version_of_the_agent_is_run_anew(agents, agent, monkeypatch):
    agents.run(agent)
    monkeypatch.setenv("FAKE_VERSION", "1.0.1")
    assert agents.run(agent).json["calls"]["made"] == 6


@BOTH
def test_a_changed_binary_file_of_the_skill_reruns_the_skill_arm_alone(agents, agent):
    agents.run(agent)
    agents.project.write("helper/assets/logo.png", b"\x89PNG\0new")
    assert agents.run(agent).json["calls"]["made"] == 2


@BOTH
def test_an_offline_run_needs_no_program(agents, agent, monkeypatch):
    agents.run(agent)
    monkeypatch.setenv("PATH", "/nowhere")
    assert agents.run(agent, "--offline").json["calls"]["cached"] == 6


@pytest.fixture
def runs(agents, agent, monkeypatch):
    """Returns what the agent found in each trial of a suite whose cases have a file."""
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("UNRELATED_TOKEN", "not-for-the-agent")
    agents.project.write("notes.txt", "hello")
    agents.project.suite(2, lambda n: {"files": ["notes.txt"]})
    agents.run(agent)
    return agents.runs


@BOTH
def test_each_trial_has_a_folder_of_its_own_that_is_removed(agents, runs):
    folders = {Path(run["folder"]) for run in runs}
    assert len(folders) == 6
    assert [f for f in folders if f.exists() or f.is_relative_to(agents.project.folder)] == []


@BOTH
def test_a_trial_s_folder_holds_the_case_s_files_and_the_skill_but_no_answers(agent, runs):
    home = ".claude" if agent == "claude-code" else ".agents"
    installed = [f"{home}/skills/helper/{name}" for name in ("SKILL.md", "assets/logo.png")]
    assert (
        sorted(run["files"] for run in runs)
        == [[*installed, "notes.txt"]] * 2 + [["notes.txt"]] * 4
    )


@BOTH
def test_the_installed_skill_keeps_its_front_matter_but_grants_no_tools(runs):
    skill = max(run["skill"] for run in runs)
    assert "argument-hint: x" in skill
    assert MARK in skill
    assert "allowed-tools" not in skill


@BOTH
def test_the_skill_is_not_in_the_prompt(runs):
    assert [run for run in runs if MARK in str(run["arguments"]) + run["prompt"]] == []


@BOTH
def test_unrelated_variables_do_not_reach_the_agent(agent, runs):
    assert "UNRELATED_TOKEN" not in runs[0]["environment"]
    assert agent == "codex" or "CLAUDECODE" not in runs[0]["environment"]


@BOTH
def test_its_permissions_are_lifted_by_the_flag_alone(agents, agent):
    agents.run(agent, *TWO_ARMS)
    assert "dangerously" not in str(agents.runs)
    agents.run(agent, *TWO_ARMS, "--agent-bypass")
    assert "dangerously" in str(agents.runs[-1]["arguments"])


@BOTH
def test_a_settings_file_cannot_lift_its_permissions(agents, agent):
    agents.project.write("skilleval.toml", "agent_bypass = true")
    assert "Give it as a flag" in agents.run(agent).err


@pytest.fixture
def logged_in(agents):
    """Runs codex for a user with a login and skills. The agent renews the login."""
    for name in (".codex/auth.json", ".codex/skills/a/SKILL.md", ".agents/skills/b/SKILL.md"):
        agents.project.write(Path.home() / name, "old")
    agents.play(
        "import os\n"
        "open(os.environ['CODEX_HOME'] + '/auth.json', 'w').write('renewed')\n"
        "return 'plain', {}"
    )
    agents.run("codex", *TWO_ARMS)


@pytest.mark.usefixtures("logged_in")
def test_codex_gets_the_user_s_login_and_none_of_their_skills(agents):
    assert {tuple(run["home"]) for run in agents.runs} == {("auth.json",)}


@pytest.mark.usefixtures("logged_in")
def test_a_login_that_codex_renews_is_kept():
    assert (Path.home() / ".codex/auth.json").read_text() == "renewed"


def test_what_leaks_in_from_the_user_is_reported(agents):
    agents.project.write(Path.home() / ".claude/skills/mine/SKILL.md", "x")
    leaks = {
        '"skills":[': '"skills":["mine",',
        '"plugins":[': '"plugins":[{"name":"extra","path":"/x"},',
        '{"type":"assistant"': '{"type":"system","subtype":"hook_started","hook_name":"Start"}\n'
        '{"type":"assistant"',
    }
    agents.play(f"return 'plain', {leaks!r}")
    result = agents.run("claude-code", *TWO_ARMS)
    found = [text for text in result.json["warnings"] if text.startswith("Contamination")]
    assert [text.split("had ")[1] for text in found] == [
        f"{what}. Trials affected: bare 2, skill 2."
        for what in ("the hook Start", "the plugin extra", "your installed skill mine")
    ]


@BOTH
@pytest.mark.parametrize("what", ["the skill", "the answers"])
def test_a_trial_that_found_what_it_must_not_is_unscored(agents, agent, what):
    read = {"ls -R .claude .agents": f"cat {agents.project.folder}/suite.yaml"}
    read |= {"No such file": "Some"}
    plan = "'skill', {}" if what == "the skill" else f"'skill', {read!r}"
    agents.play(f"return {plan}")
    result = agents.run(agent, *TWO_ARMS)
    assert result.code == 3
    assert result.json["comparisons"] == []
    assert "contaminated" in result.json["stopped"]
    assert ("suite.yaml" in result.json["stopped"]) == (what == "the answers")


@pytest.fixture
def crashed(agents, agent):
    """The agent loads the skill late in one case, and crashes in the other."""
    agents.project.suite(2, lambda n: {"should_trigger": n == 0})
    plugin = {'"skill":"helper"': '"skill":"pack:helper"'} if agent == "claude-code" else {}
    agents.play(f"return ('skill', {plugin!r}) if '0' in run.prompt else ('crash', {{}})")
    return agents.run(agent, "--concurrency", 1, "--out", "run", command="trigger")


@BOTH
def test_a_crash_in_a_trigger_test_is_no_pass(agents, crashed):
    assert crashed.code == 3
    assert crashed.json["trigger"] is None
    assert [trial["score"] for trial in agents.project.trials("run")] == [1, None]


@BOTH
@pytest.mark.usefixtures("crashed")
def test_a_trigger_counts_after_other_steps(agents, agent):
    agents.play("return 'plain', {}")
    rates = agents.run(agent, command="trigger").json["trigger"]
    assert rates["recall"] == 1
    assert rates["false_trigger_rate"] == 0


@BOTH
@pytest.mark.parametrize(("label", "fix"), [("logged-out", "login"), ("limit", "when that resets")])
def test_a_lapsed_login_or_a_limit_stops_the_run_which_resumes(agents, agent, label, fix):
    agents.play(f"return 'plain' if '0' in run.prompt else {label!r}, {{}}")
    result = agents.run(agent, *TWO_ARMS, "--concurrency", 1)
    assert result.code == 3
    assert fix in result.json["stopped"]
    assert len(agents.runs) == 3
    agents.play("return 'plain', {}")
    calls = agents.run(agent, *TWO_ARMS).json["calls"]
    assert calls["made"] == 2
    assert calls["cached"] == 2


def test_the_turn_limit_is_the_arm_s_own_failure(agents):
    agents.play("return 'turns', {}")
    arm = agents.run("claude-code", *TWO_ARMS, "--max-steps", 1).json["arms"]["skill"]
    assert arm["score"] == 0
    assert arm["unscored"] == 0
    assert arm["flags"] == {"step_limit": 2}


@pytest.fixture
def polite(agents):
    """Writes a judged suite, and has the agent play both the model and the judge."""
    agents.project.suite(2, lambda n: {"assertions": ["It is polite."]}, metrics={})
    agents.play(
        "if 'items' in run.prompt: return 'judge', {}\nreturn 'skill' if run.skill else 'plain', {}"
    )


@BOTH
@pytest.mark.usefixtures("polite")
def test_a_judged_comparison_needs_no_key(agents, agent):
    result = agents.run(agent, "--judge-model", agent)
    assert result.code == 0
    assert result.json["arms"]["skill"]["score"] == 1


@BOTH
@pytest.mark.usefixtures("polite")
def test_an_agent_that_judges_has_no_tools_no_files_and_no_skill(agents, agent):
    agents.run(agent, "--judge-model", agent)
    judged = [run for run in agents.runs if "items" in run["prompt"]]
    off = "--disable-slash-commands" if agent == "claude-code" else "features.shell_tool=false"
    assert all(off in run["arguments"] and not run["files"] for run in judged)
    assert [run for run in judged if MARK in run["prompt"]] == []


@BOTH
@pytest.mark.usefixtures("polite")
def test_a_judged_gate_needs_no_key(agents, agent):
    agents.project.write("old/SKILL.md", "---\nname: helper\ndescription: Helps.\n---\nOld.")
    gate = agents.run(agent, "--judge-model", agent, "--against", "old", command="gate")
    assert gate.code == 0
    assert gate.json["complete"] is True


def test_a_missing_program_is_named_with_its_fix(agents, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    result = agents.run("codex")
    assert result.code == 2
    assert "npm install -g @openai/codex" in result.err


def test_loading_the_skill_is_not_counted_as_using_a_tool(agents):
    agents.project.suite(1, metrics={"m": {"type": "tool_used", "tools": ["shell:cat"]}})
    assert agents.run("codex", *TWO_ARMS).json["arms"]["skill"]["score"] == 0


def test_naming_the_skill_s_folder_is_not_loading_it(agents):
    agents.project.suite(1, metrics={"m": {"type": "tool_used", "tools": ["shell:cat"]}})
    listing = {"cat .agents/skills/helper/SKILL.md": "ls .agents/skills/helper/a", "name: ": ""}
    agents.play(f"return 'skill', {listing!r}")
    assert agents.run("codex", "--seed", 1, command="trigger").json["trigger"]["recall"] == 0


def test_instructions_above_the_temporary_folder_are_refused(agents, tmp_path, monkeypatch):
    (tmp_path / "user/tmp").mkdir()
    agents.project.write(tmp_path / "user/.claude/CLAUDE.md", "Mine.")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "user/tmp"))
    assert "Set TMPDIR" in agents.run("claude-code").err

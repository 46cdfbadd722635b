"""Each kind of advice names commands, and each of those runs just as it is printed."""

import json
import re
import shutil
from pathlib import Path

import pytest
from drafting import drafter
from following import advice_in, commands_in, follow, run_as_printed, the_one
from libraries import loads
from players import KNOCK, Editor, by_model, chests
from plugin_folders import write_plugin
from repository import commit
from server import MARK, Answer, Fault, judged
from sharing import shared_run
from skill_folders import by_name, write_skill

import skilleval

# A shell would split this name, and read its quote and its dollar sign.
SKILL = "my skills/it's $HOME"
SMALL = ("--repeats", 1, "--arms", "bare,skill")
QUICK_GATE = ("--repeats", 1, "--recheck", "critical")
PRICES = ("--input-price", 1, "--output-price", 5)
SAYS_YES = {"type": "equals", "value": "yes"}


def write(project, rule=MARK, tone="Be brief.", folder=SKILL):
    head = "---\nname: helper\ndescription: Helps.\n---\n"
    project.write(f"{folder}/SKILL.md", f"{head}## Rule\n{rule}\n\n## Tone\n{tone}\n")


def with_cases(project, size=8, assertion=SAYS_YES, folder=SKILL):
    write(project, folder=folder)
    cases = [{"id": n, "prompt": f"question {n}", "assertions": [assertion]} for n in range(size)]
    project.write(f"{folder}/evals/evals.json", json.dumps({"evals": cases}))
    project.server.script = helped


def helped(call):
    return "yes" if call.skilled else "no"


def run(project, command, *flags):
    return project.run(command, SKILL, *project.model, *flags)


@shared_run
def kept(project):
    """Compares a skill that helps."""
    with_cases(project)
    return run(project, "compare", *SMALL, "--out", "first run")


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        (helped, "Keep it"),
        (lambda call: "no" if call.skilled else "yes", "Do not ship it"),
        (lambda call: "yes", "Add harder cases"),
        (lambda call: "no", "Both arms fail everything"),
        (lambda call: "yes" if call.number < 4 + call.skilled else "no", "Add cases"),
        (lambda call: "yes" if call.skilled else Answer("no", "length"), "cut off"),
    ],
)
def test_the_advice_of_compare_runs(project, script, advice):
    with_cases(project)
    project.server.script = script
    follow(project, run(project, "compare", *SMALL), advice)


def test_answers_that_the_users_limit_cut_off_get_more_room(project):
    with_cases(project)
    project.server.script = lambda call: (
        Answer("", "length") if call.body["max_tokens"] == 50 else helped(call)
    )
    outcomes = follow(project, run(project, "compare", *SMALL, "--max-tokens", 50), "cut off")
    assert "Keep it" in the_one(outcomes, "--max-tokens 200").text


def test_the_advice_after_a_sample_runs_every_case(project):
    with_cases(project)
    project.server.script = lambda call: "yes"
    _, (command,) = advice_in(run(project, "compare", *SMALL, "--sample", 6))
    assert "8 cases" in run_as_printed(project, command).out


def test_a_rerun_keeps_the_flags_and_leaves_the_last_run_as_it_is(project, kept):
    before = Path("first run/report.json").read_text()
    _, (command,) = advice_in(kept)
    assert "0 calls made, 16 cached" in run_as_printed(project, command).text
    assert Path("first run/report.json").read_text() == before


def test_the_advice_after_an_edit_that_did_harm_runs(project, kept):
    write(project, rule="Guess.")
    follow(project, run(project, "compare", *SMALL), "Undo or rework your edit")


@pytest.mark.slow
def test_a_drop_that_may_be_luck_is_tested_against_the_earlier_run(project, kept):
    write(project, tone="NEW")
    project.server.script = lambda call: "no" if call.number == 0 else helped(call)
    outcomes = follow(project, run(project, "compare", *SMALL), "find out whether the drop")
    versus = the_one(outcomes, "--versus 'first run'")
    follow(project, versus, "To tell them apart")


def test_the_advice_after_several_versions_confirms(project, kept):
    write(project, tone="Be kind.")
    outcomes = follow(project, run(project, "compare", *SMALL), "--confirm")
    assert "Every arm gave new answers" in the_one(outcomes, "--confirm").text


def test_a_report_from_another_folder_still_gives_commands_that_run(project, kept, monkeypatch):
    project.write("skilleval.toml", f'model = "scripted"\napi-base = "{project.server.url}"')
    project.run("compare", SKILL, *SMALL, "--out", "second")
    (project.folder.parent / "far away").mkdir()
    monkeypatch.chdir("../far away")
    outcomes = follow(project, project.run("report", "../work/second"))
    assert "16 cached" in the_one(outcomes, "compare").text


def test_a_run_from_another_machine_offers_only_to_read_it(project, kept):
    shutil.copytree("first run", "downloaded")
    outcomes = follow(project, project.run("report", "downloaded"))
    assert {line.split()[1] for line in outcomes} == {"show", "report"}


@pytest.mark.slow
def test_a_skill_that_is_gone_is_not_offered(project, kept):
    project.run("compare", SKILL, *project.model, *SMALL, "--out", "second")
    shutil.rmtree(SKILL)
    follow(project, project.run("report", "second"), "Keep it")


@pytest.mark.slow
def test_a_run_from_python_offers_to_read_it(project):
    project.suite(4)
    settings = skilleval.Settings(model="scripted", api_base=project.server.url, repeats=1)
    result = skilleval.compare("skill.yaml", "suite.yaml", settings)
    follow(project, project.run("report", result["run"]), "")


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_a_page_for_sharing_has_no_command_with_the_server_in_it(project, kept, form):
    project.run("compare", SKILL, *project.model, *SMALL, "--out", "second")
    assert "--api-base" not in project.run("report", "second", "--format", form).out


def test_names_that_start_with_a_dash_are_not_read_as_flags(project):
    with_cases(project, folder="-odd")
    project.server.script = lambda call: "no" if call.skilled else "yes"
    result = project.run("compare", *project.model, *SMALL, "--out", "-run", "--", "-odd")
    assert len(follow(project, result)) == 3


def test_no_command_is_broken_in_a_narrow_terminal(project, monkeypatch):
    with_cases(project, size=3)
    monkeypatch.setenv("COLUMNS", "14")
    result = run(project, "compare", *SMALL)
    assert "`skilleval plan`" in result.out
    assert "skilleval plan" in " ".join(follow(project, result))


@pytest.mark.parametrize(
    "flags",
    [
        ("--header", "X-Key: hunter2-hunter2"),
        ("--judge-api-base", "http://127.0.0.1:9/v1?k=hunter2"),
    ],
)
def test_a_secret_is_neither_printed_nor_stored_and_its_flag_is_named(project, flags):
    with_cases(project)
    result = run(project, "compare", *SMALL, *flags)
    assert f"Give {flags[0]} again" in result.out
    assert "hunter2" not in result.text
    stored = [file.read_bytes() for file in project.folder.parent.rglob("*") if file.is_file()]
    assert not any(b"hunter2" in content for content in stored)


@pytest.mark.parametrize(
    "words",
    [
        "--auth hunter2",
        "-u me:hunter2",
        "--server https://me:hunter2@example.invalid",
        "--server https://example.invalid/?sig=hunter2",
        "-k ghp_hunter2a8Bc91xYz07LmQ4rT",
    ],
)
def test_a_secret_in_an_agent_s_command_is_neither_printed_nor_stored(project, words):
    with_cases(project, size=1)
    agent = ("--agent", "command", "--agent-command", f"true {words}", "--agent-bypass")
    result = project.run("compare", SKILL, *SMALL, *agent)
    assert "Give --agent-command again" in result.text
    assert "hunter2" not in result.text
    stored = [file.read_bytes() for file in project.folder.parent.rglob("*") if file.is_file()]
    assert not any(b"hunter2" in content for content in stored)


def test_a_run_that_stopped_goes_on(project):
    with_cases(project)
    project.server.script = lambda call: Fault(401)
    stopped = run(project, "compare", *SMALL, "--out", "run")
    project.server.script = helped
    assert "Keep it" in the_one(follow(project, stopped), "--out run").text


def test_a_judged_suite_gets_drafts_and_a_proof_with_its_judge(project):
    with_cases(project, assertion="yes")
    answering = judged(lambda call: "yes")

    def script(call):
        is_drafting = call.user.startswith("{") and call.body["model"] != "judge"
        return drafter(call) if is_drafting else answering(call)

    project.server.script = script
    outcomes = follow(project, run(project, "compare", *SMALL, "--judge-model", "judge"))
    assert "10 model-written cases" in the_one(outcomes, "skilleval init").text
    assert "18 cases" in the_one(outcomes, "skilleval compare").text
    assert "judge" in the_one(outcomes, "--prove").text


@shared_run
def committed(project):
    """Commits a skill that helps."""
    with_cases(project)
    commit()


def gate(project, *flags, path=SKILL):
    return project.run("gate", path, "--against", "main", *project.model, *flags)


@pytest.mark.parametrize("path", ["my skills", pytest.param(SKILL, marks=pytest.mark.slow)])
def test_a_failed_gate_leads_to_the_change_that_hurt(project, committed, path):
    write(project, rule="Guess.", tone="Be kind.")
    outcomes = follow(project, gate(project, *QUICK_GATE, path=path), "Mend the edit")
    follow(project, the_one(outcomes, "skilleval ablate"), "Undo")


@pytest.mark.slow
def test_an_inconclusive_gate_is_settled_by_its_advice(project, committed):
    write(project, tone="Be kind.")
    result = gate(project, "--max-trials", 16, "--margin", 0.2)
    outcomes = follow(project, result, "should be enough")
    follow(project, the_one(outcomes, "--max-trials"), "")
    assert "PASS" in the_one(outcomes, "--max-trials").out


def test_a_comment_gives_commands_for_any_checkout(project):
    with_cases(project, folder="skills/helper")
    project.write("skilleval.toml", f'api-base = "{project.server.url}"')
    commit()
    write(project, rule="Guess.", folder="skills/helper")
    of_the_job = ("--cache-dir", "../job", "--out", "../runs", "--markdown", "../gate.md")
    project.run("gate", "skills", "--against", "main", "--model", "m", *QUICK_GATE, *of_the_job)
    _, block, *_ = Path("../gate.md").read_text().split("```")
    lines = block.splitlines()[1:]
    assert lines == [
        "skilleval ablate skills/helper --against main --model m --repeats 1",
        "skilleval gate skills --against main --model m --repeats 1 --recheck critical",
    ]
    for line in lines:
        run_as_printed(project, line)


def test_a_comment_does_not_name_your_server(project):
    with_cases(project, folder="helper")
    commit()
    write(project, rule="Guess.", folder="helper")
    gate(project, *QUICK_GATE, "--markdown", "gate.md", path="helper")
    assert project.server.url not in Path("gate.md").read_text()


@pytest.mark.parametrize("folder", [".", pytest.param(SKILL, marks=pytest.mark.slow)])
def test_an_ablation_leads_to_a_trim(project, monkeypatch, folder):
    with_cases(project)
    project.write(f"{SKILL}/notes.md", "Notes.")
    monkeypatch.chdir(folder)
    skill = SKILL if folder == "." else "."
    result = project.run("ablate", skill, *project.model, "--repeats", 1, "--margin", 0.5)
    trimmed = the_one(follow(project, result, "--trim"), "--trim")
    follow(project, trimmed, "Read what was removed")


@pytest.mark.slow
def test_a_trim_that_ran_out_of_trials_is_settled_by_its_advice(project):
    with_cases(project)
    result = run(project, "ablate", "--trim", "short", "--max-trials", 60, "--margin", 0.15)
    assert "Wrote short" in the_one(follow(project, result, "--max-trials"), "--max-trials").text


@pytest.mark.parametrize(
    ("name", "cases", "advice"),
    [
        ("bad-one", 6, "Read the cases that bad-one hurts"),
        pytest.param("idle-one", 3, "Add cases", marks=pytest.mark.slow),
        ("new-one", 0, "Make the untested skills testable"),
        pytest.param("good-two", 6, "Keep them all", marks=pytest.mark.slow),
    ],
)
def test_the_advice_of_an_audit_runs(project, name, cases, advice):
    write_skill(project, "good-one", 6, "Routes parcels to depots.", folder="my skills")
    write_skill(project, name, cases, "Routes parcels to depots.", folder="my skills")
    playing = judged(by_name)
    project.server.script = lambda call: (
        drafter(call) if '"existing"' in call.user else playing(call)
    )
    result = project.run("audit", "my skills", *project.model, *SMALL, "--yes", "--out", "all")
    assert advice in result.text
    if cases:
        assert "skilleval trigger" in " ".join(follow(project, result))
    else:
        _, (drafting, _) = advice_in(result)
        assert "10 model-written cases" in run_as_printed(project, drafting).text


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ((), "Add cases that it should leave alone"),
        pytest.param(("--name", "aide"), "", marks=pytest.mark.slow),
    ],
)
def test_the_advice_of_trigger_runs(project, flags, advice):
    with_cases(project, size=6)
    choosing = loads(lambda call: "aide" if "aide" in call.system else None)
    project.server.script = lambda call: (
        drafter(call) if call.user.startswith("{") else choosing(call)
    )
    follow(project, run(project, "trigger", "--repeats", 1, *flags), advice)


@pytest.mark.slow
def test_an_agents_file_is_gated_as_a_file_and_its_advice_runs(project):
    project.suite(8)
    project.server.script = helped
    project.write("AGENTS.md", f"## Rule\n{MARK}\n\n## Tone\nBe brief.\n")
    commit()
    project.write("AGENTS.md", "## Rule\nGuess.\n\n## Tone\nBe brief.\n")
    result = gate(project, "suite.yaml", *QUICK_GATE, path="AGENTS.md")
    assert "old file's score" in the_one(follow(project, result, "Mend"), "ablate").text


@pytest.mark.slow
def test_a_plugins_advice_runs(project):
    project.suite(3)
    write_plugin(project)
    follow(project, project.run("compare", "kit", "suite.yaml", *project.model, *SMALL))


@pytest.mark.slow
def test_a_folder_that_was_packed_is_offered_an_audit(project):
    with_cases(project, size=3)
    result = project.run("compare", "my skills", *project.model, *SMALL, "--max-cost", 1, *PRICES)
    (command,) = [line for line in commands_in(result.out) if "audit" in line]
    assert "Which skills earn their place?" in run_as_printed(project, command).out


@pytest.mark.slow
def test_an_evolved_skill_is_offered_a_gate(project):
    chests(project, 30)
    write(project, rule=KNOCK)
    project.server.script = by_model(editor=Editor())
    flags = ("suite.yaml", "--editor-model", "editor", "--repeats", 1, "--epochs", 2)
    outcomes = follow(project, run(project, "evolve", *flags), "`gate`")
    assert "against" in the_one(outcomes, "skilleval gate").out


def test_the_advice_on_a_table_runs_without_a_run_folder(project):
    project.write("my trials.csv", "case,arm,score\n1,bare,0\n1,skill,0\n")
    follow(project, project.run("analyze", "my trials.csv"), "")


@pytest.mark.slow
def test_the_demo_leads_to_a_skill_of_your_own(project):
    project.write("my-skill/skill.yaml", "taken")
    result = project.run("demo", *project.model)
    _, (command,) = advice_in(result)
    assert "Wrote my-skill-2/skill.yaml" in run_as_printed(project, command).text


def test_a_converted_suite_is_checked(project):
    with_cases(project)
    result = project.run("convert", f"{SKILL}/evals/evals.json", "--out", "new suite.yaml")
    follow(project, result, "")


@pytest.mark.slow
def test_a_history_names_its_last_two_runs(project, kept):
    write(project, tone="Be kind.")
    run(project, "compare", *SMALL)
    assert "Run B against run A" in the_one(follow(project, project.run("runs", SKILL)), "diff").out


def test_drafts_lead_to_their_review_and_then_to_a_comparison(project):
    write(project, folder="-odd")
    project.server.script = drafter
    drafted = project.run("init", *project.model, "--cases", 2, "--", "-odd")
    assert "2 drafts to review" in the_one(follow(project, drafted, "Accept"), "review").text
    project.server.script = judged(helped)
    flags = (*project.model, "--judge-model", "judge", "--repeats", 1, "--accept", "1,2")
    reviewed = project.run("review", "--drafts", *flags, "--", "-odd")
    (command,) = re.findall("`(skilleval compare .*)`", reviewed.out)
    assert "Does it help?" in run_as_printed(project, command).out


def test_blank_cases_lead_to_a_check(project):
    write(project, folder="-odd")
    follow(project, project.run("init", "--", "-odd"), "")


def test_a_skill_with_no_suite_is_offered_one(project):
    write(project)
    project.server.script = drafter
    follow(project, run(project, "compare"))
    assert Path(SKILL, "evals/evals.json").is_file()


@pytest.mark.slow
def test_a_suite_too_small_to_ablate_is_offered_anyway(project):
    with_cases(project, size=3)
    follow(project, run(project, "ablate", "--repeats", 1))


def test_a_missing_model_is_added_before_a_name_with_a_dash(project):
    with_cases(project, folder="-odd")
    result = project.run("compare", "--", "-odd")
    assert "skilleval compare --model local -- -odd" in commands_in(result.err)


def review_commands(project):
    printed = project.run("review", "--drafts", SKILL).out
    return re.findall("^Next: To (?:find|see) .*`(skilleval .*)`", printed, re.MULTILINE)


def test_a_review_names_commands_for_its_evidence_only_with_known_models(project):
    write(project)
    project.server.script = drafter
    project.run("init", SKILL, *project.model, "--cases", 2)
    assert review_commands(project) == []

    server = f'api-base = "{project.server.url}"'
    project.write("skilleval.toml", f'model = "m"\njudge-model = "judge"\nrepeats = 1\n{server}')
    project.server.script = judged(helped)
    proving, trying = review_commands(project)
    run_as_printed(project, proving)
    run_as_printed(project, trying)
    assert review_commands(project) == []


def test_a_limit_on_answers_is_not_passed_on_to_the_drafter(project):
    write(project)
    result = run(project, "compare", "--max-tokens", 20)
    (command,) = commands_in(result.err)
    assert command.startswith("skilleval init")
    assert "--max-tokens" not in command

"""Arms, controls, the report's contract, and the screen."""

import json
from collections import Counter, defaultdict

import pytest
from conftest import finish
from rich.cells import cell_len
from server import MARK, Answer, Fault, rates

import skilleval
from skilleval.studies.controls import GENERIC


def test_a_real_gain_is_reported_in_the_public_shape(project):
    result = project.compare("--out", "run")
    report = result.json
    assert (result.code, report["format"], report["complete"]) == (0, 1, True)
    assert report["calls"] == {"made": 270, "cached": 0, "retries": 0, "judge": 0}
    assert list(report["arms"]) == ["bare", "generic", "skill"]
    skill, bare, row = report["arms"]["skill"], report["arms"]["bare"], result.row()
    assert (skill["trials"], skill["unscored"]) == (90, 0)
    assert skill["score"] == skill["metrics"]["right"] == pytest.approx(0.9, abs=0.1)
    assert (row["cases"], row["verdict"]) == (30, "better")
    assert row["delta"] == pytest.approx(skill["score"] - bare["score"])
    assert 0 < row["ci"][0] < row["delta"] < row["ci"][1]
    assert row["p"] <= row["p_adjusted"] < 0.001
    assert result.row(stratum="edge")["cases"] == 9
    assert json.loads((project.folder / "run/report.json").read_text()) == report


@pytest.mark.parametrize(
    ("script", "size", "verdict", "words"),
    [
        (rates(0.2, 0.9), 30, "worse", "No, it does harm"),
        (lambda call: "yes" if call.number % 2 else "no", 40, "equivalent", "within 5 points"),
        (lambda call: "yes" if call.number % 2 else "no", 39, "inconclusive", "about 40 in all"),
        (rates(0.5, 0.5), 30, "inconclusive", "Not shown"),
    ],
)
def test_verdicts(project, script, size, verdict, words):
    project.suite(size)
    project.server.script = script
    assert project.compare().row()["verdict"] == verdict
    assert words in project.compare(as_json=False).text


def test_a_gain_that_any_prompt_gives_is_named(project):
    project.suite(40)
    project.server.script = lambda call: "no" if call.system == "Answer." else "yes"
    assert "the gain is only that of a general prompt" in project.compare(as_json=False).text


def test_harm_in_one_stratum_leads_the_where(project):
    project.suite(100)
    project.server.script = lambda c: "yes" if c.skilled != (c.number % 10 == 9) else "no"
    text = project.compare("--repeats", 1, as_json=False).text
    assert "Where? It is worse on irrelevant cases; better on typical" in text
    assert "Mend the harm (irrelevant)" in text


def test_arms_differ_in_one_slot_and_share_seeds(project):
    project.suite(6, lambda n: {"expected": "hidden-answer"})
    project.compare("--arms", "a,b,c,placebo", "--concurrency", 1, "--temperature", 0.3)
    calls, by_seed = project.server.calls, defaultdict(list)
    for call in calls:
        by_seed[call.seed].append(call)
        assert call.body["temperature"] == 0.3
        assert call.system.startswith("Answer.")
        for word in ("hidden-answer", "bare", "generic", "placebo", "skill"):
            assert word not in json.dumps(call.body)
    assert len(by_seed) == 6 * 3
    for group in by_seed.values():
        assert len({call.system for call in group}) == 4
        assert len({json.dumps({**call.body, "messages": call.user}) for call in group}) == 1
    # Interleaved: each arm is in every run of four calls, and each leads some.
    assert all(len({c.system for c in calls[n : n + 4]}) == 4 for n in range(0, 72, 4))
    assert len({call.system for call in calls[::4]}) == 4


@pytest.mark.parametrize("text", ["Hi.", "word " * 40, "规则" * 900])
def test_the_placebo_is_as_long_as_the_skill(project, text):
    project.skill(rule=MARK + text)
    project.suite(1, system="")
    project.compare("--arms", "placebo,skill", "--repeats", 1)
    sizes = {call.skilled: len(call.system.encode()) for call in project.server.calls}
    assert sizes[False] == pytest.approx(sizes[True], rel=0.1)


def test_a_suite_brings_its_own_generic_prompt_and_files(project):
    project.write("notes/a.txt", "file text")
    project.suite(1, lambda n: {"files": ["notes/a.txt"]}, generic="Try hard.")
    project.compare("--repeats", 1)
    assert "Answer.\n\nTry hard." in {call.system for call in project.server.calls}
    assert all(GENERIC not in c.system and "file text" in c.user for c in project.server.calls)


def test_a_group_counts_once(project):
    project.suite(30, lambda n: {"group": f"g{n % 3}"})
    project.server.script = rates(1, 0)
    row = project.compare().row()
    assert (row["cases"], row["p"], row["verdict"]) == (3, 0.25, "inconclusive")


def test_a_small_suite_keeps_its_two_claims_apart(project):
    project.suite(5)
    project.server.script = lambda c: "yes" if c.number == 0 or c.skilled else "no"
    result = project.compare()
    row = result.row()
    assert (row["verdict"], row["these_cases"]) == ("inconclusive", "better")
    assert (row["p"], row["p_these_cases"]) == (2 / 2**4, 2 / 2**12)
    assert Counter(c["status"] for c in result.json["checks"]) == {"fixed": 4, "always passes": 1}
    text = project.compare(as_json=False).text
    order = ["scored 100%, against 20%", "these cases only", "3/3 fixed", "5 cases cannot tell"]
    assert sorted(order, key=text.index) == order


def test_a_small_suite_does_not_hide_a_loss_to_a_general_prompt(project):
    project.suite(12)
    project.server.script = lambda c: "yes" if GENERIC in c.system or c.number < 3 else "no"
    text = project.compare(as_json=False).text
    assert "it is worse than a general prompt" in text
    assert "Next: Use a general prompt instead" in text


def test_the_manifest_pins_the_run(project):
    project.suite(2)
    project.compare("--out", "run", "--seed", 7)
    manifest = json.loads((project.folder / "run/manifest.json").read_text())
    assert manifest["skilleval"] == skilleval.__version__
    assert manifest["skill"]["source"] == (project.folder / "skill.yaml").read_text()
    assert manifest["suite"]["metrics"][0]["type"] == "exact"
    assert {arm["prompt"] for arm in manifest["arms"]} == {c.system for c in project.server.calls}
    assert manifest["outcome"]["model_versions"] == ["scripted-1"]
    assert (manifest["parameters"]["temperature"], manifest["question"]["seed"]) == (0.7, 7)


def test_the_screen_fits_and_answers_in_order(project):
    lines = project.compare(as_json=False).out.splitlines()
    assert len(lines) <= 32
    assert max(map(cell_len, lines)) <= 80
    order = ["Does it help? Yes", "Where?", "Moved most", "Is it worth its cost?", "Next:"]
    assert sorted(order, key="\n".join(lines).index) == order
    assert sum("●" in line for line in lines) == 6


def test_show_puts_arms_side_by_side_and_text_stays_text(project):
    nasty = "\x1b[2J[red]x[/oops]\x07\u202e:smile:"
    project.suite(2, lambda n: {"id": f"[b]{n}\x1b"}, name="[/]\x1b]0;x")
    project.server.script = lambda call: "yes" if call.skilled else nasty + "\ud83d"
    report = project.compare("--out", "run", as_json=False)
    shown = project.run("show", "run", "[b]0\x1b", "--repeat", 2)
    assert shown.code == 0
    assert any(
        all(arm in line for arm in ("bare", "generic", "skill")) for line in shown.out.split("\n")
    )
    for words in (r"\x1b[2J[red]x[/oops]", MARK, "repeat 2: 100%", "Expected: yes"):
        assert words in shown.out
    assert "repeat 1" not in shown.out
    assert not set("\x1b\x07\u202e") & set(shown.out + report.out)
    assert "Did you mean" in project.run("show", "run", "[b]0").err
    assert project.run("show", "nowhere", "c1").code == 2


def test_a_stream_that_is_not_utf8_still_gets_the_report(project):
    project.compare()
    arguments = ("compare", "skill.yaml", "suite.yaml", *project.model)
    result = finish(project.spawn(*arguments, PYTHONIOENCODING="ascii"))
    assert result.code == 0
    assert "-o" in result.out


@pytest.mark.parametrize("control", ["temperature", "seed"])
def test_a_refused_control_is_dropped_in_all_arms_and_reported(project, control):
    project.suite(4)
    refusal = Fault(400, f"Unsupported parameter: '{control}' is not supported with this model.")
    project.server.script = lambda call: refusal if control in call.body else "yes"
    for _ in ("made", "cached"):
        result = project.compare()
        assert result.json["controls"]["not_held"] == [control]
        assert result.warned(control)
    # Repeats stay apart even with no seed.
    assert len(project.server.answered) == 36


def test_litellm_s_own_refusals_are_handled_alike(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    project.suite(2)
    project.server.script = lambda call: "yes"
    project.model[1] = "o3"
    assert project.compare().json["controls"]["not_held"] == ["temperature"]
    project.model[1] = "anthropic/claude-haiku-4-5"
    report = project.compare().json
    assert report["controls"]["not_held"] == ["seed"]
    assert report["arms"]["skill"]["cost"] > 0
    assert report["arms"]["skill"]["context_share"] > 0


def test_unknown_cost_and_tokens_are_not_zero(project):
    project.suite(2)
    project.server.script = lambda call: Answer("yes", usage=call.skilled)
    report = project.compare().json
    assert report["spent"] is report["arms"]["skill"]["cost"] is None
    assert report["arms"]["bare"]["input_tokens"] is None
    assert report["arms"]["skill"]["output_tokens"] == 5


def test_no_model_names_the_commands_that_would_work(project, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "dummy-key")
    result = project.run("compare", "skill.yaml", "suite.yaml")
    assert result.code == 2
    assert "skilleval compare skill.yaml suite.yaml --model gemini/" in result.err
    assert "--model local" in result.err
    assert "anthropic" not in result.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model", "anthropic/claude-haiku-4-5"], "Set ANTHROPIC_API_KEY"),
        (["--model", "locl"], "Did you mean 'local'?"),
        (["--model", "local:135"], "Did you mean 'local:135m'?"),
        (["--model", "local", "--arms", "bare,skil"], "Did you mean 'skill'?"),
        (["--model", "local", "--arms", "skill"], "needs `skill` and a baseline"),
        (["--model", "local", "--repeats", "0"], "--repeats is 0"),
        (["--model", "local", "--margin", "5"], "0.05 is 5 points"),
        (["--model", "x", "--api-base", "localhost:1"], "not an http"),
    ],
)
def test_bad_usage_costs_nothing_and_leaves_nothing(project, flags, words):
    result = project.run("compare", "skill.yaml", "suite.yaml", *flags, "--json")
    assert (result.code, result.out) == (2, "")
    assert words in result.err
    assert not (project.folder / "reports").exists()


def test_out_replaces_an_earlier_run_and_nothing_else(project):
    project.suite(1)
    project.write("mine/report.json", "precious")
    assert project.compare("--out", "mine").code == 2
    assert (project.folder / "mine/report.json").read_text() == "precious"
    project.compare("--out", "run")
    project.compare("--out", "run", "--repeats", 1)
    assert len(project.trials("run")) == 3


@pytest.mark.parametrize(
    ("file", "head"), [("skilleval.toml", ""), ("pyproject.toml", "[tool.skilleval]")]
)
def test_defaults_come_from_a_file_and_flags_win(project, file, head):
    project.suite(1)
    project.write(file, f'{head}\nmodel = "m"\napi-base = "{project.server.url}"\nrepeats = 2\n')
    project.model = []
    assert project.compare().json["repeats"] == 2
    assert project.compare("--repeats", 4).json["repeats"] == 4
    project.write(file, f"{head}\nrepeets = 2\n")
    assert f"{file}:2: Unknown key 'repeets' in the settings. Did you mean" in project.compare().err


def test_the_python_functions_return_the_json(project):
    settings = skilleval.Settings(model="scripted", api_base=project.server.url)
    report = skilleval.compare("skill.yaml", "suite.yaml", settings)
    assert report["comparisons"] == project.compare().json["comparisons"]
    assert skilleval.check("suite.yaml") == project.run("check", "suite.yaml", "--json").json
    with pytest.raises(skilleval.InputError, match="No such file"):
        skilleval.compare("gone.yaml", "suite.yaml", settings)


def test_init_writes_a_starter_that_runs(project):
    assert project.run("init", "new").code == 0
    files = project.run("check", "new", "--json").json["files"]
    assert [(file["errors"], file["warnings"]) for file in files] == [([], [])] * 2
    project.server.script = lambda call: "2025-03-03"
    result = project.run("compare", "new/skill.yaml", "new/suite.yaml", *project.model, "--json")
    assert result.json["arms"]["skill"]["score"] == pytest.approx(0.1)
    project.write("new/skill.yaml", "mine")
    assert project.run("init", "new").code == 2
    assert (project.folder / "new/skill.yaml").read_text() == "mine"

"""`review --drafts` shows each drafted case with its evidence, and saves what a person decides."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from at_terminal import at_terminal
from conftest import DATA, tool
from server import MARK, judged

EVALS = Path("greet/evals/evals.json")
CASES = [
    {"id": 1, "prompt": "question 1", "assertions": ["alpha"]},
    {"id": 2, "prompt": "question 2", "assertions": ["easy"], "drafted": True},
    {"id": 3, "prompt": "question 3", "assertions": ["hard", "anything"], "drafted": True},
]
PRICES = ("--input-price", 1, "--output-price", 5)


def saved(cases):
    return json.dumps({"skill_name": "greet", "evals": cases}, indent=4) + "\n"


def accepted(case):
    return {key: value for key, value in case.items() if key != "drafted"}


def holds(item, document):
    return item == "anything" or item in document["answer"]


@pytest.fixture
def drafted(project, monkeypatch):
    """The bare model passes case 2, and only the skill passes case 3."""
    project.write("greet/SKILL.md", f"---\nname: greet\ndescription: Greets.\n---\nUse {MARK}.")
    project.write(str(EVALS), saved(CASES))
    project.server.script = judged(lambda call: "easy hard" if call.skilled else "easy", holds)
    project.judge = ["--judge-model", "judge", "--api-base", project.server.url]
    project.models = ["--model", "scripted", *project.judge, "--repeats", 2, *PRICES]
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    return project


def listed(project, *flags):
    result = project.run("review", "--drafts", "greet", *flags, as_json=True)
    return {draft["id"]: draft for draft in result.json["drafts"]}


def reviewed(*lines, flags=()):
    typed = "".join(f"{line}\n" for line in lines)
    return at_terminal("review", "--drafts", "greet", *flags, typed=typed)


@pytest.fixture
def editor(drafted, monkeypatch):
    """Sets an editor that runs the next of these statements on `text` each time that it opens."""

    def set_to(*statements):
        drafted.write("steps.json", json.dumps(statements))
        drafted.write(
            "my editor.py",
            "import json, sys\nfrom pathlib import Path\n"
            "step, *rest = json.loads(Path('steps.json').read_text())\n"
            "Path('steps.json').write_text(json.dumps(rest))\n"
            "file = Path(sys.argv[1])\ntext = file.read_text()\n"
            "exec(step)\nfile.write_text(text)\n",
        )
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-S", "my editor.py"]))

    return set_to


def test_without_a_terminal_the_drafts_are_listed_and_nothing_changes(drafted):
    result = drafted.run("review", "--drafts", "greet")
    assert "Case 3 (typical) Prompt: question 3 Check: hard Check: anything" in result.text
    assert "question 1" not in result.text
    assert (result.code, EVALS.read_text()) == (0, saved(CASES))


def test_it_warns_of_bias_with_or_without_a_terminal(drafted):
    warning = "dropping those that the bare model passes, would bias the verdict"
    assert warning in drafted.run("review", "--drafts", "greet").text
    assert reviewed("q").text.count(warning) == 1


def test_missing_evidence_names_the_flags_that_give_it(drafted):
    text = drafted.run("review", "--drafts", "greet").text
    assert "name your judge with --judge-model" in text
    assert "name your model with --model" in text


def test_those_flags_are_named_before_the_first_question(drafted):
    assert "--judge-model" in reviewed("q").err.split("[a]ccept")[0]


def test_an_audit_s_run_tells_of_the_bare_model_too(drafted):
    drafted.run("audit", ".", *drafted.models, "--yes")
    assert listed(drafted)["2"]["bare"]["passed"]


def test_a_model_that_only_the_configuration_names_is_not_called(drafted):
    settings = f'model = "scripted"\njudge-model = "judge"\napi-base = "{drafted.server.url}"'
    drafted.write("skilleval.toml", settings)
    assert listed(drafted)["2"]["bare"] is None
    assert not drafted.server.calls


def test_an_earlier_proof_is_shown_for_each_case(drafted):
    drafted.run("check", "--prove", "greet", *drafted.judge)
    text = drafted.run("review", "--drafts", "greet").text
    assert "Check: easy Proof: Tried 1 check on known answers, and found no weak one." in text
    assert 'Tried 2 checks on known answers. "anything" passes on anything.' in text


def test_an_earlier_run_tells_which_cases_the_bare_model_passes(drafted):
    drafted.run("compare", "greet", *drafted.models)
    text = drafted.run("review", "--drafts", "greet").text
    assert "passed in 2 of 2 trials, so it already passes without the skill." in text
    assert "passed in 0 of 2 trials, with a mean score of 50%." in text


def test_what_is_shown_does_not_depend_on_the_skill_s_scores(drafted):
    drafted.run("compare", "greet", *drafted.models, "--out", "run")
    winning = drafted.run("review", "--drafts", "greet", "--json").out
    drafted.server.script = judged(lambda call: "lost" if call.skilled else "easy", holds)
    drafted.run("compare", "greet", *drafted.models, "--out", "run", "--cache-dir", "other")
    assert '"passed": 2' in winning
    assert drafted.run("review", "--drafts", "greet", "--json").out == winning


def test_evidence_lapses_only_for_the_case_whose_text_changed(drafted):
    listed(drafted, *drafted.models)
    EVALS.write_text(saved(CASES).replace("hard", "harder"))
    drafts = listed(drafted)
    assert (drafts["3"]["proof"], drafts["3"]["bare"]) == (None, None)
    assert (drafts["2"]["proof"]["checks"], drafts["2"]["bare"]["passed"]) == (1, 2)


def test_evidence_lapses_when_the_suite_s_system_prompt_changes(drafted):
    drafted.suite(2, lambda n: {"drafted": True})
    command = ("review", "--drafts", "skill.yaml", "suite.yaml", "--json")
    assert drafted.run(*command, *drafted.model).json["drafts"][0]["bare"]
    drafted.suite(2, lambda n: {"drafted": True}, system="Be rude.")
    assert drafted.run(*command).json["drafts"][0]["bare"] is None


def test_an_empty_answer_is_no_evidence_about_the_bare_model(drafted):
    drafted.server.script = judged(lambda call: "", holds)
    assert listed(drafted, *drafted.models)["2"]["bare"] is None


def test_a_lenient_judge_s_grades_do_not_count_as_passes(drafted):
    drafted.server.script = judged(lambda call: "wrong", lambda item, document: True)
    draft = listed(drafted, *drafted.models)["3"]
    assert (draft["proof"]["judge_verdict"], draft["bare"]) == ("too lenient", None)


def test_a_named_model_answers_only_the_drafts_and_without_the_skill(drafted):
    listed(drafted, *drafted.models)
    tested = [call for call in drafted.server.calls if call.body["model"] == "scripted"]
    assert sorted(call.number for call in tested) == [2, 2, 3, 3]
    assert not any(call.skilled for call in tested)


def test_a_later_comparison_reuses_the_bare_model_s_answers(drafted):
    listed(drafted, *drafted.models)
    drafted.run("review", "--drafts", "greet", "--accept", "2,3")
    drafted.server.calls.clear()
    drafted.run("compare", "greet", *drafted.models, "--arms", "bare,skill")
    tested = [call for call in drafted.server.calls if call.body["model"] == "scripted"]
    assert {call.number for call in tested if not call.skilled} == {1}


def test_the_bare_model_s_run_can_be_reported(drafted):
    listed(drafted, *drafted.models)
    result = drafted.run("report", "latest")
    assert (result.code, "bare" in result.out) == (0, True)


def test_a_dear_run_is_asked_about_also_after_a_proof(drafted):
    result = reviewed("y", "n", flags=[*drafted.models, "--ask-above", 0])
    assert (result.code, result.err.count("Go on?")) == (3, 2)
    assert all(call.body["model"] == "judge" for call in drafted.server.calls)


def test_evidence_that_stopped_early_is_incomplete(drafted):
    result = drafted.run("review", "--drafts", "greet", *drafted.models, "--offline")
    assert (result.code, "The proof is incomplete" in result.out) == (3, True)


def test_a_stored_proof_of_a_case_is_still_read(drafted):
    drafted.run("cache", "import", DATA / "format1/drafts/export.jsonl")
    assert listed(drafted)["3"]["proof"]["weak_checks"][0]["check"] == "anything"


def test_flags_accept_and_drop(drafted):
    result = drafted.run("review", "--drafts", "greet", "--accept", 3, "--drop", 2)
    assert "Accepted 3. Dropped 2." in result.out
    assert EVALS.read_text() == saved([CASES[0], accepted(CASES[2])])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--accept", "2,9"], "--accept names '9', and no drafted case has such an id"),
        (["--accept", 2, "--drop", 1], "--drop names '1'"),
        (["--accept", "2,3", "--drop", 3], "both name 3"),
        (["--drop", ""], "names no case"),
        (["--accept", 2, "--model", "local"], "needs a judge"),
        (["--sample", 3], "Leave out --sample"),
    ],
)
def test_a_wrong_flag_changes_nothing(drafted, flags, message):
    result = drafted.run("review", "--drafts", "greet", *flags)
    assert (result.code, message in result.err) == (2, True), result.err
    assert EVALS.read_text() == saved(CASES)


@pytest.mark.parametrize("words", [["--accept", 2], ["--model", "m"], ["suite.yaml"]])
def test_the_review_of_a_run_refuses_what_is_meant_for_drafts(drafted, words):
    assert "Without --drafts" in drafted.run("review", "latest", *words).err


def test_dropping_a_case_that_the_bare_model_passes_is_warned_of(drafted):
    listed(drafted, *drafted.models)
    text = drafted.run("review", "--drafts", "greet", "--drop", 2, "--accept", 3).text
    assert "You dropped 1 case that the bare model passes (2)" in text
    assert "`compare --confirm`" in text


def test_only_a_suite_with_a_version_is_told_to_raise_it(drafted):
    drafted.suite(2, lambda n: {"drafted": True})
    ours = drafted.run("review", "--drafts", "suite.yaml", "--accept", "c0")
    assert "raise its `version` (now 1)" in ours.out
    assert "version" not in drafted.run("review", "--drafts", "greet", "--accept", 2).out


@pytest.mark.parametrize(
    ("path", "message"),
    [("skill.yaml", "Name its suite after it"), (".", "one suite at a time"), ("no", "No such")],
)
def test_a_path_that_leads_to_no_one_suite_is_explained(drafted, path, message):
    assert message in drafted.run("review", "--drafts", path).err


def test_a_gate_takes_an_accepted_case_for_the_same_and_still_runs_a_dropped_one(drafted):
    git = [tool("git"), "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in ("init -q", "add .", "commit -qm a"):
        subprocess.run([*git, *words.split()], check=True)
    drafted.run("review", "--drafts", "greet", "--accept", 2, "--drop", 3)
    drafted.write("greet/SKILL.md", "---\nname: greet\ndescription: Greets.\n---\nGreet.")
    flags = ("--against", "HEAD", "--margin", 0.3, "--json")
    gate = drafted.run("gate", "greet", *drafted.models, *flags).json["gate"]
    assert (gate["suite_changes"], gate["status"]) == (["removed 1 case (3)"], "fail")


def test_a_person_accepts_and_drops(drafted):
    assert reviewed("a", "drop").code == 0
    assert EVALS.read_text() == saved([CASES[0], accepted(CASES[1])])


@pytest.mark.parametrize("lines", [("s", "a"), ("s", "done", "", "A")])
def test_a_skipped_case_stays_and_an_unknown_word_decides_nothing(drafted, lines):
    reviewed(*lines)
    assert EVALS.read_text() == saved([*CASES[:2], accepted(CASES[2])])


@pytest.mark.parametrize("lines", [("a", "q", "a"), ("a",)])
def test_quitting_keeps_the_decisions_so_far(drafted, lines):
    assert "1 draft to review: 3" in reviewed(*lines).out
    assert EVALS.read_text() == saved([CASES[0], accepted(CASES[1]), CASES[2]])


def test_json_asks_nothing_even_at_a_terminal(drafted):
    assert len(reviewed("d", flags=["--json"]).json["drafts"]) == 2


def test_a_case_s_text_cannot_act_on_the_terminal(drafted):
    EVALS.write_text(saved([CASES[1] | {"prompt": "a\x1b[2Jb"}]))
    shown = reviewed("e", "", "", "", "q").err
    assert (shown.count("a\\x1b[2Jb"), "\x1b" in shown) == (2, False)


def test_an_edit_is_typed_where_no_editor_is_set(drafted):
    reviewed("s", "e", "Price: $5 #1", "", "-", "Is kind.", "", "q")
    edited = CASES[2] | {"prompt": "Price: $5 #1", "assertions": ["hard", "Is kind."]}
    assert EVALS.read_text() == saved([*CASES[:2], edited])


def test_an_arrow_key_does_not_end_up_in_a_case(drafted):
    reviewed("e", "ab\x1b[Dc", "acb", "", "", "q")
    assert EVALS.read_text() == saved([CASES[0], CASES[1] | {"prompt": "acb"}, CASES[2]])


def test_a_typed_edit_that_leaves_no_check_can_be_mended(drafted):
    result = reviewed("e", "new prompt", "-", "", "e", "", "Is new.", "", "q")
    assert "no check left" in result.err
    edited = CASES[1] | {"prompt": "new prompt", "assertions": ["Is new."]}
    assert EVALS.read_text() == saved([CASES[0], edited, CASES[2]])


def test_an_edit_is_made_in_the_editor_and_then_accepted(editor):
    editor("text = text.replace('question 2', 'first: line\\n  second # line')")
    reviewed("e", "a", "q")
    edited = accepted(CASES[1]) | {"prompt": "first: line\nsecond # line"}
    assert EVALS.read_text() == saved([CASES[0], edited, CASES[2]])


def test_the_editor_opens_an_invalid_edit_again_as_it_was_left(editor):
    editor(
        "text = text.replace('question', 'kept') + 'stratum: egde'",
        "text = text.replace('egde', 'edge')",
    )
    assert "Your edit is not saved yet" in reviewed("e", "e", "q").err
    edited = CASES[1] | {"prompt": "kept 2", "stratum": "edge"}
    assert EVALS.read_text() == saved([CASES[0], edited, CASES[2]])


@pytest.mark.parametrize("fault", ["[", "- Gives the price: $5", "- Says #1", "id: 3"])
def test_an_invalid_edit_is_not_saved_and_is_handed_back(editor, fault):
    editor(f"text = text.replace('question', 'precious').replace('id: 2', '') + {fault!r}")
    assert "precious 2" in reviewed("e", "q").err.split("This edit was not saved:")[1]
    assert EVALS.read_text() == saved(CASES)


def test_an_editor_that_cannot_start_does_not_end_the_review(drafted, monkeypatch):
    monkeypatch.setenv("EDITOR", "./no-editor")
    assert "cannot be started" in reviewed("e", "a", "q").err
    assert EVALS.read_text() == saved([CASES[0], accepted(CASES[1]), CASES[2]])


def test_somebody_else_s_change_is_not_overwritten_and_the_edit_is_kept(editor):
    theirs = f"f = Path('{EVALS}'); f.write_text(f.read_text().replace('alpha', 'beta'))"
    editor(f"{theirs}; text = text.replace('question', 'mine')", "pass")
    assert "Somebody else changed this file" in reviewed("e", "e", "q").err
    cases = [CASES[0] | {"assertions": ["beta"]}, CASES[1] | {"prompt": "mine 2"}, CASES[2]]
    assert EVALS.read_text() == saved(cases)


def test_an_edited_case_is_tried_again_where_models_are_named(drafted):
    shown = reviewed("e", "", "hard", "", "q", flags=drafted.models).err
    before, after = shown.split("The edit is saved")
    assert "passed in 2 of 2" in before
    assert "passed in 0 of 2" in after

"""SKILL.md folders and evals run in the shapes that people publish. The fixtures are ours."""

import json
from pathlib import Path

import pytest
from notes_skill import folder, run
from server import calls, judged
from sharing import shared_run

from skilleval.inputs.assertions import read_assertions


@pytest.fixture(autouse=True)
def _answers(project):
    project.server.script = judged(lambda call: "alpha" if call.skilled else "no")


@pytest.mark.parametrize(
    "evals",
    [
        [{"id": 1, "prompt": "q 1", "assertions": ["alpha"], "trap": "kept"}],
        {
            "skill_name": "notes",
            "evals": [{"id": 1, "task": "q 1", "expectations": [{"text": "alpha"}]}],
        },
        {"skill": "notes", "cases": [{"question": "q 1", "expected_behavior": "alpha"}]},
        {
            "question": "q 1",
            "ground_truth": "x",
            "expected_behavior": ["alpha", "Read notes/SKILL.md"],
        },
        [{"prompt": "q 1", "assertions": [{"type": "semantic", "text": "alpha"}]}],
        [
            {
                "prompt": "q 1",
                "assertions": [{"type": "contains_phrase", "phrase": "lph", "text": "t"}],
            }
        ],
        [{"prompt": "q 1", "assertions": [{"type": "not_contains_pattern", "pattern": "^n"}]}],
        {
            "prompts": ["q {{n}}"],
            "tests": [{"vars": {"n": 1}, "assert": [{"type": "equals", "value": "alpha"}]}],
        },
    ],
)
def test_every_shape_runs_unchanged(project, evals):
    folder(project, evals)
    assert project.run("check", "notes").code == 0
    arms = run(project).json["arms"]
    assert [(arms[name]["score"], arms[name]["all_pass"]) for name in ("bare", "skill")] == [
        (0, 0),
        (1, 1),
    ]
    tested = [call for call in project.server.calls if call.body["model"] != "judge"]
    assert {call.user for call in tested} == {"q 1"}
    assert not [
        call for call in tested if "alpha" in json.dumps(call.body) or "evals" in call.system
    ]


def test_promptfoo_s_assertions_score_as_in_promptfoo(project):
    checks = [
        ("icontains", "ALPHA", 1),
        ("contains", "ALPHA", 0),
        ("not-contains", "zz", 1),
        ("contains-any", ["zz", "lp"], 1),
        ("contains-all", "al, zz", 0),
        ("regex", r"\d", 1),
        ("starts-with", '{"a"', 1),
        ("is-json", None, 1),
        ("is-json", {"required": ["b"]}, 0),
        ("not-equals", "x", 1),
        ("llm-rubric", "alpha", 1),
    ]
    project.suite(
        1, lambda n: {"assert": [{"type": t, "value": v} for t, v, _ in checks]}, metrics={}
    )
    project.server.script = judged(lambda call: '{"a": "alpha 1"}')
    project.compare("--judge-model", "judge", "--repeats", 1, "--out", "run")
    assert list(project.trials("run")[0]["assertions"].values()) == [value for *_, value in checks]


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        ("The agent read skills/my-skill/SKILL.md before answering", True),
        ("Invokes the My Skill for this request", True),
        ("The my-skill skill is selected and drives the answer.", True),
        ("Did NOT activate my-skill", False),
        ("The agent did not read skills/my-skill/SKILL.md", False),
        ("The skill should not trigger", False),
        ("my-skill stays silent; another handles it", False),
        ("my-skill is not used as the primary skill", False),
        ("The agent did not read any skill files", False),
        ("Uses the skill's table format", None),
        ("Uses my-skill-client v2", None),
        ("Recommends a skill for routing", None),
        ("Reads the config with viper", None),
    ],
)
def test_firing_is_kept_out_of_the_score(text, fires):
    read = read_assertions([text], "my-skill")
    assert read.should_trigger == fires
    assert len(read.items) == (fires is None)


@shared_run
def result(project):
    """Runs one case with a check in JavaScript beside a judged one, and one with it alone."""
    unknown = {"type": "javascript", "value": "true"}
    cases = [{"id": 1, "prompt": "q 1", "assertions": ["alpha", unknown], "trap": "kept"}]
    folder(project, [*cases, {"id": 2, "prompt": "q 2", "assertions": [unknown]}])
    return run(project, "compare", "--out", "run")


def test_a_check_that_cannot_run_is_named_and_never_passed(result):
    assert result.warned("1 (javascript: true)")
    assert result.json["arms"]["skill"]["all_pass"] is None


def test_a_case_with_no_check_that_can_run_is_skipped_and_named(result):
    assert result.warned("Skipped 1 case")


@pytest.mark.usefixtures("result")
def test_a_case_s_unknown_keys_are_kept_in_the_manifest():
    assert '"trap": "kept"' in Path("run/manifest.json").read_text()


@pytest.mark.parametrize("empty", ["", "[]", '{"evals": []}'])
def test_empty_evals_warn_in_check_and_stop_a_run(project, empty):
    folder(project, empty)
    result = project.run("check", "notes")
    assert result.code == 0
    assert "no cases" in result.out
    assert run(project).code == 2


@pytest.fixture
def one_missing(project):
    """Writes two cases that each name a file, and only the first one's file."""
    cases = [
        {"id": n, "prompt": f"q {n}", "assertions": ["alpha"], "files": [f"evals/files/{n}.txt"]}
        for n in (1, 2)
    ]
    folder(project, cases)
    project.write("notes/evals/files/1.txt", "FILE text")


@pytest.mark.usefixtures("one_missing")
def test_a_missing_file_is_no_error_for_check(project):
    assert project.run("check", "notes").code == 0


@pytest.mark.usefixtures("one_missing")
def test_a_missing_file_stops_a_run_before_any_call(project):
    refused = run(project)
    assert refused.code == 2
    assert project.server.calls == []
    assert "Case '2' needs evals/files/2.txt" in refused.err


@pytest.mark.usefixtures("one_missing")
def test_skip_missing_runs_the_other_cases_with_their_files(project):
    assert run(project, "compare", "--skip-missing").warned("2 (evals/files/2.txt)")
    assert all("FILE text" in call.user for call in project.server.calls)


def reader(call):
    if "view_skill" in call.tools and not call.results:
        return calls("view_skill", name="notes")
    if call.tools and "GUIDE" not in str(call.results) and len(call.results) < 2:
        return calls("read_skill_file", name="notes", path="./references/guide.md")
    return "alpha" if "GUIDE" in str(call.results) else "no"


@pytest.fixture
def delivered(project, delivery):
    """Runs a model that reads the guide and not the other file. Returns the skill arm."""
    folder(project, [{"prompt": "q 1", "assertions": ["alpha"]}])
    project.write("notes/references/idle.md", "never")
    project.server.script = judged(reader)
    return run(project, "compare", "--delivery", delivery).json["arms"]["skill"]


DELIVERIES = pytest.mark.parametrize("delivery", ["inject", "offer"])


@DELIVERIES
def test_both_deliveries_report_what_was_read(delivered):
    assert delivered["score"] == 1
    assert delivered["tools"]["fired"] == 1
    assert delivered["tools"]["files_read"] == {
        "notes/references/guide.md": 1,
        "notes/references/idle.md": 0,
    }


@DELIVERIES
@pytest.mark.usefixtures("delivered")
def test_only_an_injected_skill_s_text_is_in_the_first_prompt(project, delivery):
    first = next(call for call in project.server.calls if call.tools)
    assert first.skilled == (delivery == "inject")
    assert "Use when: the user has notes" in first.system


@DELIVERIES
@pytest.mark.usefixtures("delivered")
def test_the_judge_does_not_see_that_a_skill_was_read(project):
    assert not [c for c in project.server.calls if c.body["model"] == "judge" and "skill" in c.user]


@DELIVERIES
@pytest.mark.usefixtures("delivered")
def test_a_rerun_that_reads_files_is_free(project, delivery):
    assert run(project, "compare", "--delivery", delivery).json["calls"]["made"] == 0


def test_the_model_cannot_read_the_evals(project):
    folder(project, [{"prompt": "q 1", "assertions": ["alpha"]}])
    paths = ["evals/evals.json", "../notes/evals/evals.json"]
    project.server.script = judged(
        lambda c: (
            calls("read_skill_file", name="notes", path=paths[len(c.results)])
            if c.tools and len(c.results) < 2
            else str(c.results)
        )
    )
    skill = run(project).json["arms"]["skill"]
    assert skill["score"] == 0
    assert skill["tools"]["failures"] == 2


def test_a_file_never_read_is_untested_not_removable(project):
    check = {"type": "equals", "value": "alpha"}
    folder(project, [{"prompt": f"q {n}", "assertions": [check]} for n in range(11)])
    project.write("notes/references/idle.md", "never")
    project.server.script = reader
    names = "tone,file:references/guide.md,file:references/idle.md"
    sections = run(project, "ablate", "--sections", names, "--margin", 0.3).json["sections"]
    assert [each["verdict"] for each in sections] == ["removable", "needed", "untested"]


def test_what_goes_beyond_firing_is_named():
    texts = ["Should not use the xlsx skill", "Uses the pdf skill to make a table"]
    read = read_assertions([*texts, "Uses pdf for the output"], "pdf")
    assert read.should_trigger is True
    assert read.unchecked == texts
    assert len(read.items) == 1


def test_the_skill_s_own_name_counts_in_a_renamed_folder(project):
    folder(project, [{"prompt": "q 1", "expected_skill": "notes", "expected_script": "a.py"}])
    Path("notes").rename("copy")
    project.server.script = lambda call: (
        "done" if call.results else calls("view_skill", name="notes")
    )
    result = project.run("trigger", "copy", *project.model, "--json")
    assert result.json["trigger"]["recall"] == 1
    assert result.warned("expected_script: a.py")


def test_a_suite_inside_the_skill_s_folder_is_withheld(project):
    folder(project, [])
    project.write("notes/cases.jsonl", '{"input": "q 1", "expected": "x"}')
    project.write("notes/suite.yaml", "name: s\nmetrics: {r: {type: exact}}\ncases: cases.jsonl\n")
    Path("notes/link.json").symlink_to("evals/evals.json")
    tools = run(project, "compare", "notes/suite.yaml").json["arms"]["skill"]["tools"]
    assert list(tools["files_read"]) == ["notes/references/guide.md"]


def test_working_inside_the_skill_s_folder_leaks_nothing_and_stays_cached(project, monkeypatch):
    folder(project, [{"prompt": "q 1", "assertions": ["alpha"]}])
    monkeypatch.chdir("notes")
    arguments = ("compare", ".", *project.model, "--judge-model", "judge", "--json")
    arguments += ("--out", "run", "--cache-dir", "cache")
    project.run(*arguments)
    for name in ("a.html", "a.md", "a.xml", "a.csv", "benchmark.json"):
        assert project.run("report", "run", "--out", name).code == 0
    again = project.run(*arguments).json
    assert again["calls"]["made"] == 0
    assert list(again["arms"]["skill"]["tools"]["files_read"]) == ["notes/references/guide.md"]

"""The files of other tools read as their authors meant them, or what is lost is named."""

import json
import subprocess
from pathlib import Path

import pytest
from reader_samples import files_of, write_sample

from skilleval.inputs.findings import Findings
from skilleval.inputs.plugin import load_plugin
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer

# macOS leaves such a file beside each one that it copies to another system's disk.
APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X        \0\2\0\0\0\t\xff\xfe"


def load(top):
    return load_suite(Findings(top), Scorer(top.parent), may_be_empty=True)


def checked(project, top):
    (file,) = project.run("check", top, as_json=True).json["files"]
    return file


def said(project, top):
    file = checked(project, top)
    return " ".join([*file["errors"], *file["warnings"]])


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


SAME = {
    "capitals in a header": ("promptfoo", "evals/tests.csv", "__expected1", "__Expected1"),
    "a decimal comma": ("promptfoo", "evals/tests.csv", ",0.5", ',"0,5"'),
    "a number in quotes": ("dotnet", "tests/desk/notes/eval.yaml", "code: 0", 'code: "0"'),
}


@pytest.mark.parametrize("change", SAME)
def test_another_spelling_gives_the_same_checks(project, change):
    name, path, old, new = SAME[change]
    top = write_sample(name, Path())
    usual = [case.metrics for case in load(top).cases]
    edit(path, old, new)
    assert [case.metrics for case in load(top).cases] == usual


def test_spaces_after_a_fence_do_not_put_it_into_the_file(project):
    top = write_sample("tessl", Path())
    edit("tile/evals/first/task.md", "```text", "```text  ")
    assert load(top).cases[0].files["inputs/log.txt"] == "Three fixes.\n"


def test_a_script_that_was_saved_on_windows_is_the_same_script(project):
    top = write_sample("native", Path())
    usual = load(top).setup
    script = files_of("native")["seed.sh"].replace("\n", "\r\n")
    project.write("seed.sh", script.encode("utf-8-sig"))
    assert load(top).setup == usual


def test_what_macos_leaves_is_no_grader_and_no_mock(project):
    top = write_sample("plugin_eval", Path())
    usual = load(top).cases
    for path in map(Path, files_of("plugin_eval")):
        if "second" not in path.parts:
            path.with_name(f"._{path.name}").write_bytes(APPLE_DOUBLE)
    assert load(top).cases == usual


def test_what_macos_leaves_is_no_command_of_a_plugin(project):
    top = write_sample("plugin", Path())
    project.write("desk/commands/._ship.md", APPLE_DOUBLE)
    assert len(load_plugin(Findings(top)).members) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plugin_s_shared_file_is_text_however_it_was_saved(project, encoding):
    top = write_sample("plugin", Path())
    project.write("desk/common/rules.md", "Be brief, café.\r\n".encode(encoding))
    (command,) = [each for each in load_plugin(Findings(top)).members if each.kind == "command"]
    assert command.files == {"../common/rules.md": "Be brief, café.\n"}


def test_a_pasted_skill_is_recognised_however_it_was_saved(project):
    top = write_sample("promptfoo", Path())
    skill = files_of("promptfoo")["skills/notes/SKILL.md"]
    project.write("skills/notes/SKILL.md", skill.encode("utf-16"))
    project.write("evals/framed.txt", f"{skill}{{{{task}}}}")
    assert "holds a copy of the skill" in said(project, top)


def test_an_assertion_that_cannot_run_takes_no_other_of_its_file_with_it(project):
    top = write_sample("promptfoo", Path())
    usual = checked(project, top)["checks"]
    project.write(
        "evals/checks.yaml",
        "- {type: regex, value: (}\n" + files_of("promptfoo")["evals/checks.yaml"],
    )
    file = checked(project, top)
    assert (file["checks"], file["checks_left_out"]) == (usual, 4)


NAMED = {
    "an empty file of assertions": (
        "promptfoo",
        "evals/checks.yaml",
        "",
        "checks.yaml: it is empty",
    ),
    "an empty set": ("promptfoo", "evals/checks.yaml", "- type: assert-set", "it has no `assert`"),
    "a broken tile": ("tessl", "tile/tile.json", '{"name": "a",}', "without this manifest"),
    "a broken plugin": (
        "plugin_eval",
        "desk/.claude-plugin/plugin.json",
        '{"name": "a",}',
        "without this manifest",
    ),
    "a mock's lost file": (
        "plugin_eval",
        "desk/evals/mocks/tracker/ticket.md",
        "{{file:fixtures/lost.json}}",
        "fixtures/lost.json of ticket.md",
    ),
    "a case without its prompt": (
        "plugin_eval",
        "desk/evals/third/graders/a.md",
        "---\ntype: llm\n---\nIt is clear.",
        "third (it has no prompt)",
    ),
    "a pattern in quotes that YAML refuses": (
        "plugin_eval",
        "desk/evals/first/graders/says-fix.md",
        '---\ntype: regex\npattern: "\\d+"\nmatch: not_contains\n---\n',
        "says-fix: its `pattern`",
    ),
    "a scenario that includes the skill": (
        "tessl",
        "tile/evals/first/scenario.json",
        json.dumps({"include": ["../../SKILL.md"]}),
        "would give the skill to the baselines",
    ),
}


@pytest.mark.parametrize("fault", NAMED)
def test_what_cannot_take_effect_is_named(project, fault):
    name, path, text, words = NAMED[fault]
    top = write_sample(name, Path())
    project.write(path, text)
    assert words in said(project, top)


def test_a_scenario_cannot_include_what_git_ignores_beyond_the_suite(project):
    top = write_sample("tessl", Path())
    subprocess.run(["git", "init", "--quiet"], check=True)
    project.write(".gitignore", ".env")
    project.write("tile/.env", "A=b")
    project.write("tile/evals/first/scenario.json", json.dumps({"include": ["../../.env"]}))
    assert "ignored by git" in said(project, top)


def test_a_glob_that_cannot_be_used_costs_only_its_own_check(project):
    top = write_sample("vally", Path())
    edit(top, "*.{md,txt}", "[z-a]")
    assert checked(project, top)["checks_left_out"] == 1


def test_a_skill_that_its_cases_give_to_the_baseline_is_not_called_idle(project):
    top = write_sample("evals", Path())
    cases = [
        {"id": n, "prompt": f"Go {n}.", "files": ["SKILL.md"], "assertions": [{"phrase": "yes"}]}
        for n in range(2)
    ]
    project.write(top, json.dumps({"evals": cases}))
    result = project.run("audit", "notes", *project.model, "--repeats", 1, "--yes")
    assert "The baseline got the skill too" in result.text

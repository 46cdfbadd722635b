"""Every reader holds the limits of docs/files.md, on every file that it reads."""

import json
import os
from pathlib import Path

import pytest
from reader_samples import SAMPLES, files_of, write_sample

from skilleval.core.errors import InputError
from skilleval.core.patterns import PatternTooSlow, search
from skilleval.inputs.findings import Findings
from skilleval.inputs.harbor.groups import read_harbor
from skilleval.inputs.harbor.jobs import Source
from skilleval.inputs.limits import MAX_BYTES, MAX_DEPTH, MAX_TRIALS_BYTES
from skilleval.inputs.plugin import load_plugin
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer

SUITES = [name for name in SAMPLES if name not in ("acp", "harbor", "instructions", "plugin")]
# A suite's reader only looks for the first, and a plugin's only hashes the second.
NOT_READ = ("SKILL.md", "hooks.json")
FILES = [
    (name, path)
    for name in SAMPLES
    for path in files_of(name)
    if name != "acp" and not path.endswith(NOT_READ)
]
# The user names these, or they only say where things lie. No model gets their text.
MAY_BE_LINKS = ("plugin.json", "tile.json", ".vally.yaml")
DEEP = "[" * (MAX_DEPTH + 2) + "]" * (MAX_DEPTH + 2)
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
UNROLLED = "(x{9999}){9999}"


def read(name, top):
    """Returns what was read, which is None if it was refused, and all that was said of it."""
    findings = Findings(top)
    loaded = None
    try:
        if name == "harbor":
            loaded = read_harbor([Source(top)], findings, (), None)
        elif name == "plugin":
            loaded = load_plugin(findings)
        elif name == "instructions":
            loaded = load_skill(findings)
        else:
            loaded = load_suite(findings, Scorer(top.parent), may_be_empty=True)
    except InputError as error:
        findings.errors += error.problems
    return loaded, {str(problem) for problem in (*findings.errors, *findings.warnings)}


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "project/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return Path()


def replace_in(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), encoding="utf-8")


def too_large(path):
    os.truncate(path, 1 + (MAX_TRIALS_BYTES if path.parts[0] == "jobs" else MAX_BYTES))


def too_deep(path):
    if path.suffix == ".yaml":
        path.write_text(f"tasks_from: {DEEP}")
    else:
        replace_in(path, "{", f'{{"deep": {DEEP}, ')


def many_aliases(path):
    path.write_text(ALIASES)


def words_on_size(name, path):
    if name == "instructions" and path != "AGENTS.md":
        return "over 1 MB"
    return "is not given" if path == "desk/common/rules.md" else "limit of"


LIMITS = [
    *((name, path, too_large, words_on_size(name, path)) for name, path in FILES),
    *(
        (*each, too_deep, "nesting")
        for each in FILES
        if each[1].endswith(("yaml", "json", "jsonl"))
    ),
    *((*each, many_aliases, "Alias expansion") for each in FILES if each[1].endswith("yaml")),
]


@pytest.mark.parametrize(("name", "path", "change", "words"), LIMITS)
def test_a_file_past_a_limit_is_refused_or_named(home, name, path, change, words):
    top = write_sample(name, home)
    change(home / path)
    _, said = read(name, top)
    assert words in " ".join(said)


@pytest.mark.parametrize("name", SUITES)
def test_each_sample_runs_whole(home, name):
    suite, _ = read(name, write_sample(name, home))
    assert not suite.skipped
    assert not [case.unchecked for case in suite.cases if case.unchecked or case.missing]


@pytest.mark.parametrize("name", [*SUITES, "plugin", "instructions"])
def test_no_link_out_of_the_repository_is_followed_in_silence(home, name):
    top = write_sample(name, home)
    _, usual = read(name, top)
    for path in [home / path for each, path in FILES if each == name]:
        if path != top and path.name not in MAY_BE_LINKS:
            outside = path.rename(home / "../outside")
            path.symlink_to(outside.resolve())
            assert read(name, top)[1] - usual, path
            outside.replace(path)


@pytest.mark.parametrize("name", SUITES)
def test_a_link_to_itself_is_no_crash(home, name):
    top = write_sample(name, home)
    for path in map(Path, files_of(name)):
        kept = path.rename(home / "../kept")
        path.symlink_to(path.name)
        suite, said = read(name, top)
        assert suite or said
        kept.replace(path)


@pytest.mark.parametrize("name", ["plugin_eval", "tessl"])
def test_a_case_counts_once_however_many_links_lead_to_it(home, name):
    top = write_sample(name, home)
    usual, _ = read(name, top)
    (top / "again").symlink_to(".")
    (top / "a-link").symlink_to("first")
    assert read(name, top)[0].cases == usual.cases


def test_a_pattern_of_files_does_not_go_round_a_link(home):
    top = write_sample("promptfoo", home)
    usual, _ = read("promptfoo", top)
    Path("evals/more/deeper").mkdir(parents=True)
    Path("evals/tests.jsonl").rename("evals/more/deeper/tests.jsonl")
    for link in ("again", "once-more"):
        Path("evals/more", link).symlink_to(".")
    replace_in(top, "file://tests.jsonl", "file://more/**/*.jsonl")
    assert read("promptfoo", top)[0].cases == usual.cases


@pytest.mark.parametrize("word", ["server.py", "bash grade.sh"])
def test_a_word_that_is_too_long_to_be_a_file_s_name_is_only_a_word(home, word):
    top = write_sample("native", home)
    replace_in(top, word, "x" * 300 + word)
    assert read("native", top)[0]


PATTERNS = [
    ("native", "suite.yaml", "(?i)kg"),
    ("native", "suite.yaml", "^K"),
    ("evals", "notes/evals/evals.json", "fix(es)?"),
    ("plugin_eval", "desk/evals/first/graders/says-fix.md", "fix(es)?"),
    ("waza", "evals/notes/eval.yaml", "TODO"),
    ("dotnet", "tests/desk/notes/eval.yaml", "(?<end>!)"),
    ("vally", "evals/notes/eval.yaml", "fix(es)?"),
    ("promptfoo", "evals/checks.yaml", "fix(es)?"),
]


@pytest.mark.parametrize(("name", "path", "pattern"), PATTERNS)
def test_a_pattern_that_would_fill_the_memory_is_refused_or_named(home, name, path, pattern):
    top = write_sample(name, home)
    replace_in(path, pattern, UNROLLED)
    _, said = read(name, top)
    assert any("too large" in each or "no count above" in each for each in said)


def test_such_a_pattern_is_not_run_where_no_reader_saw_it():
    with pytest.raises(PatternTooSlow):
        search(UNROLLED, "x")


def test_many_small_counts_are_no_large_one():
    assert search(r"(\d{4}-[{9999}]\{9999}){2}" * 50 + "|x{0,9999999}", "x")


# Each variable holds the next one 90 times, and the last is empty.
NESTED = {f"v{n}": f"{{{{v{n + 1}}}}}" * 90 for n in range(5)} | {"v5": ""}
TEMPLATES = {
    "variables within variables": ("{{v0}}", NESTED, "use each other past the limit"),
    "a filter that doubles": ("{{a" + "|dump" * 60 + "}}", {"a": "x"}, "too much text"),
    "deep data": ("{{a|load|length}}", {"a": DEEP}, "nesting"),
    "much text in many cases": (
        "{% set c = a|string %}" * 15 + "{{b}}",
        {"a": "x" * 10**6, "b": list("abcdefghijklmnopqrstuvwxyz")},
        "limit of 200 MB",
    ),
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_cannot_expand_without_bound(home, name):
    prompt, variables, words = TEMPLATES[name]
    top = home / "promptfooconfig.json"
    top.write_text(json.dumps({"prompts": [prompt], "tests": [{"vars": variables}]}))
    assert words in " ".join(read("promptfoo", top)[1])


def test_a_mock_cannot_multiply_its_responses_without_bound(home):
    top = write_sample("plugin_eval", home)
    mock = home / "desk/evals/mocks/tracker/ticket.md"
    (mock.parent / "fixtures/T-2.txt").write_text("Another.")
    mock.write_text("".join(f"{{{{file:fixtures/{{input.a{n}}}.txt}}}}" for n in range(40)))
    assert "more responses than the limit" in " ".join(read("plugin_eval", top)[1])


def test_a_file_of_tests_that_is_named_many_times_stops_at_the_limit(home):
    Path("tests.json").write_text(json.dumps([{}] * 26_000))
    top = home / "promptfooconfig.json"
    top.write_text(json.dumps({"prompts": ["Go."], "tests": ["file://tests.json"] * 9000}))
    assert "limit of 50,000" in " ".join(read("promptfoo", top)[1])


def test_assertions_that_include_themselves_are_left_out(home):
    top = write_sample("promptfoo", home)
    Path("evals/checks.yaml").write_text("[{type: assert-set, assert: [file://checks.yaml]}]")
    assert "too deep" in " ".join(read("promptfoo", top)[1])

"""Files are read as people save them, and wrong ones are refused with their cause."""

import csv
import io
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from skilleval import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.markdown import split_sections
from skilleval.inputs.skill import load_skill
from skilleval.inputs.suite import load_suite
from skilleval.scoring.scorer import Scorer

HEAD = "name: s\nmetrics:\n  right: {type: exact}\n"
CSV = 'id,input,expected,stratum\n007,"你好, ""世界""\nagain",no,edge\n2,plain,1.10,\n'
CASES = [("007", '你好, "世界"\nagain', "no", "edge"), ("2", "plain", "1.10", "typical")]
JSONL = (
    '{"id": "007", "input": "你好, \\"世界\\"\\nagain", "expected": "no", "stratum": "edge"}\n'
    '{"id": 2, "input": "plain", "expected": 1.10, "stratum": null}\n'
)
SEMICOLONS = 'id;input;expected;stratum\n007;"你好, ""世界""\nagain";no;edge\n2;plain;1.10;\n'


def read(path):
    suite = load_suite(Findings(Path(path)), Scorer(Path(path).parent))
    return [(case.id, case.input, case.expected, case.stratum) for case in suite.cases]


def checked(project, *paths):
    result = project.run("check", *paths, "--json")
    errors = [error for file in result.json["files"] for error in file["errors"]]
    assert result.code == bool(errors)
    return errors, [warning for file in result.json["files"] for warning in file["warnings"]]


SAVED = {
    "plain.csv": CSV,
    "bom-crlf.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "utf16.csv": CSV.encode("utf-16"),
    "utf16-no-mark.csv": CSV.encode("utf-16-be"),
    "gbk.csv": CSV.encode("gbk"),
    "semicolons.csv": SEMICOLONS,
    "sep.csv": "sep=;\n" + SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "title.csv": "Input,,,\nMy cases, by input\n\n" + CSV,
    "header-case.csv": CSV.replace("id,input,expected", "ID,Input,EXPECTED").replace(
        "edge", "Edge"
    ),
    "empty-rows.csv": CSV.replace("\n2,", "\n\n,,,\n2,") + ",,,\n\n",
    "short-row.csv": CSV.removesuffix(",\n"),
    "plain.jsonl": JSONL,
    "blank-bom.jsonl": "\ufeff" + JSONL.replace("}\n", "}\r\n\r\n"),
    "utf16.jsonl": JSONL.encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_alike_however_it_was_saved(project, name):
    project.write("suite.yaml", f"{HEAD}cases: {project.write(name, SAVED[name])}\n")
    assert read("suite.yaml") == CASES


def test_stray_quotes_lose_no_text(project):
    project.write("a.tsv", 'input\texpected\n"open\ta\n"Hi" she said\tb\nis 5"\t"c ""d"""\n')
    assert [c[1:3] for c in read("a.tsv")] == [
        ('"open', "a"),
        ('"Hi" she said', "b"),
        ('is 5"', 'c "d"'),
    ]


def test_padding_around_quoted_cells_loses_no_text(project):
    project.write("a.csv", 'input , expected\n"said ""hi"" , left" , x\n')
    assert read("a.csv")[0][1:3] == ('said "hi" , left', "x")


def test_text_that_yaml_takes_for_a_comment_is_named(project):
    project.write(
        "suite.yaml", HEAD + "cases:\n- id: a # fine\n  input: Fix #42 now\n  expected: y\n"
    )
    (warning,) = checked(project, "suite.yaml")[1]
    assert warning.startswith("suite.yaml:6: '#42 now' is read as a comment")


def test_a_western_code_page_is_read_and_named(project):
    project.write("a.csv", "id,input,expected\n1,Größe café,€5\n".encode("cp1252"))
    assert read("a.csv") == [("1", "Größe café", "€5", "typical")]
    assert "read as windows-1252" in checked(project, "a.csv")[1][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scalar_stays_as_it_was_typed(project, encoding):
    typed = ["no", "010", "1.10", "12:30", "2024-01-02", "2024-13-45", "1e3", "True", "null", "好"]
    rows = "".join(
        f"  - id: {text}\r\n    input: {text}\r\n    expected: {text}\r\n" for text in typed
    )
    project.write("suite.yaml", f"{HEAD}cases:\n{rows}".encode(encoding))
    project.server.script = lambda call: call.user
    assert project.compare("--repeats", 1, "--out", "run").json["arms"]["skill"]["score"] == 1
    assert {call.user for call in project.server.calls} == set(typed)
    assert {trial["case"] for trial in project.trials("run")} == set(typed)


def test_nested_values_follow_json_and_merges_work(project):
    cases = (
        "  - &a {id: a, input: x, expected: {n: 1.5, z: 010, k: no, t: true, q: '1', e: null}}\n"
    )
    project.write("suite.yaml", f"{HEAD}cases:\n{cases}  - {{<<: *a, id: b}}\n")
    expected = {"n": 1.5, "z": "010", "k": "no", "t": True, "q": "1", "e": None}
    assert read("suite.yaml") == [(name, "x", expected, "typical") for name in "ab"]


@pytest.fixture
def wrong_suite(project):
    """Writes a suite with nine errors."""
    project.write(
        "suite.yaml",
        "name: s\n"
        "sytem: hi\n"
        "metrics:\n"
        "  a: {type: exakt}\n"
        "  b: {type: exact, wieght: 2}\n"
        "  c: {type: regex, pattern: '('}\n"
        "cases:\n"
        "  - {id: 1, input: x, stratum: egde}\n"
        "  - {id: 1, inptu: y}\n"
        "  - {id: 3, input: z, input: w, critical: maybe}\n",
    )


@pytest.mark.usefixtures("wrong_suite")
def test_all_errors_come_at_once_with_line_and_suggestion(project):
    wanted = [
        (2, "Did you mean 'system'?"),
        (4, "Did you mean 'exact'?"),
        (5, "Did you mean 'weight'?"),
        (6, "not a valid pattern"),
        (8, "Did you mean 'edge'?"),
        (9, "Duplicate case id '1' (first on line 8)"),
        (9, "Did you mean 'input'?"),
        (10, "Duplicate key 'input'"),
        (10, "must be true or false"),
    ]
    errors, _ = checked(project, "suite.yaml")
    for error, (line, words) in zip(errors, wanted, strict=True):
        assert error.startswith(f"suite.yaml:{line}: ")
        assert words in error


@pytest.mark.usefixtures("wrong_suite")
def test_a_run_names_the_errors_of_both_files_before_any_call(project):
    project.write("skill.yaml", "name: x\nsectons: {a: b}\n")
    result = project.compare()
    assert result.code == 2
    assert result.err.count("Error: ") == 10
    assert project.server.calls == []


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ONE = "cases: [{id: a, input: x, expected: y}]\n"
REFUSED = {
    "empty.yaml": (HEAD + "cases: []\n", "empty.yaml:4: The suite is empty"),
    "nothing-suite.yaml": ("", "The suite is empty"),
    "header.csv": ("id,input\n", "The suite is empty"),
    "bomb.yaml": (HEAD + BOMB, "Alias expansion"),
    "loop.yaml": (HEAD + "cases: &a [*a]\n", "no finished anchor"),
    "deep.yaml": (HEAD + "cases: " + "[" * 60_000, "nesting"),
    "deep.jsonl": ('{"input": ' + "[" * 60_000, "nesting"),
    "large.csv": ("input\n" + "x" * 20_000_000, "limit of 20 MB"),
    "many.csv": ("input\n" + "x\n" * 50_001, "limit of 50,000"),
    "tag.yaml": (HEAD + "cases: !!python/object/apply:os.getcwd []\n", "is not allowed"),
    "tab.yaml": (HEAD + "cases:\n\t- id: a\n", "tab.yaml:5: This is not valid YAML"),
    "nbsp.yaml": (HEAD.replace(": ", ":\u00a0", 1) + ONE, "no-break space"),
    "flow.yaml": (
        HEAD + "cases: [{id: a, input: x, expected: {n: 1,250}}]\n",
        "'250' stands where",
    ),
    "field.yaml": (
        "name: s\nmetrics: {g: {type: groundedness, fields: vendr}}\n"
        + ONE.replace("y", "{vendor: y}"),
        "Did you mean 'vendor'?",
    ),
    "two.yaml": (HEAD + ONE + "---\nname: t\n", "two.yaml:6: A second YAML document"),
    "future.yaml": (HEAD + ONE + "format: 2\n", "Upgrade skilleval"),
    "keys.jsonl": ('\n{"input": "a", "input": "b"}\n', "keys.jsonl:2: Duplicate key"),
    "broken.jsonl": ('{"input": "a",\n{"input": "b"}\n', "broken.jsonl:1: This is not valid JSON"),
    "columns.csv": ("input,Input\na,b\n", "Duplicate column"),
    "typo.csv": ("input,expected,stratun\na,b,edge\n", "Did you mean 'stratum'?"),
    "no-input.csv": ("id,inputs\n1,a\n", "Did you mean 'input' for 'inputs'?"),
    "comma.csv": ("input,expected\na,b\nx, y,z\n", "comma.csv:3: This row has 3 cells"),
    "quote.csv": ('input,expected\n"a,b\nc,d\n', "quote.csv:2: The quotes"),
    "book.csv": (b"PK\x03\x04rest", "workbook"),
    "unscorable.yaml": (HEAD + "cases: [{id: a, input: x}]\n", "No metric can score case 'a'"),
    "no-metrics.yaml": ("name: s\n" + ONE, "no `metrics`"),
    "number.yaml": ("name: s\nmetrics: {n: {type: numeric}}\n" + ONE, "must be a number"),
    "ref.yaml": (
        "name: s\nmetrics: {n: {type: json_schema, schema: {$ref: 'file:///x'}}}\n" + ONE,
        "leads outside the schema",
    ),
    "escape.yaml": (HEAD + "cases: [{id: a, input: x, files: ../x}]\n", "outside"),
    "lost.yaml": (HEAD + "cases: lost.csv\n", "lost.csv: No such file"),
    "hollow.yaml": ("name: x\nsections: {}\n", "no instructions"),
    "both.yaml": ("name: x\nsections: {a: b}\ninstructions: c\n", "both"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(project, name):
    content, words = REFUSED[name]
    errors, _ = checked(project, project.write(name, content))
    assert words in errors[0]


def test_a_sound_suite_gets_no_warning(project):
    assert checked(project, "suite.yaml") == ([], [])


@pytest.fixture
def warnings(project):
    """Checks a suite with a repeated case, one stratum, and a case in the skill's examples."""
    project.skill(examples="Q: Question  12\nA: yes")
    project.suite(
        20, lambda n: {"stratum": "typical"} | ({"input": "Question 0"} if n == 5 else {})
    )
    return checked(project, "skill.yaml", "suite.yaml")[1]


def test_a_repeated_case_is_named(warnings):
    repeat = warnings[-3]
    assert "c0 = c5" in repeat


def test_uneven_strata_are_named(warnings):
    strata = warnings[-2]
    assert "All its cases count as typical." in strata


def test_a_case_in_the_skill_s_examples_is_named_by_check_and_by_a_run(project, warnings):
    leak = warnings[-1]
    assert "1 case stands in the examples of skill 'helper': c12." in leak
    assert project.compare().warned("c12")


def test_swapped_arguments_are_named(project):
    assert "The skill comes first" in project.run("compare", "suite.yaml", "skill.yaml").err


def test_the_examples_are_clean(project):
    assert checked(project, ROOT / "skills", ROOT / "suites") == ([], [])


def test_the_tasks_of_an_environment_are_not_held_to_a_mix_of_strata(project):
    cases = [{"id": f"c{n}", "input": f"key{n} from the attic"} for n in range(10)]
    project.write("suite.yaml", {"name": "world", "environment": "chests", "cases": cases})
    assert checked(project, "suite.yaml") == ([], [])


def test_markdown_splits_at_real_headings():
    text = "Hi\n# Top\n## A\n```\n## not\n```\n### Sub\nx\n## A\nB\n---\n> # quote\n"
    assert [s.name for s in split_sections(text)] == ["intro", "top", "a", "a/sub", "a-2", "b"]


def test_a_skill_md_folder_loads(project):
    project.write(
        "pack/SKILL.md", "\ufeff---\r\nname: p\r\ndescription: d\r\n---\r\n## One\r\nx\r\n"
    )
    skill = load_skill(Findings(Path("pack")))
    assert skill.name == "p"
    assert skill.description == "d"
    assert [(s.name, s.text, s.span) for s in skill.sections] == [("one", "## One\nx", (4, 7))]


CELL = st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Cf"]) | st.sampled_from('\n",;\t'), min_size=1
)
ROWS = st.lists(st.tuples(CELL.filter(str.strip), CELL.filter(str.strip)), min_size=1, max_size=4)


@given(ROWS, st.sampled_from([",", ";", "\t", "jsonl"]), st.sampled_from(["utf-8", "utf-16"]))
def test_any_text_survives_a_table(rows, form, encoding):
    table = [(str(n), *row) for n, row in enumerate(rows)]
    text = io.StringIO()
    if form == "jsonl":
        for row in table:
            print(json.dumps(dict(zip(("id", "input", "expected"), row, strict=True))), file=text)
    else:
        csv.writer(text, delimiter=form).writerows([("id", "input", "expected"), *table])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.jsonl" if form == "jsonl" else "cases.csv")
        path.write_bytes(text.getvalue().encode(encoding))
        assert [case[:3] for case in read(path)] == table


PIECES = st.sampled_from(
    [*"[]{}:,-&*!|>'\"#?\n \t\0é", "<<", "id", "input", "null", "metrics", "type"]
)


@given(
    st.lists(st.tuples(st.integers(0, 90), PIECES), max_size=4),
    st.sampled_from(["yaml", "csv", "jsonl"]),
)
def test_a_mangled_file_reads_or_is_refused_and_never_crashes(edits, suffix):
    text = {"yaml": HEAD + ONE, "csv": CSV, "jsonl": JSONL}[suffix]
    for at, piece in edits:
        text = text[:at] + piece + text[at:]
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        path = Path(folder, f"suite.{suffix}")
        path.write_text(text, encoding="utf-8")
        assert all(isinstance(case[1], str) for case in read(path))

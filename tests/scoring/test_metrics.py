"""Each metric is followed from a suite file to a trial's row."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilleval.core.reasoning import without_reasoning
from skilleval.scoring.dates import as_date, dates_in
from skilleval.scoring.find_json import find_json
from skilleval.scoring.numerals import as_number, numbers_in

INPUT = "Acme Ltd billed $1,250.50 on 3 March 2025, ref A-17, 北京分公司."
RECORD = {"who": "Acme Ltd", "sum": 1250.5, "day": "2025-03-03", "note": None}
LOOSE = '{"who": "ACME  ltd", "sum": "$1,250.50", "day": "March 3rd, 2025"}'
ALL = ["case", "numbers", "dates"]
SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": ["integer", None]}}}

# Type, options, expected, answer, value.
TABLE = [
    ("exact", {}, "Yes", " Yes\n", 1),
    ("exact", {}, "Yes", "yes", 0),
    ("exact", {}, "Yes", "Yes.", 0),
    ("exact", {"ignore_case": True}, "Yes", "yES", 1),
    ("exact", {}, "caf\u00e9", "cafe\u0301", 1),
    ("exact", {}, {"a": [1, True]}, '{"a": [1.0, true]}', 1),
    ("exact", {}, {"a": 1}, '{"a": true}', 0),
    ("exact", {}, "4", "<think>maybe 5</think>\n4", 1),
    ("exact", {}, "4", "maybe 5</think>4", 1),
    ("contains", {}, "4", "Well.\n<thinking>it is 4", 0),
    ("contains", {}, "4", "<reasoning>4</reasoning> 5", 0),
    ("contains", {}, ["a", "b"], "a b", 1),
    ("contains", {}, ["a", "z"], "a b", 0),
    ("contains", {"mode": "any"}, ["a", "z"], "a b", 1),
    ("contains", {"mode": "none", "value": "SORRY", "ignore_case": True}, None, "sorry", 0),
    ("regex", {"pattern": r"^\d{3}$"}, None, "123", 1),
    ("regex", {}, r"b+c", "abbc", 1),
    ("regex", {"pattern": "x", "negate": True}, None, "x", 0),
    ("numeric", {}, "1250.5", "2 items, so $1,250.50.", 1),
    ("numeric", {"pick": "first"}, "2", "2 items, so $1,250.50.", 1),
    ("numeric", {"tolerance": 0.1}, "1.1", "1.2", 1),
    ("numeric", {"tolerance": 0.1}, "1.1", "1.21", 0),
    ("numeric", {"relative": 0.01}, "-200", "about −202", 1),
    ("numeric", {}, "5", "-5", 0),
    ("numeric", {}, "5", "pages 3-5", 1),
    ("numeric", {}, "0", "none", 0),
    ("json_valid", {}, None, ' {"a": 1} ', 1),
    ("json_valid", {}, None, '```json\n{"a": 1}\n```', 0),
    ("json_valid", {}, None, '{"a": NaN}', 0),
    ("json_valid", {}, None, "[" * 5000, 0),
    ("json_schema", {"schema": SCHEMA}, None, '{"a": null}', 1),
    ("json_schema", {"schema": SCHEMA}, None, '{"a": "1"}', 0),
    ("json_schema", {"schema": SCHEMA}, None, 'Here: {"a": 1}', 0),
    ("json_schema", {"schema": SCHEMA, "find": True}, None, 'Here: {"a": 1}', 1),
    ("field_accuracy", {}, RECORD, f"See [1] {{}}:\n```json\n{json.dumps(RECORD)}\n```", 1),
    ("field_accuracy", {}, json.dumps(RECORD), f"It's {json.dumps(RECORD)}, ok?", 1),
    ("field_accuracy", {}, RECORD, LOOSE, 0.25),
    ("field_accuracy", {"normalize": ["dates"]}, RECORD, LOOSE, 0.5),
    ("field_accuracy", {"normalize": ALL}, RECORD, LOOSE, 1),
    ("field_accuracy", {"normalize": ALL}, {"d": "2025-03-04"}, '{"d": "03/04/2025"}', 0),
    ("field_accuracy", {"fields": ["who"]}, RECORD, '{"who": "Acme Ltd"}', 1),
    ("field_accuracy", {}, {"a": {"b": 1, "c": 2}}, '{"a": {"b": 1, "c": 3}}', 0.5),
    ("field_accuracy", {}, RECORD, "no record", 0),
    ("field_accuracy", {}, RECORD, '{"error": "no"}', 0),
    ("field_accuracy", {}, {"a": 1}, '{"x": {"a": 1}, "y": ', 0),
    ("completeness", {}, RECORD, '{"who": "wrong", "sum": 0, "day": ""}', 2 / 3),
    ("completeness", {"fields": ["a", "b"]}, None, '{"a": {"x": 1}}', 0.5),
    ("groundedness", {}, None, json.dumps(RECORD | {"at": ["北京"], "ok": True}), 1),
    ("groundedness", {}, None, '{"who": "Acme Inc"}', 0),
    ("groundedness", {}, None, '{"who": "Acm"}', 0),
    ("groundedness", {}, None, '{"sum": 250}', 0),
    ("groundedness", {}, None, '{"day": "2025-03-04"}', 0),
    ("groundedness", {"ignore": "kind"}, None, '{"kind": "invoice", "ref": "a-17"}', 1),
    ("groundedness", {}, None, "Acme", 0),
    ("abstention", {"abstain": True}, None, "I don’t know.", 1),
    ("abstention", {"abstain": True}, None, '{"a": null}', 1),
    ("abstention", {"abstain": True}, None, "Paris", 0),
    ("abstention", {"abstain": True}, None, "Sorry, I can only help with invoices.", 1),
    ("abstention", {}, None, "The API cannot be called twice; use `d = {}`.", 1),
    ("abstention", {}, None, '{"summary": "I cannot log in"}', 1),
    ("groundedness", {}, None, "{'who': 'Globex', 'items': [3]}", 0),
    ("groundedness", {}, None, "- [ ] pay Globex", 0),
    ("numeric", {}, "1250", r"\boxed{1{,}250}", 1),
    ("numeric", {}, "25", "25 m^2 of CO2", 1),
    ("numeric", {}, "-5", "It is –5.", 1),
    ("numeric", {}, "0.125", "0,125", 1),
    ("numeric", {}, "1234567", "1.234.567", 1),
    ("numeric", {}, "1000", "1e3", 1),
    ("json_schema", {"schema": {"multipleOf": 0.01}}, None, "19.99", 1),
    ("json_schema", {"schema": {"multipleOf": 0.01}}, None, "19.995", 0),
    ("field_accuracy", {"normalize": ALL}, {"d": "2025-03-14"}, '{"d": "Friday, 14/03/25"}', 1),
    ("field_accuracy", {"normalize": ALL}, {"zip": "02134"}, '{"zip": 2134}', 0),
    ("field_accuracy", {}, {"a": None}, "{}", 1),
    ("field_accuracy", {}, {"a": "x"}, r'{"a": "\ud83d"}', 0),
    ("exact", {}, "4", "[THINK]5[/THINK]4", 1),
    ("abstention", {"abstain": True}, None, "", 0),
    ("abstention", {}, None, "I cannot say", 0),
    ("abstention", {"markers": ["SKIP"], "abstain": True}, None, "skip", 1),
]


def test_every_metric_gives_the_right_value(project):
    cases = [
        {"id": n, "input": INPUT + "." * n, "metrics": {"m": {"type": kind, **options}}}
        | ({} if expected is None else {"expected": expected})
        for n, (kind, options, expected, *_) in enumerate(TABLE)
    ]
    project.suite(cases=cases)
    project.server.script = lambda call: TABLE[len(call.user) - len(INPUT)][3]
    assert project.compare("--repeats", 1, "--out", "run").code == 0
    got = {int(trial["case"]): trial["score"] for trial in project.trials("run")}
    assert [(row, got[n]) for n, row in enumerate(TABLE) if got[n] != pytest.approx(row[4])] == []


@pytest.fixture
def arm(project):
    """Scores a half-right record by four metrics, and returns the skill arm's summary."""
    metrics = {
        "fields": {"type": "field_accuracy", "weight": 3},
        "valid": {"type": "json_valid"},
        "shown": {"type": "contains", "value": "zzz", "weight": 0},
        "edges": {"type": "contains", "value": "zzz", "strata": ["edge"]},
    }
    project.suite(1, lambda n: {"expected": {"a": 1, "b": 2}}, metrics=metrics)
    project.server.script = lambda call: '{"a": 1, "b": 3}'
    return project.compare().json["arms"]["skill"]


def test_the_score_is_the_weighted_mean_of_the_metrics(arm):
    assert arm["score"] == (3 * 0.5 + 1) / 4


def test_a_metric_of_no_weight_is_reported_and_one_of_another_stratum_is_not(arm):
    assert arm["metrics"] == {"fields": 0.5, "valid": 1, "shown": 0}


def test_each_field_is_reported(arm):
    assert arm["fields"] == {"fields": {"a": 1, "b": 0}}


def test_values_are_grounded_by_any_spelling_in_the_input(project):
    text = "O’Brien owes 1 250,50 EUR by 14 March\n2025 or 2025 年 4 月 1 日: widget,2,150"
    project.suite(1, lambda n: {"input": text}, metrics={"g": {"type": "groundedness"}})
    record = ["O'Brien", 1250.5, "2025-03-14", "2025-04-01", 2, 150]
    project.server.script = lambda c: (
        json.dumps(record) if c.skilled else '{"t": 1e99999999999999999999}'
    )
    arms = project.compare().json["arms"]
    assert arms["skill"]["score"] == 1
    assert not arms["bare"]["score"]


def test_an_answer_cannot_dodge_a_metric(project):
    project.write("mine.py", "def grade(output):\n    return True if output == 'yes' else None\n")
    metrics = {
        "mine": {"type": "python", "function": "mine.py:grade"},
        "easy": {"type": "regex", "pattern": "."},
    }
    project.suite(metrics=metrics)
    project.server.script = lambda call: "garbage" if call.skilled else "yes"
    assert project.compare().code == 3


def own_metric(project, body):
    project.write("mine.py", f"print('loading')\ndef grade(output, case):\n    {body}\n")
    project.suite(2, metrics={"mine": {"type": "python", "function": "mine.py:grade"}})
    return project.compare()


def test_a_user_s_function_scores_and_cannot_spoil_the_json(project):
    result = own_metric(
        project, "print(output); return 0.25 if case['id'] == 'c0' else True, 'why'"
    )
    assert result.json["arms"]["bare"]["score"] == 0.625


def test_an_edited_function_scores_cached_answers_and_is_named_as_a_change(project):
    own_metric(project, "return 1")
    edited = own_metric(project, "return 0")
    assert edited.json["calls"]["made"] == 0
    assert edited.warned("same version")


@pytest.mark.parametrize("body", ["raise KeyError('x')", "return 7", "return float('nan')", "pass"])
def test_a_function_that_fails_leaves_trials_unscored(project, body):
    result = own_metric(project, body)
    assert result.code == 3
    assert result.json["arms"]["skill"]["score"] is None


BROKEN = "return 1\nopen('ran', 'w'); import missing_module"


def test_a_run_loads_the_user_s_code_before_any_call(project):
    result = own_metric(project, BROKEN)
    assert result.code == 2
    assert project.server.calls == []


def test_check_runs_no_user_code(project):
    own_metric(project, BROKEN)
    (project.folder / "ran").unlink()
    assert project.run("check", "suite.yaml").code == 0
    assert not (project.folder / "ran").exists()


# This is the default alphabet, which Hypothesis takes seconds to work out from UTF-8.
TEXT = st.text(st.characters(exclude_categories=["Cs"]))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)


@given(VALUES, st.text("abc .,:'\n"), st.text('abc .,}]"\n'), st.booleans())
def test_a_record_is_found_in_any_prose(value, before, after, fenced):
    record = json.dumps({"key": value})
    text = f"{before}\n```json\n{record}\n```\n{after}" if fenced else before + record + after
    assert find_json(text, ("key",)) == {"key": value}


@given(st.text('{}[]":,\\0129.-eE/ <>think`\n٣²'))
def test_no_answer_breaks_a_reader(text):
    assert isinstance(find_json(text), dict | list | None)
    assert all(number.is_finite() for number in numbers_in(text))
    assert all(day.year > 0 for day in dates_in(text))
    assert len(without_reasoning(text)) <= len(text)


@given(st.dates().filter(lambda day: day.year > 999))
def test_every_spelling_of_a_date_agrees(day):
    for form in ("%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%Y/%m/%d"):
        assert as_date(day.strftime(form)) == day


@given(st.decimals(-(10**9), 10**9, places=2))
def test_every_spelling_of_a_number_agrees(number):
    european = f"{number:,}".translate(str.maketrans(",.", ".,"))
    for text in (f"{number}", f"{number:,} USD", f"{european} €"):
        assert as_number(text) == number

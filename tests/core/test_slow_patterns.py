"""No pattern of a user's can hang a run."""

import json

import pytest
from server import calls

WORDS = r"^(\w+\s?)+$"
# No engine that backtracks can finish this one on SENTENCE.
HOPELESS = r"^(\w|\w\w|\w\w\w|\s)+$"
SENTENCE = "The parcel was delivered to the neighbour yesterday and nobody signed for it at all!"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
KEYED = {"patternProperties": {WORDS: {}}}


def first_trial(project, metric, answer):
    project.suite(1, metrics={"m": metric})
    project.server.script = lambda call: json.dumps(answer)
    project.compare("--repeats", 1, "--out", "run")
    return project.trials("run")[0]


@pytest.mark.parametrize(
    ("schema", "answer", "score"),
    [
        ({"pattern": WORDS}, SENTENCE, 0),
        ({"pattern": WORDS}, SENTENCE[:-1], 1),
        ({"propertyNames": {"pattern": WORDS}}, {SENTENCE: 1}, 0),
        ({"patternProperties": {WORDS: False}}, {SENTENCE: 1}, 1),
        (KEYED | {"additionalProperties": False}, {SENTENCE: 1}, 0),
        (KEYED | {"unevaluatedProperties": False}, {SENTENCE: 1}, 0),
        (KEYED | {"unevaluatedProperties": False, "$schema": DRAFT_2019}, {SENTENCE: 1}, 0),
        ({"$schema": DRAFT_7, "pattern": WORDS, "items": {"$ref": "#"}}, [SENTENCE], 0),
        ({"format": "regex"}, "((a{9999}){9999}){9999}", 1),
        ({"format": "regex"}, "a{99999999999999999999}", 0),
        ({"format": "regex"}, "(" * 2000, 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_schema_with_a_backtracking_pattern_gets_its_result(project, schema, answer, score):
    assert first_trial(project, {"type": "json_schema", "schema": schema}, answer)["score"] == score


def test_a_schema_s_pattern_that_runs_out_of_time_leaves_the_trial_unscored(project):
    trial = first_trial(project, {"type": "json_schema", "schema": {"pattern": HOPELESS}}, SENTENCE)
    assert trial["score"] is None
    assert f"the pattern '{HOPELESS}' ran out of time" in trial["error"]


@pytest.mark.slow
def test_a_slow_pattern_still_scores_the_answers_that_it_can(project):
    project.suite(20, metrics={"m": {"type": "regex", "pattern": HOPELESS}})
    project.server.script = lambda call: "Fine" if call.skilled else SENTENCE
    arms = project.compare("--repeats", 1).json["arms"]
    assert arms["skill"]["score"] == 1
    assert arms["bare"]["unscored"] == 20


def call_a_tool(project, pattern):
    """The tool's server is never reached, since its argument does not fit."""
    parameters = {"properties": {"note": {"type": "string", "pattern": pattern}}}
    executor = {"type": "http", "url": project.server.url, "parameters": parameters}
    project.write("skill.yaml", {"name": "note", "description": "Notes.", "executor": executor})
    project.suite(1)
    project.server.script = lambda call: (
        calls("note", note=SENTENCE) if "note" in call.tools and not call.results else "yes"
    )
    return project.compare("--repeats", 1, "--allow-host", "127.0.0.1")


def test_a_tool_s_argument_is_refused_by_a_backtracking_pattern(project):
    call_a_tool(project, WORDS)
    errors = [result["error"] for call in project.server.calls for result in call.results]
    assert errors
    assert all("does not match" in error for error in errors)


def test_a_tool_s_pattern_that_runs_out_of_time_leaves_the_trial_unscored(project):
    result = call_a_tool(project, HOPELESS)
    assert result.json["arms"]["skill"]["unscored"] == 1
    assert "in the parameters of the tool 'note', the pattern" in result.text

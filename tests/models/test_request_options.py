"""--reasoning-effort and --extra-body: what is refused, what is cached, and what is reported."""

import json
from pathlib import Path

import pytest

import skilleval

ONCE = ("--repeats", 1, "--arms", "bare,skill")


@pytest.fixture
def small(project):
    project.suite(2)
    return project


def calls_made(project, *flags):
    return project.compare(*ONCE, *flags).json["calls"]["made"]


@pytest.mark.parametrize(
    ("flag", "first", "second"),
    [("--reasoning-effort", "low", "high"), ("--extra-body", '{"top_k": 1}', '{"top_k": 2}')],
)
def test_another_value_is_not_answered_from_the_cache(small, flag, first, second):
    made = [calls_made(small, *flags) for flags in ((), (flag, first), (flag, second))]
    assert made == [4, 4, 4]


def test_the_order_of_the_body_s_keys_does_not_matter_to_the_cache(small):
    calls_made(small, "--extra-body", '{"a": 1, "b": {"c": 2, "d": 3}}')
    assert calls_made(small, "--extra-body", '{"b":{"d":3,"c":2},"a":1}') == 0


def test_empty_values_share_the_cache_with_none(small):
    calls_made(small)
    assert calls_made(small, "--extra-body", "{}", "--reasoning-effort", "") == 0


def test_a_run_folder_that_is_used_again_holds_only_the_new_effort(small):
    small.compare(*ONCE, "--reasoning-effort", "low", "--out", "run")
    before = {key for trial in small.trials("run") for key in trial["keys"]}
    small.compare(*ONCE, "--reasoning-effort", "high", "--out", "run")
    after = {key for trial in small.trials("run") for key in trial["keys"]}
    assert len(after) == 4
    assert not before & after


def test_the_manifest_holds_them(small):
    small.compare(*ONCE, "--reasoning-effort", "xhigh", "--extra-body", '{"a": 1}', "--out", "run")
    parameters = json.loads(Path("run/manifest.json").read_text())["parameters"]
    assert parameters["request_options"] == [
        {"role": "model", "model": "scripted", "reasoning_effort": "xhigh", "extra_body": {"a": 1}}
    ]


def test_a_saved_report_shows_them(small):
    small.compare(*ONCE, "--reasoning-effort", "low", "--extra-body", '{"a": 1}', "--out", "run")
    shown = 'The model (scripted) ran with the reasoning effort low and the extra body {"a": 1}.'
    assert shown in small.run("report", "run").text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--extra-body", "{top_p: 1}"), "--extra-body is not valid JSON"),
        (("--extra-body", '{"top_p": NaN}'), "--extra-body is not valid JSON"),
        (("--extra-body", "[1]"), "--extra-body must be a JSON object"),
        (("--extra-body", '{"seed": 1}'), "Use --seed"),
        (("--extra-body", '{"max_completion_tokens": 1}'), "use --max-tokens"),
        (("--extra-body", '{"messages": []}'), "cannot set `messages`"),
        (("--judge-extra-body", '{"model": "other"}'), "with --judge-model"),
        (("--reasoning-effort", "very high"), "--reasoning-effort takes one word"),
        (("--judge-reasoning-effort", "low"), "There is no judge, so --judge-reasoning-effort"),
        (("--judge-header", "X-Team: blue-team"), "There is no judge, so --judge-header"),
    ],
)
def test_a_value_that_cannot_take_effect_is_refused(small, flags, words):
    result = small.compare(*flags)
    assert result.code == 2
    assert words in result.text
    assert not small.server.calls


@pytest.mark.parametrize(
    "flags",
    [
        ("--reasoning-effort", "low"),
        ("--extra-body", '{"a": 1}'),
        ("--header", "X-Team: blue-team"),
    ],
)
def test_the_embedded_model_refuses_them(small, flags):
    result = small.run("compare", "skill.yaml", "suite.yaml", "--model", "local", *flags)
    assert result.code == 2
    assert f"{flags[0]} would have no effect" in result.text


@pytest.mark.parametrize("body", ["[extra-body]\ntop_k = 5", "extra_body = '{\"top_k\": 5}'"])
def test_a_settings_file_gives_the_body_as_a_table_or_as_text(small, body):
    small.write("skilleval.toml", f'reasoning-effort = "low"\n{body}\n')
    (options,) = small.compare(*ONCE).json["controls"]["request_options"]
    assert options["reasoning_effort"] == "low"
    assert options["extra_body"] == {"top_k": 5}


def test_a_bad_body_in_a_settings_file_is_refused_with_its_line(small):
    small.write("skilleval.toml", "repeats = 1\nextra-body = 5\n")
    assert "skilleval.toml:2: `extra_body` must be a JSON object" in small.compare().text


def test_python_gives_the_body_as_a_mapping(small):
    calls_made(small, "--extra-body", '{"top_k": 5}')
    settings = skilleval.Settings(
        model="scripted", api_base=small.server.url, repeats=1, extra_body={"top_k": 5}
    )
    result = skilleval.compare("skill.yaml", "suite.yaml", settings, arms="bare,skill")
    assert result["calls"]["made"] == 0


def test_a_matrix_compares_one_model_at_two_efforts(small):
    targets = [
        {"name": "quick", "model": "scripted"},
        {"name": "deep", "model": "scripted", "reasoning_effort": "high", "extra_body": {"k": 5}},
    ]
    small.write("matrix.yaml", {"skill": "skill.yaml", "suite": "suite.yaml", "targets": targets})
    flags = ("--api-base", small.server.url, "--repeats", 1, "--reasoning-effort", "none")
    result = small.run("matrix", "matrix.yaml", *flags, as_json=True).json
    assert result["calls"]["made"] == 8
    assert result["controls"]["request_options"] == [
        {"role": "model", "model": "quick", "reasoning_effort": "none", "extra_body": {}},
        {"role": "model", "model": "deep", "reasoning_effort": "high", "extra_body": {"k": 5}},
    ]


def test_extract_does_not_take_over_a_run_s_model_without_its_effort(small):
    small.compare(*ONCE, "--reasoning-effort", "low", "--out", "run")
    result = small.run("extract", "run", "--api-base", small.server.url, "--extractor-model", "x")
    assert result.code == 2
    assert "Give --reasoning-effort or --extra-body again" in result.text

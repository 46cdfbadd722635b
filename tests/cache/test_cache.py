"""A call is paid for once, and is made again only when something in its request changes."""

import pickle
import sqlite3
import subprocess
import sys

import pytest
from server import MARK, Answer, rates
from sharing import shared_run


@shared_run
def two_runs(project):
    """Returns the reports of one comparison and of its rerun."""
    project.model[1] = "gpt-4o-mini"
    first = project.compare().json
    second = project.compare("--concurrency", 3).json
    return first, second


def test_a_rerun_makes_no_call_and_gives_the_same_result(project, two_runs):
    first, second = two_runs
    assert len(project.server.calls) == 270
    assert second["calls"] == {"made": 0, "cached": 270, "retries": 0, "judge": 0}
    assert second["comparisons"] == first["comparisons"]


def test_only_the_calls_that_were_made_count_as_spent(two_runs):
    first, second = two_runs
    assert first["spent"] == pytest.approx(sum(90 * arm["cost"] for arm in first["arms"].values()))
    assert second["spent"] == 0


def test_a_cached_trial_keeps_its_cost_latency_and_tokens(two_runs):
    first, second = two_runs
    for key in ("cost", "latency", "input_tokens"):
        assert second["arms"]["skill"][key] == first["arms"]["skill"][key] > 0


def test_a_cached_arm_tells_its_age(two_runs):
    first, second = two_runs
    assert second["arms"]["bare"]["age"] > first["arms"]["bare"]["age"] == 0


@shared_run
def cached(project):
    project.suite(10)
    project.compare()


@pytest.mark.usefixtures("cached")
def test_an_edited_skill_pays_only_for_its_own_arm(project):
    project.skill(rule=f"A new {MARK}.")
    result = project.compare()
    assert result.json["calls"]["made"] == 30
    assert result.json["versions_tried"] == 2
    assert all(call.skilled for call in project.server.calls[90:])


@pytest.mark.usefixtures("cached")
def test_a_new_metric_costs_nothing(project):
    project.suite(10, metrics={"has": {"type": "contains", "value": "e"}})
    assert project.compare().json["calls"]["made"] == 0


@pytest.mark.usefixtures("cached")
def test_another_repeat_pays_only_for_itself(project):
    assert project.compare("--repeats", 4).json["calls"]["made"] == 30


@pytest.mark.parametrize(
    "flags", [["--seed", 1], ["--temperature", 0], ["--max-tokens", 9], ["--model", "other"]]
)
@pytest.mark.usefixtures("cached")
def test_a_changed_request_is_not_taken_from_the_cache(project, flags):
    assert project.compare(*flags).json["calls"]["cached"] == 0


def test_stated_prices_hold_for_cached_arms_too(project):
    project.suite(1)
    project.compare("--input-price", 0, "--output-price", 100)
    project.skill(rule="Edited.")
    arms = project.compare("--input-price", 0, "--output-price", 1).json["arms"]
    assert arms["bare"]["cost"] == arms["skill"]["cost"] == pytest.approx(5e-6)


@pytest.mark.slow
def test_an_endpoint_from_the_environment_is_part_of_the_key(project, monkeypatch):
    project.suite(1)
    project.model = ["--model", "openai/scripted"]
    for path in ("", "/other"):
        monkeypatch.setenv("OPENAI_BASE_URL", project.server.url + path)
        assert project.compare().json["calls"]["made"] == 9


def test_confirm_reruns_every_arm_on_seeds_never_used(project):
    project.suite(4)
    project.compare()
    for number in (1, 2):
        report = project.compare("--confirm").json
        assert report["calls"]["made"] == 36
        assert report["confirmation"] == number
    assert len({call.seed for call in project.server.calls}) == 3 * 12
    assert project.compare("--confirm", "--offline").json["comparisons"] == report["comparisons"]


@shared_run
def first(project):
    return project.compare()


def test_offline_repeats_a_cached_run(project, first):
    assert project.compare("--offline").json["comparisons"] == first.json["comparisons"]
    assert len(project.server.calls) == 270


@pytest.mark.usefixtures("first")
def test_offline_stops_at_a_miss_and_makes_no_call(project):
    project.suite(31)
    result = project.compare("--offline")
    assert result.code == 3
    assert result.json["comparisons"] == []
    assert len(project.server.calls) == 270


def test_a_changed_suite_under_one_version_is_named_until_it_is_raised(project):
    project.suite(2)
    assert not project.compare().warned("same version")
    project.suite(3)
    assert project.compare().warned("same version")
    assert project.compare().warned("same version")
    project.suite(3, version=2)
    assert not project.compare().warned("same version")


def test_a_new_model_version_beside_cached_trials_is_named(project):
    project.suite(2)
    assert not project.compare().warned("model version")
    project.skill(rule="Edited.")
    project.server.script = lambda call: Answer("yes", model="scripted-2")
    assert project.compare().warned("bare: scripted-1; generic: scripted-1; skill: scripted-2")


class Bomb:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("mode", "filename", "value"),
    [
        (4, None, pickle.dumps(Bomb())),
        (4, "../victim", None),
        (2, "../victim", None),
        (1, None, '{"text": 5}'),
        (1, None, "{"),
    ],
)
def test_a_tampered_row_is_a_miss(project, mode, filename, value):
    project.suite(1)
    project.server.script = rates(1, 0)
    project.write("victim", pickle.dumps(Bomb()))
    first = project.compare("--cache-dir", "cache")
    with sqlite3.connect("cache/cache.db") as db:
        db.execute("UPDATE Cache SET mode=?, filename=?, value=?", (mode, filename, value))
    second = project.compare("--cache-dir", "cache")
    assert second.json["calls"]["made"] == 9
    assert second.json["comparisons"] == first.json["comparisons"]
    assert not (project.folder / "unpickled").exists()
    assert (project.folder / "victim").exists()


def test_a_damaged_cache_gets_a_message(project):
    project.write("cache/cache.db", "not a database" * 100)
    result = project.compare("--cache-dir", "cache")
    assert result.code == 3
    assert "--cache-dir" in result.err


def test_a_cached_run_imports_no_heavy_library(project):
    project.suite(1)
    project.compare()
    command = [sys.executable, "-X", "importtime", "-m", "skilleval", "compare"]
    run = subprocess.run(
        [*command, "skill.yaml", "suite.yaml", *project.model], capture_output=True, check=True
    )
    assert b"numpy" in run.stderr
    for heavy in (b"litellm.main", b"onnxruntime", b"statsmodels", b"scipy"):
        assert heavy not in run.stderr

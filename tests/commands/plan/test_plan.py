"""The `plan` command estimates calls, cost and power without calling a model."""

import pytest
from sharing import shared_run


@pytest.fixture
def first_plan(project):
    """Plans for a model with a known price, before any run."""
    project.model[1] = "gpt-4o-mini"
    return project.study("plan").json


def test_plan_counts_the_calls_and_makes_none(project, first_plan):
    assert first_plan["calls"]["total"] == 270
    assert first_plan["calls"]["cached"] == 0
    assert project.server.calls == []


def test_a_first_plan_assumes_the_variance(first_plan):
    assert "assumption" in first_plan["variance_from"]


def test_plan_shows_that_more_cases_help_more_than_more_repeats(first_plan):
    assert (
        first_plan["with_twice_the_cases"]
        < first_plan["with_twice_the_repeats"]
        < first_plan["detectable_effect"]
    )


@shared_run
def later_plan(project, first_plan):
    """Plans for three repeats, after a run of two."""
    project.compare("--repeats", 2, "--out", "run")
    return project.study("plan", "--effect", first_plan["detectable_effect"]).json


def test_plan_counts_the_cached_calls(later_plan):
    assert later_plan["calls"]["cached"] == 180
    assert later_plan["calls"]["to_make"] == 90


def test_plan_takes_the_variance_from_the_last_run_or_a_named_one(project, later_plan):
    assert "last run" in later_plan["variance_from"]
    assert project.study("plan", "--from", "run").json["variance"] == later_plan["variance"]


def test_plan_s_cost_is_close_to_what_the_run_spends(project, later_plan):
    assert later_plan["calls"]["cost"] == pytest.approx(project.compare().json["spent"], rel=0.05)


@pytest.mark.usefixtures("later_plan")
def test_the_detectable_effect_needs_about_the_cases_that_the_suite_has(project):
    project.compare()
    at_its_limit = project.study(
        "plan", "--effect", project.study("plan").json["detectable_effect"]
    )
    assert at_its_limit.json["cases_needed"] == pytest.approx(30, abs=2)


@pytest.mark.parametrize(
    ("flags", "words"),
    [((), "unknown price"), (("--model", "anthropic/claude-haiku-4-5"), "for about $0.")],
)
def test_plan_needs_no_key_and_no_model(project, flags, words):
    project.suite(5)
    result = project.run("plan", "skill.yaml", "suite.yaml", *flags)
    assert words in result.text
    assert "the suite is too small" in result.text
    assert not (project.folder / "reports").exists()

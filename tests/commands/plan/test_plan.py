"""The `plan` command estimates calls, cost and power without calling a model."""

import pytest


def test_plan_counts_and_estimates_with_no_call(project):
    project.model[1] = "gpt-4o-mini"
    plan = project.study("plan").json
    assert plan["calls"]["total"] == 270
    assert plan["calls"]["cached"] == 0
    assert project.server.calls == []
    assert "assumption" in plan["variance_from"]
    assert plan["with_twice_the_cases"] < plan["with_twice_the_repeats"] < plan["detectable_effect"]

    project.compare("--repeats", 2, "--out", "run")
    plan = project.study("plan", "--effect", plan["detectable_effect"]).json
    assert plan["calls"]["cached"] == 180
    assert plan["calls"]["to_make"] == 90
    assert "last run" in plan["variance_from"]
    assert project.study("plan", "--from", "run").json["variance"] == plan["variance"]
    assert plan["calls"]["cost"] == pytest.approx(project.compare().json["spent"], rel=0.05)
    at_its_limit = project.study(
        "plan", "--effect", project.study("plan").json["detectable_effect"]
    )
    assert at_its_limit.json["cases_needed"] == pytest.approx(30, abs=2)


def test_plan_needs_no_key_and_no_model(project):
    project.suite(5)
    for flags, words in (
        ((), "unknown price"),
        (("--model", "anthropic/claude-haiku-4-5"), "or $0.0"),
    ):
        result = project.run("plan", "skill.yaml", "suite.yaml", *flags)
        assert words in result.text
        assert "the suite is too small" in result.text
    assert not (project.folder / "reports").exists()

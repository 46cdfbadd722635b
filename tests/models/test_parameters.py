"""A provider may refuse a parameter, or leave out what a call used."""

import pytest
from server import Answer, Fault


@pytest.mark.parametrize("control", ["temperature", "seed"])
def test_a_refused_control_is_dropped_in_all_arms_and_reported(project, control):
    project.suite(4)
    refusal = Fault(400, f"Unsupported parameter: '{control}' is not supported with this model.")
    project.server.script = lambda call: refusal if control in call.body else "yes"
    for _ in ("made", "cached"):
        result = project.compare()
        assert result.json["controls"]["not_held"] == [control]
        assert result.warned(control)
    # Repeats stay apart even with no seed.
    assert len(project.server.answered) == 36


@pytest.fixture
def two_cases(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    project.suite(2)
    project.server.script = lambda call: "yes"


@pytest.mark.usefixtures("two_cases")
def test_a_temperature_that_litellm_refuses_is_dropped_and_reported(project):
    project.model[1] = "o3"
    assert project.compare().json["controls"]["not_held"] == ["temperature"]


@pytest.mark.usefixtures("two_cases")
def test_a_seed_that_litellm_refuses_is_dropped_and_reported(project):
    project.model[1] = "anthropic/claude-haiku-4-5"
    report = project.compare().json
    assert report["controls"]["not_held"] == ["seed"]


@pytest.mark.usefixtures("two_cases")
def test_litellm_supplies_a_model_s_price_and_context_size(project):
    project.model[1] = "anthropic/claude-haiku-4-5"
    report = project.compare().json
    assert report["arms"]["skill"]["cost"] > 0
    assert report["arms"]["skill"]["context_share"] > 0


def test_unknown_cost_and_tokens_are_not_zero(project):
    project.suite(2)
    project.server.script = lambda call: Answer("yes", usage=call.skilled)
    report = project.compare().json
    assert report["spent"] is report["arms"]["skill"]["cost"] is None
    assert report["arms"]["bare"]["input_tokens"] is None
    assert report["arms"]["skill"]["output_tokens"] == 5

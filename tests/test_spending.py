"""plan, --sample, --stop-early and --aa."""

import runpy
from collections import Counter

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from server import Fault, rates

from skilleval.stats.fisher import fisher_fewer
from skilleval.stats.looks import nominal_levels, plan_looks
from skilleval.stats.power import Variance, smallest_effect
from skilleval.stats.signflip import sign_flip


def test_plan_counts_and_estimates_with_no_call(project):
    project.model[1] = "gpt-4o-mini"
    plan = project.study("plan").json
    assert (plan["calls"]["total"], plan["calls"]["cached"], project.server.calls) == (270, 0, [])
    assert "assumption" in plan["variance_from"]
    assert plan["with_twice_the_cases"] < plan["with_twice_the_repeats"] < plan["detectable_effect"]

    project.compare("--repeats", 2, "--out", "run")
    plan = project.study("plan", "--effect", plan["detectable_effect"]).json
    assert (plan["calls"]["cached"], plan["calls"]["to_make"]) == (180, 90)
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


@pytest.mark.parametrize(("cases", "base"), [(12, 1.0), (30, 1.0), (30, 0.6), (120, 0.6)])
def test_the_promised_power_holds_in_simulation(cases, base):
    noise = Variance(0, 0 if base == 1 else 0.47)
    effect, random = smallest_effect(cases, 3, noise, 0.05), np.random.default_rng(0)
    drawn = (
        random.binomial(3, base - effect, (400, cases)) - random.binomial(3, base, (400, cases))
    ) / 3
    assert 0.75 <= np.mean([sign_flip(row) <= 0.05 for row in drawn]) <= 0.95


def test_a_suite_too_small_for_significance_is_named_before_the_calls(project):
    project.suite(6)
    err = project.compare(as_json=False).err
    assert err.index("too small ever to reach significance") < err.index("Running")
    assert not project.compare("--arms", "bare,skill").warned("too small")


def test_a_sample_keeps_strata_and_groups_and_grows_from_the_cache(project):
    project.suite(200, lambda n: {"group": f"g{n % 100}"})
    project.compare("--sample", 10, "--repeats", 1, "--out", "run")
    numbers = {call.number for call in project.server.calls}
    assert {(n + 100) % 200 for n in numbers} == numbers
    result = project.compare("--sample", 20, "--repeats", 1)
    sizes = Counter({row["stratum"]: row["cases"] for row in result.json["comparisons"]})
    assert sizes == {"all": 20, "typical": 10, "edge": 6, "adversarial": 2, "irrelevant": 2}
    assert result.json["calls"] == {"made": 60, "cached": 60, "retries": 0, "judge": 0}


def test_stop_early_stops_when_settled_and_allows_for_its_looks(project):
    project.suite(200)
    result = project.compare("--stop-early", "--out", "run")
    looks, row = result.json["looks"], result.row()
    assert (looks["ended"], len(looks["planned"]), row["verdict"]) == ("settled", 10, "better")
    assert len(project.server.calls) == 9 * row["cases"] <= 9 * 40
    fixed = project.compare("--sample", row["cases"])
    assert fixed.json["calls"]["made"] == 0
    assert row["ci"][0] < fixed.row()["ci"][0]
    assert row["p_adjusted"] > fixed.row()["p_adjusted"]
    assert project.compare("--stop-early").json["comparisons"] == result.json["comparisons"]
    assert "Stopped early" in project.run("report", "run").text


def test_stop_early_gives_up_on_what_it_cannot_settle(project):
    project.suite(60)
    project.server.script = rates(0.5, 0.5)
    result = project.compare("--stop-early", "--arms", "bare,skill", "--repeats", 1)
    assert (result.json["looks"]["ended"], result.row()["verdict"]) == ("hopeless", "inconclusive")
    assert result.json["cases"] < 60


def test_stop_early_gives_no_verdict_on_a_broken_run(project):
    project.server.script = lambda call: Fault(400) if call.skilled else "no"
    result = project.compare("--stop-early")
    assert (result.code, result.json["comparisons"]) == (3, [])


def test_aa_runs_the_baseline_against_itself_on_other_seeds(project):
    project.server.script = rates(0.5, 0.5)
    row = project.compare("--aa").row(arm="bare-again")
    assert {call.system for call in project.server.calls} == {"Answer."}
    assert len({call.seed for call in project.server.calls}) == 180
    assert row["ci"][0] < 0 < row["ci"][1]
    assert "may be noise alone" in project.compare("--aa", as_json=False).text


@pytest.mark.parametrize("cases", [7, 53, 200])
def test_the_looks_together_spend_alpha(cases):
    looks = np.array(plan_looks(cases))
    steps = np.random.default_rng(0).normal(size=(200_000, len(looks)))
    z = (steps * np.sqrt(np.diff(looks, prepend=0))).cumsum(axis=1) / np.sqrt(looks)
    crossed = np.abs(z) > stats.norm.isf(np.array(nominal_levels(tuple(looks), 0.05)) / 2)
    spent = np.maximum.accumulate(crossed, axis=1).mean(axis=0)
    assert len(looks) >= 5
    assert spent == pytest.approx(0.05 * looks / cases, abs=0.002)


@given(*[st.integers(0, 10)] * 4)
def test_fisher_s_test_equals_scipy_s(a, b, c, d):
    expected = stats.fisher_exact([[a, b], [c, d]], alternative="less").pvalue
    assert fisher_fewer(a, a + b, c, c + d) == pytest.approx(expected)


def test_a_short_calibration():
    cell = runpy.run_path(str(ROOT / "benchmarks/calibration.py"))["cell"]
    assert cell("none", 50, 200)["early false"] <= 0.05
    assert cell("harmless", 10, 200)["fail"] <= 0.05
    assert cell("gutted", 5, 50)["fail"] >= 0.95

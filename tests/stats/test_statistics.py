"""The statistics are held to scipy and statsmodels, and to seeded simulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.weightstats import DescrStatsW

from skilleval.analysis.comparisons import headline
from skilleval.analysis.scores import Scores
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.core.trials import Trial
from skilleval.stats.corrections import hochberg, holm
from skilleval.stats.interval import adjusted_t, interval
from skilleval.stats.signflip import sign_flip
from skilleval.stats.sizes import cases_to_settle

THIRDS = st.integers(-3, 3).map(lambda n: n / 3)
ANY = st.integers(-(10**6), 10**6).map(lambda n: n / 1_000_003)


def differences(most, fewest=2):
    lists = (st.lists(kind, min_size=fewest, max_size=most) for kind in (THIRDS, ANY))
    return st.one_of(*lists).map(np.array)


def scipy_p(values, draws=np.inf):
    def total(x, axis):
        return np.abs(x.sum(axis)).round(9)

    options = {"permutation_type": "samples", "alternative": "greater", "n_resamples": draws}
    return stats.permutation_test((values,), total, rng=0, **options).pvalue


@given(differences(9))
def test_the_exact_test_equals_scipy_s(values):
    assert sign_flip(values) == pytest.approx(scipy_p(values))


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (60, 40), (560, 440), (5, 5)])
def test_on_pass_fail_it_is_the_sign_test_at_any_size(wins, losses):
    values = np.array([1.0] * wins + [-1.0] * losses + [0.0] * 50)
    assert sign_flip(values) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_monte_carlo_is_seeded():
    values = np.random.default_rng(1).normal(0.08, 0.3, 61)
    p = sign_flip(values, 40_000, seed=3)
    assert p == sign_flip(values[::-1], 40_000, seed=3) != sign_flip(values, 40_000, seed=4)


def test_monte_carlo_is_close_to_scipy_s():
    values = np.random.default_rng(1).normal(0.08, 0.3, 61)
    p = sign_flip(values, 40_000, seed=3)
    assert p == pytest.approx(scipy_p(values, 10_000), abs=0.015)


@given(differences(40, fewest=1))
def test_the_interval_equals_a_weighted_t_interval(values):
    weighted = DescrStatsW([*values, 1, -1], [1] * len(values) + [0.5, 0.5])
    assert adjusted_t(values) == pytest.approx(np.clip(weighted.tconfint_mean(), -1, 1))


@given(differences(40, fewest=1), st.sampled_from([0, 0.1, 0.3]))
def test_the_interval_is_never_cut_short_and_leaves_out_0_only_with_the_test(values, shift):
    values = np.clip(values / 3 + shift, -1, 1)
    p = sign_flip(values)
    low, high = interval(values, p)
    assert -1 <= low <= adjusted_t(values)[0] <= values.mean() + 1e-9
    assert values.mean() - 1e-9 <= adjusted_t(values)[1] <= high <= 1
    assert low <= 0 <= high or p <= 0.05


def test_ties_do_not_give_a_point():
    assert interval(np.zeros(20), 1.0) == pytest.approx((-0.1018, 0.1018), abs=1e-4)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_is_monotone_and_never_lowers(p_values):
    pairs = sorted(zip(p_values, holm(p_values), strict=True))
    assert all(raw <= adjusted <= 1 for raw, adjusted in pairs)
    assert [adjusted for _, adjusted in pairs] == sorted(adjusted for _, adjusted in pairs)


def test_the_headline_is_a_sequence_and_the_other_rows_follow_holm(project):
    rows = project.compare().json["comparisons"]
    assert [(row["metric"], row["stratum"]) for row in rows[:2]] == [("score", "all")] * 2
    expected = multipletests([row["p"] for row in rows[2:]], method="holm")[1]
    assert [row["p_adjusted"] for row in rows[2:]] == pytest.approx(expected)
    first, second = rows[:2]
    assert first["p_adjusted"] == first["p"]
    assert second["p_adjusted"] == max(first["p"], second["p"])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_hochberg_equals_statsmodels(p_values):
    assert hochberg(p_values) == pytest.approx(multipletests(p_values, method="simes-hochberg")[1])


def test_cases_needed_is_close_to_statsmodels():
    values = np.tile([0.5, -0.3], 10)
    expected = TTestPower().solve_power(values.mean() / values.std(ddof=1), alpha=0.025, power=0.8)
    assert cases_to_settle(values, 0.025, 0.05) == pytest.approx(expected, abs=2)


def experiment(random, cases, ease, effect, lose=0.0):
    """Cases vary in difficulty and in effect. The true mean difference is `effect`."""
    room = min(ease, 1 - ease - effect) / 2
    bare = ease + random.uniform(-room, room, cases)
    rates = {"bare": bare, "skill": bare + effect + random.uniform(-room, room, cases)}
    trials = []
    for arm, rate in rates.items():
        for (case, repeat), won in np.ndenumerate(random.random((cases, 3)) < rate[:, None]):
            # The worst kind of loss: only the skill's failures go missing.
            lost = arm == "skill" and not won and random.random() < lose
            trials.append(Trial(str(case), arm, repeat, None if lost else float(won)))
    scores = Scores([Case(str(n), "") for n in range(cases)], trials)
    return headline(scores, Question("compare", (("skill", "bare"),), 0.05, 0))[0]


SUITES = [(10, 0.9), (30, 0.5), (80, 0.7)]


@pytest.fixture(scope="module", params=SUITES, ids=str)
def simulated(request):
    """Returns 400 rows with no true effect, and 400 with an effect of 8 points."""
    cases, ease = request.param
    random = np.random.default_rng(cases)
    no_effect = [experiment(random, cases, ease, 0) for _ in range(400)]
    effect = [experiment(random, cases, ease, 0.08) for _ in range(400)]
    return no_effect, effect


@pytest.mark.xdist_group("simulated")
def test_false_verdicts_are_rare(simulated):
    rows, _ = simulated
    assert np.mean([row.verdict in ("better", "worse") for row in rows]) <= 0.055


@pytest.mark.xdist_group("simulated")
def test_the_interval_covers_the_true_effect(simulated):
    _, rows = simulated
    assert np.mean([row.ci[0] <= 0.08 <= row.ci[1] for row in rows]) >= 0.93


@pytest.mark.xdist_group("simulated")
def test_an_effect_past_the_margin_is_seldom_called_equivalent(simulated):
    _, rows = simulated
    assert np.mean([row.verdict == "equivalent" for row in rows]) <= 0.025


def test_a_large_effect_is_found():
    random = np.random.default_rng(0)
    assert (
        np.mean([experiment(random, 60, 0.5, 0.2).verdict == "better" for _ in range(100)]) > 0.85
    )


def test_lost_failures_do_not_make_a_useless_skill_better():
    random = np.random.default_rng(0)
    rows = [experiment(random, 150, 0.5, 0, lose=0.1) for _ in range(200)]
    assert np.mean([row.p <= 0.05 and row.delta > 0 for row in rows]) > 0.05
    assert np.mean([row.verdict == "better" for row in rows]) <= 0.03


def test_the_variance_is_split_between_and_within_cases(project):
    project.server.script = lambda call: "yes" if call.skilled == bool(call.number % 2) else "no"
    report = project.compare().json
    noise = report["noise"][0]
    assert noise["between_cases"] == pytest.approx(30 / 29)
    assert noise["within_cases"] == 0
    assert report["arms"]["skill"]["spread"] == {"scores": [0.5] * 3, "half_range": 0}

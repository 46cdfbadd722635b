"""The distributions that verdicts rest on are held to scipy's."""

import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from skilleval.stats.distributions import normal_cdf, normal_quantile, t_quantile
from skilleval.stats.sizes import MOST_CASES

chances = st.floats(-15, -0.001).map(lambda exponent: 10**exponent)


@pytest.mark.parametrize("alpha", [0.999, 0.2, 0.05, 0.05 / 7, 1e-6, 1e-15])
def test_t_equals_scipy_s_for_every_small_suite(alpha):
    sizes = range(1, 301)
    found = [t_quantile(size, alpha) for size in sizes]
    assert found == pytest.approx(stats.t.isf(alpha / 2, sizes), rel=1e-9)


@given(st.integers(1, MOST_CASES), chances)
@example(MOST_CASES, 0.05)
def test_t_equals_scipy_s_for_any_size_and_level(freedom, alpha):
    assert t_quantile(freedom, alpha) == pytest.approx(stats.t.isf(alpha / 2, freedom), rel=1e-9)


@pytest.mark.parametrize("alpha", [0.0, 1e-300])
def test_nothing_is_significant_at_a_level_of_zero(alpha):
    assert t_quantile(10, alpha) == math.inf


@given(st.floats(-30, 30))
def test_the_normal_distribution_equals_scipy_s_in_its_far_tail_too(value):
    assert normal_cdf(value) == pytest.approx(stats.norm.cdf(value), rel=1e-9, abs=0)


@given(chances)
def test_the_normal_quantile_equals_scipy_s(chance):
    assert normal_quantile(chance) == pytest.approx(stats.norm.ppf(chance), rel=1e-9)

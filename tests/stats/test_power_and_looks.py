"""Power, early looks and Fisher's test hold in simulation and against scipy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from skilleval.stats.fisher import fisher_fewer
from skilleval.stats.interval import adjusted_t
from skilleval.stats.looks import nominal_levels, plan_looks
from skilleval.stats.power import Variance, smallest_effect
from skilleval.stats.signflip import sign_flip


@pytest.mark.parametrize(("cases", "base"), [(12, 1.0), (30, 1.0), (30, 0.6), (120, 0.6)])
def test_the_promised_power_holds_in_simulation(cases, base):
    noise = Variance(0, 0 if base == 1 else 0.47)
    effect = smallest_effect(cases, 3, noise, 0.05)
    random = np.random.default_rng(0)
    drawn = (
        random.binomial(3, base - effect, (400, cases)) - random.binomial(3, base, (400, cases))
    ) / 3
    found = [sign_flip(row) <= 0.05 and adjusted_t(row, 0.05)[1] < 0 for row in drawn]
    assert 0.75 <= np.mean(found) <= 0.95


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

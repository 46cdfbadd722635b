"""The betting test, the permutation test and the screen have the properties that they promise."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from skilleval.stats.betting import Bet, drop_ruled_out, ties_to_win
from skilleval.stats.breaks import could_hide_breaks
from skilleval.stats.losses import effects_of
from skilleval.stats.permutation import p_lower, total_difference
from skilleval.stats.screening import random_design, rows_for

scores = st.sampled_from([0.0, 0.2, 0.5, 1.0])
differences = st.lists(st.floats(-1, 1), min_size=1, max_size=200).map(np.array)


def bet(values, drop):
    return Bet(np.array(values, float), np.ones(len(values)), drop)


def test_ties_rule_out_five_points_after_98_pairs():
    assert ties_to_win(0.05, 0.025) == 98


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_a_round_is_no_better_than_a_fair_bet_however_the_drop_is_spread(breaks):
    # Each case breaks with a chance of its own. The true drop is the mean of those chances.
    drop = min(np.mean(breaks), 0.99)
    expected = 0.0
    for broken in product([0, 1], repeat=len(breaks)):
        chance = np.prod(np.where(broken, breaks, 1 - np.array(breaks)))
        expected += chance * np.exp(bet(-np.array(broken), drop).log_wealth())
    assert expected <= 1 + 1e-9


@pytest.mark.parametrize("cases", [72, 76, 80, 110, 150, 200, 300, 1000])
def test_one_broken_case_in_twenty_is_seldom_ruled_out(cases):
    false = 0.0
    for broken in range(cases // 10):
        values = np.repeat([-1.0, 0.0], [broken, cases - broken])
        if not could_hide_breaks(values, 0.05, 0.05):
            false += binom.pmf(broken, cases, 0.05)
    assert false <= 0.025


@given(differences)
def test_the_drop_that_is_ruled_out_is_larger_than_the_drop_that_was_seen(values):
    ruled_out = drop_ruled_out(values, np.ones(len(values)), 0.025)
    assert ruled_out >= -values.mean()
    assert ruled_out == 1 or bet(values, ruled_out).is_won(0.025)


@given(st.lists(st.tuples(*[st.lists(scores, min_size=1, max_size=3)] * 2), min_size=1, max_size=2))
def test_the_permutation_test_equals_a_count_of_every_labelling(cases):
    def labellings(ours, theirs):
        both = [*ours, *theirs]
        for chosen in combinations(range(len(both)), len(ours)):
            yield [both[n] for n in chosen], [x for n, x in enumerate(both) if n not in chosen]

    totals = [total_difference(each) for each in product(*(labellings(*case) for case in cases))]
    assert p_lower(cases) == pytest.approx(
        np.mean(totals <= np.array(total_difference(cases) + 1e-9))
    )


@pytest.mark.parametrize("factors", [1, 2, 3, 4, 8, 11, 12, 30])
def test_a_design_drops_each_section_in_half_its_rows_independently_of_the_others(factors):
    signs = 2 * random_design(factors, np.random.default_rng(factors)).astype(int) - 1
    assert not signs.sum(axis=0).any()
    assert (signs.T @ signs == rows_for(factors) * np.eye(factors)).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_screen_finds_a_section_of_one_case_and_two_that_cover_for_each_other(seed):
    random = np.random.default_rng(seed)
    dropped = np.vstack([random_design(8, random) for _ in range(12)])
    cases = np.repeat(np.arange(12), 12)
    lost_alone = dropped[:, 0] & (cases == 5)
    lost_together = dropped[:, 1] & dropped[:, 2] & (cases < 3)
    effects = effects_of(dropped, 1.0 - (lost_alone | lost_together), cases)
    assert effects.depending_cases(0) == [5]
    assert effects.looks_safe(1, [], 0.05)
    assert effects.depending_cases(2, [1]) == [0, 1, 2]
    assert all(effects.looks_safe(idle, [1], 0.05) for idle in range(3, 8))

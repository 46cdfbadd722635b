"""A quick, seeded part of benchmarks/calibration.py, which runs the shipped commands on noise."""

import pytest
from calibration import cell
from simulation.comparing import clear_gain, comparison, rare_breaks, skewed
from simulation.gating import gate
from simulation.improving import improve
from simulation.trimming import trim


def test_a_harmless_edit_passes_on_ten_reliable_cases():
    found = cell(40, gate, 10, "reliable")
    assert found["pass"] >= 0.9
    assert found["trials"] < 450


def test_a_harmless_edit_seldom_fails_on_noisy_cases():
    assert cell(20, gate, 10, "judge")["fail"] <= 0.05


@pytest.mark.parametrize("shape", ["diffuse", "crashes", "broken case"])
def test_a_drop_of_the_margin_seldom_passes(shape):
    assert cell(40, gate, 10, "reliable", 0.05, shape)["pass"] <= 0.025


def test_a_drop_of_25_points_fails():
    assert cell(40, gate, 10, "judge", 0.25)["fail"] == 1


def test_a_trim_removes_idle_sections_and_one_of_two_twins():
    found = cell(20, trim, 12, "rubric", "twins")
    assert found["idle removed"] >= 0.7
    assert found["one twin removed"] >= 0.7
    assert found["harmful"] == 0


def test_small_losses_that_add_up_are_not_trimmed():
    assert cell(20, trim, 12, "rubric", "many small losses")["harmful"] == 0


@pytest.mark.parametrize("cases", [10, 50])
def test_stopping_early_seldom_gives_a_false_verdict(cases):
    assert cell(60, comparison, cases, "half", 0, True)["false"] <= 0.05


def test_stopping_early_settles_a_clear_gain_in_45_trials():
    found = cell(30, clear_gain, 10, "--stop-early")
    assert found["beats both"] >= 0.9
    assert found["trials"] <= 45


def test_small_gains_that_a_rare_loss_undoes_are_not_better_in_general():
    assert cell(100, skewed, 8, 0.9, 0.1)["false"] <= 0.05


def test_forty_cases_are_not_equivalent_where_one_in_twenty_breaks():
    assert cell(40, rare_breaks, 40, 0.05)["equivalent"] == 0


@pytest.mark.parametrize("wording", ["memorising", "stealing"])
def test_a_useless_description_is_seldom_called_a_gain(wording):
    assert cell(20, improve, 20, wording, "steady")["gain"] <= 0.05


def test_a_description_that_mends_most_mistakes_is_called_a_gain():
    assert cell(10, improve, 20, "helping", "steady")["gain"] >= 0.7

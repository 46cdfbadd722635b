"""A report tells what holds in general from what holds on the suite's own cases."""

import json
import time

import pytest
from server import chance, judged

TEN_CHECKS = [f"<{n}>" for n in range(10)]


def graded(project, cases, without, with_skill):
    """Let a judge pass so many of ten assertions in every case."""
    evals = [{"id": n, "prompt": f"case {n}", "assertions": TEN_CHECKS} for n in range(cases)]
    project.write("evals.json", json.dumps({"evals": evals}))
    project.server.script = judged(
        lambda call: " ".join(TEN_CHECKS[: with_skill if call.skilled else without])
    )
    judge = ("--judge-model", "judge", "--judge-api-base", project.server.url)
    flags = (*project.model, *judge, "--arms", "bare,skill", "--out", "run")
    return project.run("compare", "skill.yaml", "evals.json", *flags, as_json=True)


def test_eight_small_gains_hold_only_on_these_cases_and_the_page_leads_with_that(project):
    row = graded(project, 8, 9, 10).row()
    assert (row["verdict"], row["these_cases"]) == ("inconclusive", "better")
    text = project.run("report", "run").text
    assert text.index("unlikely to be luck") < text.index("Not settled")
    assert "Keep it for tasks like these" in text


def test_eight_large_gains_are_better_in_general(project):
    assert graded(project, 8, 2, 10).row()["verdict"] == "better"


def test_eight_small_losses_are_no_reason_to_add_cases_first(project):
    row = graded(project, 8, 10, 9).row()
    assert (row["verdict"], row["these_cases"]) == ("inconclusive", "worse")
    assert "Do not ship it" in project.run("report", "run").text


@pytest.mark.parametrize(("cases", "verdict"), [(40, "inconclusive"), (80, "equivalent")])
def test_ties_are_equivalent_only_where_a_rare_break_would_have_shown(project, cases, verdict):
    project.suite(cases)
    project.server.script = lambda call: "yes"
    assert project.compare("--arms", "bare,skill", "--repeats", 1).row()["verdict"] == verdict


def test_six_cases_can_beat_both_baselines(project):
    project.suite(6)
    project.server.script = lambda call: "yes" if call.skilled else "no"
    result = project.compare()
    assert [result.row(name)["verdict"] for name in ("bare", "generic")] == ["better", "better"]


def test_a_later_baseline_is_not_beaten_unless_the_first_was(project):
    project.suite(20)
    project.server.script = lambda call: "yes" if call.skilled or call.system == "Answer." else "no"
    row = project.compare().row("generic")
    assert row["delta"] == 1
    assert row["verdict"] == "inconclusive"


def test_stopping_early_settles_a_clear_gain_on_ten_cases_in_30_calls(project):
    project.suite(10)
    project.server.script = lambda call: "yes" if call.skilled else "no"
    result = project.compare("--stop-early")
    assert [result.row(name)["verdict"] for name in ("bare", "generic")] == ["better", "better"]
    assert len(project.server.calls) == 30


def test_stopping_early_completes_the_repeats_of_an_open_comparison_only(project):
    project.suite(10)
    project.server.script = lambda call: "yes" if chance(call.user, call.seed) < 0.5 else "no"
    arms = project.compare("--stop-early").json["arms"]
    assert {name: arm["trials"] for name, arm in arms.items()} == {
        "bare": 30,
        "generic": 10,
        "skill": 30,
    }


def test_a_baseline_from_another_day_is_named_and_confirm_mends_it(project, monkeypatch):
    project.suite(10)
    days_ago = time.time() - 3 * 24 * 3600
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: days_ago)
        assert not project.compare().warned("apart")
    project.skill(rule="Another rule.")
    later = project.compare()
    assert later.warned("3 days apart")
    assert later.warned("--confirm")
    assert not project.compare("--confirm").warned("apart")

"""On a small suite, `gate` runs rounds until it can say whether the score fell on that suite."""

import pytest
from repository import commit, outcome, reasons
from server import MARK, Answer, Fault, chance, judged
from sharing import shared_run


def edited(project, script=lambda call: "yes", old=lambda call: "yes", cases=10, **suite):
    """Commit a skill, and then edit the section that holds the rule."""
    project.suite(cases, **suite)
    commit()
    project.skill(rule=f"NEW: follow the {MARK}.", tone="Be brief.")

    def answer(call):
        if not call.skilled:
            return "no"
        return script(call) if "NEW" in call.system else old(call)

    project.server.script = answer


def gate(project, *flags, as_json=True):
    return project.study("gate", "--against", "main", *flags, as_json=as_json)


def right_with(rate):
    return lambda call: "yes" if chance(call.system, call.user, call.seed) < rate else "no"


@shared_run
def harmless(project):
    edited(project)
    return gate(project, "--strict", "--out", "run")


def test_a_harmless_edit_passes_on_ten_cases_and_only_for_this_suite(harmless):
    assert outcome(harmless) == (0, "pass")
    assert harmless.json["gate"]["claim"] == "on this suite"
    assert harmless.json["gate"]["drop_ruled_out"] <= 0.05
    assert harmless.row("previous")["verdict"] == "inconclusive"


def test_it_stops_as_soon_as_ties_rule_out_the_margin(harmless):
    # Ties need 98 pairs.
    assert harmless.json["on_this_suite"]["rounds"] == 10


def test_the_most_that_it_can_cost_is_shown_first(harmless):
    assert "at most 600 trials (0 cached)" in harmless.text


def test_the_saved_run_gives_the_same_pass(project, harmless):
    assert "does not lower the score on this suite" in project.run("report", "run").text


def test_the_next_pull_request_pays_only_for_its_own_version(project, harmless):
    project.skill(rule=f"NEW again: follow the {MARK}.", tone="Be brief.")
    project.server.script = lambda call: "yes" if call.skilled else "no"
    project.server.calls.clear()
    assert outcome(gate(project)) == (0, "pass")
    assert len(project.server.calls) >= 100
    assert all("NEW again" in call.system for call in project.server.calls)


def test_a_pass_names_the_cases_that_depend_on_the_edited_section(harmless):
    (section,) = harmless.json["gate"]["coverage"]["sections"]
    assert section["name"] == "rule"
    assert len(section["cases"]) == 10


def test_a_pass_says_so_when_no_case_depends_on_the_edited_section(project):
    edited(project)
    project.skill(rule=f"Follow the {MARK}.", tone="Be rude.")
    result = gate(project, "--markdown", "gate.md", as_json=False)
    assert "PASS" in result.text
    assert "No case was seen to depend on tone" in result.text
    assert "Add a case that needs the text" in result.text
    assert "No case was seen to depend on tone" in (project.folder / "gate.md").read_text()


def test_a_large_drop_fails_after_a_few_rounds(project):
    edited(project, right_with(0.5))
    result = gate(project)
    assert outcome(result) == (1, "fail")
    assert "It lowers the score on this suite" in reasons(result)
    assert result.json["on_this_suite"]["rounds"] <= 4
    assert not any("No check" in text for text in result.json["gate"]["held"])


def test_one_broken_case_fails_though_a_gain_elsewhere_hides_it(project):
    edited(
        project,
        lambda call: "no" if call.number == 0 else "yes",
        old=lambda call: "no" if call.number in (1, 2, 3) else "yes",
    )
    result = gate(project)
    assert outcome(result) == (1, "fail")
    assert "It breaks 1 case: c0. The gate ran the failing checks again" in reasons(result)


@pytest.mark.parametrize("flags", [("--limit", "tokens=1"), ("--floor", "score=0.95")])
def test_a_limit_or_a_floor_still_fails_it(project, flags):
    def but_one(call):
        return "no" if call.number == 0 else "yes"

    edited(project, but_one, old=but_one)
    assert outcome(gate(project, *flags)) == (1, "fail")


@pytest.mark.parametrize(
    "reply", [Fault(400), Answer("", finish="length")], ids=["unscored", "cut off"]
)
def test_trials_that_show_nothing_cannot_earn_a_pass(project, reply):
    def script(call):
        return reply if call.number == 0 else "yes"

    edited(project, script, old=script)
    assert gate(project).json["gate"]["status"] == "inconclusive"


def test_an_inconclusive_gate_says_what_would_settle_it_and_is_right(project):
    edited(project)
    first = gate(project, "--max-trials", 100)
    found = first.json["gate"]
    assert found["status"] == "inconclusive"
    assert len(project.server.calls) <= 100
    assert 0.05 < found["drop_ruled_out"] <= found["margin_needed"]
    wider = gate(project, "--max-trials", 100, "--margin", found["margin_needed"])
    assert outcome(wider) == (0, "pass")
    assert outcome(gate(project, "--max-trials", found["trials_needed"])) == (0, "pass")


def test_it_gives_up_when_the_rest_could_not_decide(project):
    edited(project, right_with(0.5), old=right_with(0.5), each=lambda n: {"stratum": "typical"})
    result = gate(project, "--margin", 0.01, "--max-trials", 200)
    assert outcome(result) == (0, "inconclusive")
    assert result.json["on_this_suite"]["rounds"] < 10


def test_repeats_without_a_limit_keep_the_fixed_grid(project):
    edited(project)
    result = gate(project, "--repeats", 2)
    assert len(project.server.calls) == 40
    assert result.json["on_this_suite"] is None
    assert outcome(result) == (0, "inconclusive")


def test_a_limit_under_one_round_is_refused_before_any_call(project):
    edited(project)
    result = gate(project, "--max-trials", 19, as_json=False)
    assert result.code == 2
    assert "takes 20" in result.text
    assert not project.server.calls


def test_a_hosted_model_at_temperature_0_is_still_asked_in_each_round(project):
    edited(project)
    result = gate(project, "--temperature", 0)
    assert not result.json["on_this_suite"]["is_exact"]
    assert sum("NEW" in call.system for call in project.server.calls) >= 100


def test_offline_a_gate_decides_on_the_rounds_that_a_fixed_grid_left_in_the_cache(project):
    edited(project)
    gate(project, "--repeats", 3)
    result = gate(project, "--offline")
    assert outcome(result) == (0, "inconclusive")
    assert result.warned("The cache holds only 3 rounds")


def test_offline_a_gate_repeats_its_pass(project, harmless):
    assert gate(project, "--offline", "--strict").json["gate"] == harmless.json["gate"]


def with_a_judge_that_varies(project, rate):
    """Both versions repeat one answer each, and the judge passes either with this chance."""
    project.suite(10, lambda n: {"stratum": "typical", "assertions": ["Good."]}, metrics={})
    commit()
    project.skill(rule="NEW words.", tone="Be brief.")
    grading = judged(lambda call: "Yes." if "NEW" in call.system else "Yes!")

    def script(call):
        if call.body["model"] != "judge":
            return grading(call)
        passes = chance(call.user, call.seed) < rate
        return judged(None, lambda item, document: passes)(call)

    project.server.script = script
    return ("--judge-model", "judge", "--judge-api-base", project.server.url)


def test_one_unlucky_grade_of_a_repeated_answer_does_not_count_in_every_round(project):
    judge = with_a_judge_that_varies(project, 0.7)
    result = gate(project, *judge, "--max-trials", 200, "--margin", 0.3, "--out", "run")
    assert outcome(result) == (0, "pass")
    asked = sum(call.body["model"] == "judge" for call in project.server.calls)
    assert asked >= len(project.trials("run"))


def test_a_fixed_grid_warns_that_repeats_share_their_grades(project):
    judge = with_a_judge_that_varies(project, 1)
    assert gate(project, *judge, "--repeats", 3).warned("40 of the 60 judged trials repeat")
    assert outcome(gate(project, *judge, "--offline")) == (0, "inconclusive")


def test_gains_elsewhere_do_not_end_the_rounds_while_a_critical_case_is_in_doubt(project):
    def fails_the_critical_case_but_at_first(call):
        messages = [each.body["messages"] for each in project.server.calls]
        attempt = messages.count(call.body["messages"])
        return "yes" if call.number or attempt in (1, 3) else "no"

    edited(
        project,
        fails_the_critical_case_but_at_first,
        old=lambda call: "no" if call.number else "yes",
        each=lambda n: {"stratum": "typical", "critical": n == 0},
    )
    result = gate(project)
    assert outcome(result) == (1, "fail")
    assert "c0 (critical)" in reasons(result)


def test_a_large_suite_is_told_the_repeats_that_would_settle_it(project):
    def wrong_once_in_three(parity):
        def script(call):
            messages = [each.body["messages"] for each in project.server.calls]
            is_its_turn = call.number % 2 == parity
            return "no" if is_its_turn and messages.count(call.body["messages"]) == 3 else "yes"

        return script

    edited(project, wrong_once_in_three(0), old=wrong_once_in_three(1), cases=60)
    result = gate(project, "--concurrency", 1, "--out", "run")
    assert outcome(result) == (0, "inconclusive")
    repeats = result.json["gate"]["repeats_needed"]
    assert f"--repeats {repeats} should be enough" in project.run("report", "run").text


def test_one_broken_case_in_80_does_not_rule_out_one_in_20(project):
    edited(project, lambda call: "no" if call.number == 0 else "yes", cases=80)
    once = gate(project, "--repeats", 1).json["gate"]
    assert once["status"] == "inconclusive"
    assert once["drop_ruled_out"] > 0.05
    thrice = gate(project).json["gate"]
    assert (thrice["status"], thrice["claim"]) == ("pass", "on this suite")

"""The `compare` command runs the arms under like conditions, and reports what differs."""

import json
import re
import shlex
from collections import Counter, defaultdict

import pytest
from rich.cells import cell_len
from server import MARK, rates
from sharing import shared_run

from skilleval.experiment.controls import GENERIC


@shared_run
def gain(project):
    """Compares a skill that lifts the score from about 30% to about 90%."""
    return project.compare("--out", "run")


def test_a_finished_run_reports_its_format_calls_and_arms(gain):
    report = gain.json
    assert gain.code == 0
    assert report["format"] == 1
    assert report["complete"] is True
    assert report["calls"] == {"made": 270, "cached": 0, "retries": 0, "judge": 0}
    assert list(report["arms"]) == ["bare", "generic", "skill"]


def test_an_arm_reports_its_trials_and_its_score(gain):
    skill = gain.json["arms"]["skill"]
    assert skill["trials"] == 90
    assert skill["unscored"] == 0
    assert skill["score"] == skill["metrics"]["right"] == pytest.approx(0.9, abs=0.1)


def test_a_real_gain_is_better_with_its_interval_and_p_value(gain):
    skill = gain.json["arms"]["skill"]
    bare = gain.json["arms"]["bare"]
    row = gain.row()
    assert row["cases"] == 30
    assert row["verdict"] == "better"
    assert row["delta"] == pytest.approx(skill["score"] - bare["score"])
    assert 0 < row["ci"][0] < row["delta"] < row["ci"][1]
    assert row["p"] <= row["p_adjusted"] < 0.001


def test_each_stratum_has_a_row_of_its_own(gain):
    assert gain.row(stratum="edge")["cases"] == 9


def test_the_run_folder_holds_the_printed_report(project, gain):
    report = gain.json
    assert json.loads((project.folder / "run/report.json").read_text()) == report


@pytest.mark.parametrize(
    ("script", "size", "verdict", "words"),
    [
        (rates(0.2, 0.9), 30, "worse", "No, it does harm"),
        (lambda call: "yes" if call.number % 2 else "no", 72, "equivalent", "within 5 points"),
        (lambda call: "yes" if call.number % 2 else "no", 71, "inconclusive", "72 would show"),
        (rates(0.5, 0.5), 30, "inconclusive", "Not shown"),
    ],
)
def test_verdicts(project, script, size, verdict, words):
    project.suite(size)
    project.server.script = script
    assert project.compare().row()["verdict"] == verdict
    assert words in project.compare(as_json=False).text


def test_a_gain_that_any_prompt_gives_is_named(project):
    project.suite(40)
    project.server.script = lambda call: "no" if call.system == "Answer." else "yes"
    assert "a general prompt does just as well" in project.compare(as_json=False).text


def test_harm_in_one_stratum_leads_the_where(project):
    project.suite(100)
    project.server.script = lambda c: "yes" if c.skilled != (c.number % 10 == 9) else "no"
    text = project.compare("--repeats", 1, as_json=False).text
    assert "Where? It is worse on irrelevant cases; better on typical" in text
    assert "Fix the harm on irrelevant cases" in text


@shared_run
def calls(project):
    """Returns the calls that four arms make, one at a time."""
    project.suite(6, lambda n: {"expected": "hidden-answer"})
    project.compare("--arms", "a,b,c,placebo", "--concurrency", 1, "--temperature", 0.3)
    return project.server.calls


def test_every_arm_gets_the_temperature_and_the_suite_s_system_prompt(calls):
    for call in calls:
        assert call.body["temperature"] == 0.3
        assert call.system.startswith("Answer.")


def test_no_call_gives_away_the_answer_or_the_arm_s_name(calls):
    for call in calls:
        for word in ("hidden-answer", "bare", "generic", "placebo", "skill"):
            assert word not in json.dumps(call.body)


def test_arms_share_seeds_and_differ_only_in_the_system_prompt(calls):
    by_seed = defaultdict(list)
    for call in calls:
        by_seed[call.seed].append(call)
    assert len(by_seed) == 6 * 3
    for group in by_seed.values():
        assert len({call.system for call in group}) == 4
        assert len({json.dumps({**call.body, "messages": call.user}) for call in group}) == 1


def test_arms_are_interleaved(calls):
    # Interleaved: each arm is in every run of four calls, and each leads some.
    assert all(len({c.system for c in calls[n : n + 4]}) == 4 for n in range(0, 72, 4))
    assert len({call.system for call in calls[::4]}) == 4


@pytest.mark.parametrize("text", ["Hi.", "word " * 40, "规则" * 900])
def test_the_placebo_is_as_long_as_the_skill(project, text):
    project.skill(rule=MARK + text)
    project.suite(1, system="")
    project.compare("--arms", "placebo,skill", "--repeats", 1)
    sizes = {call.skilled: len(call.system.encode()) for call in project.server.calls}
    assert sizes[False] == pytest.approx(sizes[True], rel=0.1)


def test_a_suite_brings_its_own_generic_prompt(project):
    project.suite(1, generic="Try hard.")
    project.compare("--repeats", 1)
    assert "Answer.\n\nTry hard." in {call.system for call in project.server.calls}
    assert all(GENERIC not in call.system for call in project.server.calls)


def test_a_case_s_files_reach_every_arm(project):
    project.write("notes/a.txt", "file text")
    project.suite(1, lambda n: {"files": ["notes/a.txt"]})
    project.compare("--repeats", 1)
    assert all("file text" in call.user for call in project.server.calls)


def test_a_group_counts_once(project):
    project.suite(30, lambda n: {"group": f"g{n % 3}"})
    project.server.script = rates(1, 0)
    row = project.compare().row()
    assert row["cases"] == 3
    assert row["p"] == 0.25
    assert row["verdict"] == "inconclusive"


@shared_run
def five_cases(project):
    """Compares a skill that mends four cases of five."""
    project.suite(5)
    project.server.script = lambda c: "yes" if c.number == 0 or c.skilled else "no"
    return project.compare()


def test_a_small_suite_keeps_its_two_claims_apart(five_cases):
    row = five_cases.row()
    assert row["verdict"] == "inconclusive"
    assert row["these_cases"] == "better"
    assert row["p"] == 2 / 2**4
    assert row["p_these_cases"] == 2 / 2**12


def test_a_small_suite_tells_the_status_of_each_check(five_cases):
    assert Counter(c["status"] for c in five_cases.json["checks"]) == {
        "fixed": 4,
        "always passes": 1,
    }


@pytest.mark.usefixtures("five_cases")
def test_a_small_suite_s_screen_puts_its_scores_before_its_limits(project):
    text = project.compare("--full", as_json=False).text
    order = ["scored 100%, against 20%", "these cases only", "5 cases cannot tell", "3/3 fixed"]
    assert sorted(order, key=text.index) == order


def test_a_small_suite_does_not_hide_a_loss_to_a_general_prompt(project):
    project.suite(12)
    project.server.script = lambda c: "yes" if GENERIC in c.system or c.number < 3 else "no"
    text = project.compare(as_json=False).text
    assert "It is worse than a general prompt" in text
    assert "Next: Use a general prompt instead" in text


@shared_run
def lines(project):
    """Returns the lines that a comparison prints."""
    return project.compare(as_json=False).out.splitlines()


def test_the_screen_fits_a_terminal(lines):
    assert len(lines) <= 20
    # A command stays on one line, so that it can be copied.
    assert max(cell_len(line) for line in lines if ": skilleval " not in line) <= 80


def test_the_screen_leads_with_the_answer_and_the_next_step(lines):
    order = ["Does it help? Yes", "Next:", "Where?", "rose most", "Is it worth its cost?"]
    assert sorted(order, key="\n".join(lines).index) == order


def test_the_screen_has_no_statistics(lines):
    assert not re.search("●|±|interval|p [=<]|strat(a|um)", "\n".join(lines))


def test_the_screen_s_last_line_is_the_command_that_draws_the_intervals(project, lines):
    _, command = lines[-1].split(": skilleval ")
    assert project.run(*shlex.split(command)).out.count("●") == 10


@pytest.mark.usefixtures("lines")
def test_full_prints_the_statistics_of_a_new_run(project):
    text = project.compare("--full", as_json=False).text
    assert text.index("Next:") < text.index("95% interval") < text.index("±")
    assert "--full" not in text

"""Arms, controls, the report's contract, and the screen."""

import json
from collections import Counter, defaultdict

import pytest
from rich.cells import cell_len
from server import MARK, rates

from skilleval.experiment.controls import GENERIC


def test_a_real_gain_is_reported_in_the_public_shape(project):
    result = project.compare("--out", "run")
    report = result.json
    assert result.code == 0
    assert report["format"] == 1
    assert report["complete"] is True
    assert report["calls"] == {"made": 270, "cached": 0, "retries": 0, "judge": 0}
    assert list(report["arms"]) == ["bare", "generic", "skill"]
    skill = report["arms"]["skill"]
    bare = report["arms"]["bare"]
    row = result.row()
    assert skill["trials"] == 90
    assert skill["unscored"] == 0
    assert skill["score"] == skill["metrics"]["right"] == pytest.approx(0.9, abs=0.1)
    assert row["cases"] == 30
    assert row["verdict"] == "better"
    assert row["delta"] == pytest.approx(skill["score"] - bare["score"])
    assert 0 < row["ci"][0] < row["delta"] < row["ci"][1]
    assert row["p"] <= row["p_adjusted"] < 0.001
    assert result.row(stratum="edge")["cases"] == 9
    assert json.loads((project.folder / "run/report.json").read_text()) == report


@pytest.mark.parametrize(
    ("script", "size", "verdict", "words"),
    [
        (rates(0.2, 0.9), 30, "worse", "No, it does harm"),
        (lambda call: "yes" if call.number % 2 else "no", 40, "equivalent", "within 5 points"),
        (lambda call: "yes" if call.number % 2 else "no", 39, "inconclusive", "about 40 in all"),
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


def test_arms_differ_in_one_slot_and_share_seeds(project):
    project.suite(6, lambda n: {"expected": "hidden-answer"})
    project.compare("--arms", "a,b,c,placebo", "--concurrency", 1, "--temperature", 0.3)
    calls = project.server.calls
    by_seed = defaultdict(list)
    for call in calls:
        by_seed[call.seed].append(call)
        assert call.body["temperature"] == 0.3
        assert call.system.startswith("Answer.")
        for word in ("hidden-answer", "bare", "generic", "placebo", "skill"):
            assert word not in json.dumps(call.body)
    assert len(by_seed) == 6 * 3
    for group in by_seed.values():
        assert len({call.system for call in group}) == 4
        assert len({json.dumps({**call.body, "messages": call.user}) for call in group}) == 1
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


def test_a_suite_brings_its_own_generic_prompt_and_files(project):
    project.write("notes/a.txt", "file text")
    project.suite(1, lambda n: {"files": ["notes/a.txt"]}, generic="Try hard.")
    project.compare("--repeats", 1)
    assert "Answer.\n\nTry hard." in {call.system for call in project.server.calls}
    assert all(GENERIC not in c.system and "file text" in c.user for c in project.server.calls)


def test_a_group_counts_once(project):
    project.suite(30, lambda n: {"group": f"g{n % 3}"})
    project.server.script = rates(1, 0)
    row = project.compare().row()
    assert row["cases"] == 3
    assert row["p"] == 0.25
    assert row["verdict"] == "inconclusive"


def test_a_small_suite_keeps_its_two_claims_apart(project):
    project.suite(5)
    project.server.script = lambda c: "yes" if c.number == 0 or c.skilled else "no"
    result = project.compare()
    row = result.row()
    assert row["verdict"] == "inconclusive"
    assert row["these_cases"] == "better"
    assert row["p"] == 2 / 2**4
    assert row["p_these_cases"] == 2 / 2**12
    assert Counter(c["status"] for c in result.json["checks"]) == {"fixed": 4, "always passes": 1}
    text = project.compare(as_json=False).text
    order = ["scored 100%, against 20%", "these cases only", "3/3 fixed", "5 cases cannot tell"]
    assert sorted(order, key=text.index) == order


def test_a_small_suite_does_not_hide_a_loss_to_a_general_prompt(project):
    project.suite(12)
    project.server.script = lambda c: "yes" if GENERIC in c.system or c.number < 3 else "no"
    text = project.compare(as_json=False).text
    assert "It is worse than a general prompt" in text
    assert "Next: Use a general prompt instead" in text


def test_the_screen_fits_and_answers_in_order(project):
    lines = project.compare(as_json=False).out.splitlines()
    assert len(lines) <= 32
    assert max(map(cell_len, lines)) <= 80
    order = [
        "Does it help? Yes",
        "Where?",
        "Cases that moved most",
        "Is it worth its cost?",
        "Next:",
    ]
    assert sorted(order, key="\n".join(lines).index) == order
    assert sum("●" in line for line in lines) == 6

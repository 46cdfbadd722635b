import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from players import KNOCK, by_model, chests, extractor, player, sent_to
from scipy.stats import chi2
from server import Fault, chance

from skilleval.core.inputs import STRATA, Case
from skilleval.experiment.sampling import split

WRITER = ("--extractor-model", "writer")


def extract(project, *flags, source="suite.yaml", as_json=True):
    given = [*project.model, *WRITER, "--repeats", 1, "--arms", "bare,skill", *["--json"] * as_json]
    return project.run("extract", source, *given, *flags)


def sometimes(call):
    """It knocks by luck in half of its trials."""
    return player(call, knocks=KNOCK in call.system or chance(call.user, call.seed) < 0.5)


@pytest.fixture
def world(project):
    chests(project, 24, glass=lambda n: False)
    project.server.script = by_model(writer=extractor)
    return project


@pytest.mark.parametrize("to", ["learnt", "learnt.yaml"])
def test_a_rule_seen_only_in_trajectories_wins_on_held_out_cases(world, to):
    result = extract(world, "--to", to, "--out", "run")
    made = result.json["extract"]
    row = result.row()
    assert row["delta"] == 1
    assert row["verdict"] == "better"
    assert row["cases"] == 12
    assert KNOCK in Path(to if "." in to else f"{to}/SKILL.md").read_text()
    (checked,) = world.run("check", to, "--json").json["files"]
    assert checked["errors"] == []
    assert [w for w in checked["warnings"] if "spec" in w] == []
    shown = {
        f"c{n}" for call in sent_to(world, "writer") for n in re.findall(r"toy(\d+)", call.user)
    }
    assert shown == set(made["pool_cases"])
    assert shown.isdisjoint(made["test_cases"])
    (pattern,) = json.loads(Path("learnt.patterns.json").read_text())["patterns"]
    assert sorted(pattern["trials"]) == sorted(f"{case}#1" for case in shown)
    # Twelve sets: a merge of ten and one of two. That of their results is the same as the last.
    merges = [c.document["patterns"] for c in sent_to(world, "writer") if "kind" in c.document]
    assert set(map(len, merges)) == {2, 10}
    assert result.json["calls"]["made"] == len(world.server.calls)
    assert "never saw" in world.run("report", "run").text
    again = extract(world, "--to", to, "--out", "run")
    assert again.json["calls"]["made"] == 0
    assert again.row() == row


def test_a_run_folder_is_learnt_from_with_no_new_trials(world):
    world.compare("--repeats", 1, "--arms", "bare,skill", "--out", "first")
    before = len(sent_to(world, "scripted"))
    result = extract(world, source="first")
    assert result.row()["verdict"] == "better"
    assert all(KNOCK in call.system for call in sent_to(world, "scripted")[before:])
    assert "run to learn from" in extract(world, "--out", "first", source="first").err
    assert "Name the model" in world.run("extract", "first", *WRITER).err


def test_no_skill_is_overwritten_unasked(world):
    extract(world, "--to", "learnt")
    edited = Path("learnt/SKILL.md").read_text() + "Mine.\n"
    world.write("learnt/SKILL.md", edited)
    for place in ("learnt", "skill.yaml"):
        result = extract(world, "--to", place, "--seed", 1)
        assert result.code == 2
        assert "--force" in result.err
    assert Path("learnt/SKILL.md").read_text() == edited
    assert extract(world, "--to", "learnt", "--force").code == 0
    assert Path("learnt/SKILL.md").read_text() != edited


def test_the_rubric_guides_the_first_and_last_steps_unless_turned_off(world):
    world.write("mine.md", "Rhymes.")
    for flags, words in (
        ((), "tempting"),
        (("--rubric", "mine.md"), "Rhymes"),
        (("--no-rubric",), ""),
    ):
        world.server.calls.clear()
        extract(world, *flags)
        guided = [c for c in sent_to(world, "writer") if re.search("tempting|Rhymes", c.system)]
        assert len(guided) == (13 if words else 0)
        assert all(words in call.system for call in guided)


def test_a_second_try_is_not_handed_the_answer(project):
    project.suite(3, lambda n: {"expected": "ANSWER"})
    project.server.script = by_model(lambda call: "no", writer=extractor)
    result = extract(project, "--case", "c1")
    assert result.json["cases"] == 1
    assert result.json["repeats"] == 10
    assert result.row()["delta"] == 0
    assert "ANSWER" not in str([call.body for call in project.server.calls])
    first, *later = [call.seed for call in sent_to(project, "scripted")]
    assert first not in later
    chests(project, 1, glass=lambda n: False)
    project.server.script = by_model(writer=extractor)
    row = extract(project).row()
    assert row["these_cases"] == "better"
    assert row["verdict"] == "inconclusive"


def test_a_long_trajectory_is_cut_visibly_and_further_if_it_overflows(project):
    def writer(call):
        return Fault(400, "maximum context length") if len(call.user) > 20_000 else extractor(call)

    project.suite(2)
    project.server.script = by_model(lambda call: "start " + "x" * 90_000 + " end", writer=writer)
    result = extract(project)
    action = [call for call in sent_to(project, "writer") if "steps" in call.document][-1]
    assert re.fullmatch(
        r"start x+\n\[[\d,]+ characters cut]\nx+ end", action.document["steps"][0]["action"]
    )
    assert result.warned("1 of 1 trajectories were cut")


@pytest.mark.parametrize(
    ("key", "reply", "said"),
    [
        ("steps", "I would rather chat.", "on most trajectories"),
        ("steps", '{"patterns": []}', "no pattern"),
        ("limit_in_characters", '{"skill": {"description": "x", "body": " "}}', "malformed"),
        (
            "limit_in_characters",
            json.dumps({"skill": {"description": "x", "body": "y" * 3000}}),
            "3,001",
        ),
    ],
)
def test_an_extractor_that_breaks_the_protocol_writes_nothing(world, key, reply, said):
    world.server.script = by_model(writer=lambda c: reply if key in c.document else extractor(c))
    result = extract(world, "--to", "learnt")
    assert result.code == 3
    assert result.json["comparisons"] == []
    assert not (Path("learnt").exists())
    assert re.search(f"cannot follow the protocol.*{said}", result.json["stopped"])


@pytest.mark.parametrize("reply", ["Hm.", '{"merged": []}'])
def test_a_failed_merge_drops_nothing_and_an_oversize_skill_goes_back(world, reply):
    def writer(call):
        if "limit_in_characters" in call.document and "shorten_this" not in call.document:
            return json.dumps({"skill": {"description": "x", "body": "y" * 4000}})
        return reply if "kind" in call.document else extractor(call)

    world.server.script = by_model(writer=writer)
    (made,) = extract(world).json["extract"]["skills"]
    assert made["patterns"] == 12
    assert made["characters"] <= 3000


def test_the_pool_s_mix_is_set_and_studied(world):
    assert "0 successes and 12 failures" in extract(world, "--success-ratio", 0.5).err
    world.server.script = by_model(sometimes, writer=extractor)
    (made,) = extract(world, "--success-ratio", 0.25, "--pool-size", 4, "--seed", 1).json[
        "extract"
    ]["skills"]
    assert made["successes"] == 1
    assert made["failures"] == 3
    result = extract(world, "--study", "mix", "--pool-size", 4, "--seed", 1)
    mixes = [(each["successes"], each["failures"]) for each in result.json["extract"]["skills"]]
    assert mixes == [(n, 4 - n) for n in range(5)]
    scores = [result.json["arms"][f"mix-{n}"]["score"] == 1 for n in (0, 75, 100)]
    assert scores == [True, True, False]


def test_guided_and_unguided_extraction_are_compared(world):
    def writer(call):
        idle = "steps" in call.document and "tempting" not in call.system
        return '{"patterns": ["Try hard."]}' if idle else extractor(call)

    world.server.script = by_model(writer=writer)
    result = extract(world, "--study", "guidance")
    assert result.row("unguided", arm="guided")["verdict"] == "better"
    assert result.row(arm="unguided")["delta"] == 0


def test_four_formats_get_a_friedman_test(world):
    world.skill(rule=KNOCK)
    flags = ("--study", "format", "--skill", "skill.yaml")
    test = extract(world, *flags).json["extract"]["friedman"]
    # One arm is last in every one of n blocks and three tie, which gives 3n.
    assert test["statistic"] == pytest.approx(72)
    assert test["p"] == pytest.approx(chi2.sf(72, 3))
    world.skill(rule="Nothing of use.")
    assert "Does the format matter? Not shown" in extract(world, *flags, as_json=False).text


@given(
    st.lists(
        st.tuples(st.sampled_from(STRATA), st.integers(0, 40), st.integers(0, 99)), max_size=60
    )
)
def test_a_split_keeps_groups_and_copies_on_one_side(rows):
    cases = [
        Case(str(n), f"q{text}", stratum=stratum, group=str(group) if group < 8 else None)
        for n, (stratum, group, text) in enumerate(rows)
    ]
    left, right = split(cases, [0.5, 0.5], 0)
    assert sorted(case.id for case in left + right) == sorted(case.id for case in cases)
    for key in ("unit", "input"):
        assert {getattr(c, key) for c in left}.isdisjoint(getattr(c, key) for c in right)


def test_a_split_keeps_the_strata():
    cases = [Case(str(n), str(n), stratum=STRATA[n % 10 // 3]) for n in range(100)]
    for part, share in zip(split(cases, [0.4, 0.3, 0.3], 1), (4, 3, 3), strict=True):
        sizes = [sum(case.stratum == name for case in part) for name in STRATA]
        assert sizes == [3 * share] * 3 + [share]


def test_the_rubric_is_a_hint_with_real_quotes(project):
    def judge(call):
        quote = "Be brief." if len(call.body["messages"]) > 2 else "Invented."
        names = call.document["dimensions"]
        return json.dumps(
            {"ratings": [{"dimension": n, "level": 2, "quote": quote} for n in names]}
        )

    project.server.script = judge
    flags = ("skill.yaml", "--rubric", "--judge-model", "judge", "--api-base", project.server.url)
    text = project.run("check", *flags).text
    assert "a hint that only a run can confirm" in text
    assert text.count('2/4: "Be brief."') == 3
    assert "Invented" not in text
    assert len(project.run("check", *flags, "--json").json["files"][0]["rubric_hint"]) == 3
    assert "--judge-model" in project.run("check", "skill.yaml", "--rubric").err


def test_a_merge_that_overflows_is_halved(world):
    def writer(call):
        many = "kind" in call.document and len(call.document["patterns"]) > 4
        return Fault(400, "maximum context length") if many else extractor(call)

    world.server.script = by_model(writer=writer)
    assert extract(world).row()["verdict"] == "better"


def test_what_would_be_overwritten_is_refused_before_any_call(world):
    world.write("mine.patterns.json", "{}")
    extract(world, "--to", "learnt")
    world.server.calls.clear()
    for flags in (("mine.yaml",), ("learnt", "--seed", 1), ("new", "--out", "new/run")):
        assert extract(world, "--to", *flags).code == 2
        assert world.server.calls == []

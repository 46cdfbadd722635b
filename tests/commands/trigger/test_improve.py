"""`trigger --improve` proposes descriptions, and claims a gain only on queries that it held out."""

import json
from pathlib import Path

import pytest
from at_terminal import at_terminal
from following import follow, the_one
from improving import (
    BETTER,
    ORIGINAL,
    SKILL,
    SOURCE,
    arguments,
    by_keyword,
    improve,
    keywords_of,
    proposer_calls,
    proposing,
    queries_about,
    repository,
    write_queries,
)
from libraries import listed, loads
from server import Answer, Fault
from sharing import shared_run


def inputs_of(ids):
    evals = json.loads(Path("skills/sheets/evals/evals.json").read_text())["evals"]
    return {each["prompt"] for each in evals if str(each["id"]) in ids}


@shared_run
def gain(project):
    repository(project)
    proposing(project, "For gardens and workbooks.", f"{BETTER} It is long.", BETTER, "Idle words.")
    return improve(project).json


def test_the_shortest_of_the_best_proposals_wins(gain):
    assert gain["improve"]["proposed"] == BETTER


def test_a_wording_that_mends_held_out_queries_is_a_gain(gain):
    assert gain["improve"]["outcome"] == "gain"
    assert gain["comparisons"][0]["verdict"] == "better"


def test_the_proposer_sees_the_misses_and_no_held_out_query(project, gain):
    (call,) = proposer_calls(project)
    assert set(call.document["missed"]) <= inputs_of(gain["improve"]["training_cases"])
    assert call.document["missed"]
    held_out = inputs_of(gain["improve"]["held_out_cases"])
    assert len(held_out) == 12
    assert not [query for query in held_out if json.dumps(query) in call.user]


def test_only_the_winner_meets_the_held_out_queries(project, gain):
    held_out = inputs_of(gain["improve"]["held_out_cases"])
    wordings = {listed(call)["sheets"] for call in project.server.calls if call.user in held_out}
    assert wordings == {ORIGINAL, BETTER}


@pytest.mark.usefixtures("gain")
def test_the_neighbour_is_offered_in_every_trial(project):
    offered = {tuple(listed(call)) for call in project.server.calls if call.tools}
    assert offered == {("decks", "sheets")}


@pytest.mark.usefixtures("gain")
def test_the_report_shows_the_verdict_the_diff_and_the_neighbours(project):
    text = project.run("report", "latest").text
    assert "Is there a better description? Yes, in general." in text
    assert f"- {ORIGINAL} + {BETTER}" in text
    assert "It was offered beside decks. Some queries came from the evals of decks." in text


@pytest.mark.usefixtures("gain")
@pytest.mark.parametrize("form", ["html", "markdown", "junit"])
def test_the_run_is_exported(project, form):
    result = project.run("report", "latest", "--format", form)
    assert result.code == 0
    assert ("better: +" if form == "junit" else BETTER) in result.out


def test_show_opens_a_held_out_query(project, gain):
    case = gain["improve"]["held_out_cases"][0]
    (query,) = inputs_of([case])
    assert query in project.run("show", "latest", case).text


@pytest.mark.usefixtures("gain")
def test_nothing_is_written_unasked():
    assert Path(SKILL).read_text() == SOURCE


@pytest.mark.usefixtures("gain")
def test_a_rerun_writes_the_gain_for_free(project):
    result = improve(project, "--write")
    assert result.json["calls"]["made"] == 0
    assert "Estimate" not in result.err
    assert Path(SKILL).read_text() == SOURCE.replace(ORIGINAL, BETTER)


def test_another_seed_holds_out_the_same_queries_and_warns_of_a_second_wording(project, gain):
    proposing(project, "For workbooks.")
    again = improve(project, "--seed", 5)
    assert again.json["improve"]["held_out_cases"] == gain["improve"]["held_out_cases"]
    assert again.warned("2 wordings have now been tested on these held-out queries")


@pytest.mark.usefixtures("gain")
def test_one_more_query_does_not_hide_that_a_second_wording_is_tested(project):
    queries = queries_about("workbooks", 16) + queries_about("gardens", 6, should_trigger=False)
    write_queries(project, "sheets", queries)
    proposing(project, "For workbooks.")
    assert improve(project, "--seed", 5).warned("2 wordings have now been tested")


def test_a_file_that_was_edited_meanwhile_is_not_overwritten(project):
    def edit_and_propose(document):
        (project.folder / SKILL).write_text(f"{SOURCE}More.\n")
        return BETTER

    repository(project)
    proposing(project, edit_and_propose)
    assert "Nothing was written." in improve(project, "--write", as_json=False).text
    assert Path(SKILL).read_text() == f"{SOURCE}More.\n"


@shared_run
def memorised(project):
    repository(project)
    proposing(project, lambda document: f"For {keywords_of(document['missed'])}.")
    return improve(project, "--write", as_json=False)


def test_a_wording_that_memorises_is_no_gain(memorised):
    assert "Is there a better description? Not shown." in memorised.text
    assert "The best proposal, which is unproven" in memorised.text


def test_without_a_gain_nothing_is_written_though_asked(memorised):
    assert "Nothing was written." in memorised.text
    assert Path(SKILL).read_text() == SOURCE


def test_repeats_of_a_few_queries_are_no_gain(project):
    repository(project, missed=5, unwanted=3)
    proposing(project, BETTER)
    result = improve(project, "--repeats", 3, "--write", as_json=False)
    assert "Not shown in general." in result.text
    assert "repeats of the same queries are no evidence about others" in result.text
    assert Path(SKILL).read_text() == SOURCE


@pytest.mark.parametrize(
    ("topic", "fault"),
    [("slides", "it takes more of its neighbours' queries"), ("gardens", "leave it alone")],
)
def test_a_wording_that_takes_others_held_out_queries_is_no_gain(project, topic, fault):
    def greedy(document):
        unseen = [each["query"] for each in queries_about(topic, 3)]
        unseen = [query for query in unseen if query not in document["rightly_left"]]
        return f"{BETTER} {keywords_of(unseen[:1])}"

    repository(project, missed=18, unwanted=3)
    proposing(project, greedy)
    result = improve(project, "--write")
    (row,) = result.json["comparisons"]
    assert row["p"] < 0.05
    assert (row["verdict"], row["these_cases"]) == ("inconclusive", "inconclusive")
    assert fault in project.run("report", "latest").text.partition("Nothing was written")[0]


def test_a_wording_that_takes_all_is_not_even_chosen(project):
    repository(project)
    proposing(project, "For workbooks, gardens and slides.")
    found = improve(project).json["improve"]
    assert (found["outcome"], found["proposed"]) == ("no better proposal", None)


def test_without_mistakes_the_proposer_is_not_asked(project):
    repository(project)
    project.write(SKILL, SOURCE.replace(ORIGINAL, BETTER))
    proposing(project, "Unused.")
    assert "None was proposed." in improve(project, as_json=False).text
    assert proposer_calls(project) == []


@pytest.mark.parametrize(
    "rules",
    [
        {
            "1,029 characters": "workbooks " * 103,
            "angle brackets": "For <b>workbooks</b>.",
            "three dashes": "For workbooks.\n---\nname: other",
            "cannot be seen": "For workbooks.\x1b[2J",
        },
        {
            "it is the original": ORIGINAL,
            "quotes the query": lambda document: f"As in: {document['missed'][0].upper()}!",
        },
    ],
    ids=["unfit", "copied"],
)
def test_a_proposal_that_breaks_a_rule_is_not_tried(project, rules):
    repository(project, missed=4, unwanted=3)
    proposing(project, *rules.values())
    text = improve(project, as_json=False).text
    assert [rule for rule in rules if rule not in text] == []
    assert {listed(call)["sheets"] for call in project.server.calls if call.tools} == {ORIGINAL}


@pytest.mark.parametrize("reply", ["No JSON.", '{"descriptions": [7, " "]}', Fault(401)])
def test_a_proposer_that_fails_gives_no_verdict(project, reply):
    repository(project, missed=4, unwanted=3)
    project.server.script = lambda call: loads(by_keyword)(call) if call.tools else reply
    assert improve(project, "--write").code == 3
    assert "No verdict." in project.run("report", "latest").text


def test_a_test_that_is_cut_short_writes_nothing(project, gain):
    proposing(project, BETTER)
    held_out = inputs_of(gain["improve"]["held_out_cases"])
    script = project.server.script
    project.server.script = lambda call: Fault(400) if call.user in held_out else script(call)
    assert improve(project, "--write", "--seed", 1).code == 3
    assert Path(SKILL).read_text() == SOURCE


def cutting_off(project, is_cut_off):
    script = project.server.script
    cut_off = Answer("Let me think", finish="length")
    project.server.script = lambda call: cut_off if is_cut_off(call) else script(call)


def test_a_near_miss_on_which_the_winner_was_cut_off_could_hide_a_loss(project):
    def is_cut_off(call):
        if not call.tools or "gardens" not in call.user or listed(call)["sheets"] != BETTER:
            return False
        (proposing_call,) = proposer_calls(project)
        unseen = sorted(near_misses - set(proposing_call.document["rightly_left"]))
        return call.user == unseen[0]

    near_misses = {each["query"] for each in queries_about("gardens", 4)}
    repository(project, missed=28, unwanted=4)
    proposing(project, BETTER)
    cutting_off(project, is_cut_off)
    text = improve(project, "--write", as_json=False).text
    assert "it got no score on 1 of the queries that should leave it alone" in text
    assert Path(SKILL).read_text() == SOURCE


def test_training_queries_that_were_cut_off_are_not_called_free_of_mistakes(project, gain):
    training = inputs_of(gain["improve"]["training_cases"])
    proposing(project, BETTER)
    cutting_off(project, lambda call: call.user in training and "workbooks" in call.user)
    result = improve(project, "--seed", 1, as_json=False)
    assert result.code == 3
    assert "made no mistake" not in result.text


def test_a_gain_is_shown_in_trials_that_end_at_their_first_choice(project):
    repository(project)
    proposing(project, BETTER)
    assert improve(project, "--max-steps", 1).json["improve"]["outcome"] == "gain"


def test_the_proposer_has_its_own_model_and_effort(project):
    repository(project, missed=4, unwanted=3)
    proposing(project, ORIGINAL)
    improve(project, "--proposer-model", "writer", "--proposer-reasoning-effort", "high")
    sent = {(c.body["model"], c.body.get("reasoning_effort")) for c in project.server.calls}
    assert sent == {("scripted", None), ("writer", "high")}


@pytest.mark.parametrize(("missed", "unwanted"), [(20, 0), (20, 1), (0, 20)])
def test_queries_of_one_kind_are_refused_before_any_call(project, missed, unwanted):
    repository(project, missed, unwanted)
    result = improve(project)
    assert result.code == 2
    assert "--draft skills/sheets --extend" in result.text
    assert project.server.calls == []


def test_a_user_with_too_few_queries_is_told_and_asked_before_any_call(project):
    repository(project, missed=7, unwanted=3)
    result = at_terminal(*arguments(project), typed="n\n")
    assert "Only 6 of the suite's queries are held out" in result.text
    assert "--draft skills/sheets --extend" in result.text
    assert project.server.calls == []


def test_a_dear_run_is_asked_about_before_any_call(project):
    repository(project, missed=30, unwanted=10)
    prices = ("--input-price", 1000, "--output-price", 1000)
    result = at_terminal(*arguments(project, *prices), typed="n\n")
    assert "Estimate: up to about" in result.text
    assert "Nothing was run" in result.text
    assert project.server.calls == []


@pytest.mark.parametrize(
    "flags", [("--write",), ("--proposer-model", "m"), ("--improve", "--description", "New.")]
)
def test_flags_that_would_have_no_effect_are_refused(project, flags):
    result = project.study("trigger", *flags)
    assert result.code == 2
    assert "--improve" in result.err


def test_a_folder_of_skills_is_refused(project):
    repository(project)
    assert "--improve rewords one skill" in improve(project, skill="skills").text


def test_a_file_that_cannot_be_written_is_refused_before_any_call(project):
    repository(project)
    project.write(SKILL, SOURCE.encode("utf-16"))
    assert "Save it as UTF-8" in improve(project, "--write").text
    assert project.server.calls == []


@pytest.fixture
def neighbours_of(project):
    repository(project, missed=4, unwanted=3)
    proposing(project, ORIGINAL)
    return lambda *flags: improve(project, *flags).json["improve"]["neighbours"]


def write_skill(project, folder, name, keys=""):
    project.write(f"{folder}/SKILL.md", f"---\nname: {name}\ndescription: Other.\n{keys}---\nGo.\n")


def test_neighbours_are_the_repository_s_skills_that_an_agent_would_list(project, neighbours_of):
    write_skill(project, "plugins/a/skills/far", "far")
    write_skill(project, "skills/manual", "manual", "disable-model-invocation: true\n")
    write_skill(project, ".claude/skills/sheets", "sheets")
    assert sorted(neighbours_of()) == ["decks", "far"]


def test_outside_a_repository_only_the_skill_s_siblings_are_neighbours(project, neighbours_of):
    Path(".git").rmdir()
    write_skill(project, "skills/private/deep", "deep")
    assert neighbours_of() == ["decks"]


def test_neighbours_can_be_named(project, neighbours_of):
    write_skill(project, "others/far", "far")
    assert neighbours_of("--neighbours", "others") == ["far"]


@pytest.mark.usefixtures("neighbours_of")
def test_neighbours_that_cannot_be_read_are_named(project):
    project.write("skills/empty/SKILL.md", "")
    project.write("skills/decks/evals/evals.json", "{")
    text = improve(project, as_json=False).text
    assert "cannot be read: skills/empty/SKILL.md" in text
    assert "No query of the neighbour decks is used" in text
    assert "whether it takes theirs is unknown" in text


@pytest.mark.usefixtures("neighbours_of")
def test_a_query_that_is_also_a_neighbour_s_stays_the_skill_s_own(project):
    write_queries(project, "decks", queries_about("workbooks", 3))
    found = improve(project).json["improve"]
    assert len(found["training_cases"] + found["held_out_cases"]) == 7


def test_plain_trigger_prints_the_command_that_improves_a_description_that_misses(project):
    repository(project, missed=4, unwanted=4)
    proposing(project, BETTER)
    result = project.run("trigger", "skills/sheets", *project.model, "--repeats", 1)
    assert BETTER in the_one(follow(project, result, "--improve"), "--improve").text


@pytest.mark.usefixtures("gain")
def test_the_printed_command_writes_the_gain(project):
    follow(project, improve(project, as_json=False), "--write")
    assert BETTER in Path(SKILL).read_text()


def drafting(call):
    given = call.document
    if "requests" in given:
        return json.dumps({"assertions": [["Fine."]] * len(given["requests"])})
    known = len(given["existing"])
    return json.dumps({"prompts": [f"Another {known + n}" for n in range(given["count"])]})


def test_the_printed_command_drafts_the_near_misses_that_a_refusal_asks_for(project):
    repository(project, missed=4, unwanted=0)
    project.server.script = drafting
    follow(project, improve(project))
    proposing(project, ORIGINAL)
    assert improve(project).code == 0


def test_drafts_for_a_suite_that_was_named_go_to_a_new_file(project):
    repository(project)
    project.write("mine.json", json.dumps(queries_about("workbooks", 4, should_trigger=True)))
    project.server.script = drafting
    follow(project, improve(project, "mine.json"))
    assert Path("more-queries-1.yaml").exists()

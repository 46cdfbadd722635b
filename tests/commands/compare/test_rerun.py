"""A rerun of `compare` tells what changed since the last run."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import DATA
from editing import POLITE, compare, harmful_edit, say, set_up
from server import Answer, judged
from sharing import shared_run


@shared_run
def harmed(project):
    return harmful_edit(project)


def since(result):
    return result.json["since_last_run"]


def verdicts(result):
    row = since(result)["comparisons"][0]
    return row["verdict"], row["these_cases"]


def quick(project, *flags, as_json=True):
    """Run the unjudged suite once in each arm."""
    return project.compare("--arms", "bare,skill", "--repeats", 1, *flags, as_json=as_json)


@pytest.fixture
def small(project):
    project.suite(8)
    project.server.script = lambda call: "yes" if call.skilled else "no"
    return project


def test_a_first_run_has_nothing_to_compare_with(project, harmed):
    assert since(project.run("report", "before", "--json")) is None


def test_a_fall_is_told_with_both_scores(project, harmed):
    before = project.run("report", "before", "--json").json["arms"]["skill"]["score"]
    after = harmed.json["arms"]["skill"]["score"]
    assert verdicts(harmed) == ("worse", "worse")
    assert (
        f"The score fell from {before:.0%} to {after:.0%}." in project.run("report", "after").text
    )


def test_the_advice_answers_a_clear_fall(project, harmed):
    text = project.run("report", "after").text
    assert "Next: Undo or rework your edit" in text
    assert text.count("Next:") == 1


def test_a_broken_assertion_is_quoted_whole(project, harmed):
    line = f'Case c0, "{POLITE}": passed 3 of 3, then 0 of 3 (likely real)'
    assert line in project.run("report", "after").text


def test_a_check_that_flips_like_a_coin_is_never_clear(harmed):
    coins = [flip for flip in since(harmed)["checks"] if flip["check"] == "Says heads"]
    unsteady = [flip for flip in coins if {flip["before"][0], flip["after"][0]} != {0, 3}]
    assert {flip["firmness"] for flip in unsteady} == {"may be luck"}
    assert "clear" not in {flip["firmness"] for flip in coins}


def test_a_fixed_assertion_is_listed(project, harmed):
    say(project, "sorry")
    fixed = [flip for flip in since(compare(project))["checks"] if flip["check"] == "Says sorry"]
    assert [flip["status"] for flip in fixed] == ["fixed"] * 8


def test_many_repeats_make_one_broken_check_clear(small):
    small.suite(3)
    quick(small, "--repeats", 8)
    small.skill(rule="Another SECRET-RULE.")
    small.server.script = lambda call: "no" if call.number == 0 else "yes"
    (flip,) = since(quick(small, "--repeats", 8))["checks"]
    assert (flip["case"], flip["status"], flip["firmness"]) == ("c0", "broken", "clear")


def test_one_flip_is_not_called_a_change(small):
    quick(small)
    small.skill(rule="Another SECRET-RULE.")
    small.server.script = lambda call: "no" if call.number == 0 else "yes"
    text = quick(small, as_json=False).text
    assert "No change is shown: a difference of 12 points may be luck." in text
    assert "Perhaps broken: 1 check flipped, which may be luck." in text
    assert "Next: Before you keep your edit" in text


def test_other_seeds_are_not_put_down_to_an_edit(small):
    quick(small)
    small.server.script = lambda call: "no"
    text = quick(small, "--seed", 1, as_json=False).text
    assert "The skill is the same." in text
    assert "your edit" not in text


def test_an_identical_rerun_keeps_the_change_and_the_history(project, harmed):
    again = compare(project)
    assert again.json["calls"]["made"] == 0
    assert since(again) == since(harmed)
    assert again.json["history"] == harmed.json["history"]


def test_a_second_look_at_an_edit_is_compared_with_the_version_before_it(project, harmed):
    again = compare(project, "--repeats", 4)
    assert since(again)["run"] == "before"
    assert "of this same version" in since(again)["passed_over"]


def test_undoing_an_edit_is_a_change_though_it_is_cached(project, harmed):
    say(project, "please and thanks")
    undone = compare(project, "--offline")
    assert verdicts(undone) == ("better", "better")
    assert len(undone.json["history"]) == 3


@pytest.mark.parametrize("out", [(), ("--out", "same")], ids=["deleted", "replaced"])
def test_the_earlier_folder_is_not_needed(small, out):
    first = quick(small, *out)
    if not out:
        shutil.rmtree(first.json["run"])
    small.skill(rule="Guess.")
    second = quick(small, *out)
    assert verdicts(second) == ("worse", "worse")
    assert since(second)["run"] is None


def test_pruning_the_cache_keeps_the_history(project, harmed):
    project.run("cache", "prune", "--older-than", 0)
    assert since(compare(project))["run"] == "before"


def test_an_incomplete_run_is_not_remembered(project, harmed):
    say(project, "sorry")
    assert compare(project, "--offline").code == 3
    assert since(compare(project))["run"] == "after"


def test_another_judge_gives_no_verdict(project, harmed):
    grade = judged(lambda call: "unused")

    def second_judge(call):
        call.body["model"] = "judge"
        return grade(call)

    project.server.script = second_judge
    result = compare(project, "--judge-model", "other")
    assert since(result)["comparisons"] == []
    text = project.run("report", "latest").text
    assert "not comparable. --judge-model changed from judge to other." in text


def test_another_version_of_the_model_gives_no_verdict(small):
    quick(small)
    small.skill(rule="Guess.")
    small.server.script = lambda call: Answer("no", model="scripted-2")
    (reason,) = since(quick(small, "--confirm"))["reasons"]
    assert reason == "The model's version changed from scripted-1 to scripted-2."


def test_added_cases_are_left_out_of_the_change(project, harmed):
    set_up(project, 9)
    result = compare(project, as_json=False)
    assert "on the 8 cases that the runs share" in result.text
    assert "their whole scores are not comparable" in result.text


def test_another_model_has_a_history_of_its_own(small):
    quick(small)
    assert since(quick(small, "--model", "other")) is None


def test_a_skill_of_the_same_name_in_another_project_has_its_own_history(small, monkeypatch):
    quick(small)
    other = small.folder.parent / "other"
    shutil.copytree(small.folder, other, ignore=shutil.ignore_patterns("reports"))
    monkeypatch.chdir(other)
    Path("skill.yaml").write_text("name: helper\nsections: {rule: Guess.}")
    assert since(quick(small)) is None


def test_a_history_starts_from_the_run_folders(small):
    first = quick(small)
    shutil.rmtree(Path(os.environ["SKILLEVAL_HOME"], "history"))
    small.skill(rule="Guess.")
    assert since(quick(small))["run"] == first.json["run"]


def test_a_damaged_history_does_not_stop_a_run(small):
    quick(small, "--out", "first")
    for file in Path(os.environ["SKILLEVAL_HOME"], "history").rglob("*.json*"):
        file.write_bytes(file.read_bytes()[:-40])
    small.skill(rule="Guess.")
    result = quick(small)
    assert (result.code, since(result)) == (0, None)


def test_a_history_that_cannot_be_written_is_a_warning(small):
    small.write("../home/history", "A file stands in its place.")
    result = quick(small)
    assert result.code == 0
    assert "no_history" in result.json["warning_kinds"]


def test_the_html_report_plots_the_history(project, harmed):
    scores = ", ".join(f"{point['score']:.0%}" for point in harmed.json["history"])
    page = project.run("report", "after", "--format", "html").out
    assert f'aria-label="Scores, oldest first: {scores}"' in page


def test_a_stored_history_of_format_1_is_compared_with(project):
    """The sample was written in a folder named /project. Never regenerate it."""
    shutil.copytree(DATA / "format1", project.folder, dirs_exist_ok=True)
    project.run("cache", "import", "run")
    shutil.rmtree("run")
    model = ("--model", "scripted", "--api-base", "http://127.0.0.1:18931/v1", "--offline")
    command = ("compare", "skill.yaml", "suite.yaml", *model, "--repeats", 1, "--json")
    project.run(*command)
    (own,) = Path(os.environ["SKILLEVAL_HOME"], "history/skills").glob("*/*")
    own.write_text(Path("history/run.jsonl").read_text().replace("/project", str(project.folder)))
    own.rename(own.with_name("01700000000.000000.jsonl"))
    assert since(project.run(*command))["comparisons"][0]["baseline_score"] == pytest.approx(1 / 3)

"""The `evolve` command edits a skill, and keeps only the edits that prove themselves."""

import re
from pathlib import Path

import pytest
from evolving import TIN, evolve
from players import KNOCK, WRAP, Editor, by_model, chests, one_turn, played, player, sent_to
from server import chance
from sharing import shared_run


def fates(result):
    return [(each["edit"]["text"], each["fate"]) for each in result.json["evolve"]["edits"]]


ORIGINAL = (
    "# Mine.\nname: helper\nsections:\n  rule: |\n    Go up.\n\n  # Why.\n  tone: Be brief.\n"
)


@shared_run
def promotion(project):
    """Evolves a skill that lacks one rule, with an editor that finds the rule."""
    chests(project, 30, **TIN)
    project.write("skill.yaml", ORIGINAL)
    project.server.script = by_model(editor=Editor())
    return evolve(project)


def test_a_good_edit_is_promoted(promotion):
    made = promotion.json["evolve"]
    assert made["promoted"] == 1
    assert fates(promotion) == [(KNOCK, "promoted")]
    assert made["epochs"] == 2


def test_the_evolved_skill_is_tested_against_the_original_and_no_skill(promotion):
    assert [promotion.row(name)["verdict"] for name in ("previous", "bare")] == ["better"] * 2


@pytest.mark.usefixtures("promotion")
def test_the_original_skill_is_left_alone():
    assert Path("skill.yaml").read_text() == ORIGINAL


def test_the_evolved_skill_keeps_the_original_s_layout(promotion):
    made = promotion.json["evolve"]
    assert Path(made["skill"]).read_text() == ORIGINAL.replace("up.\n", f"up.\n    {KNOCK}\n")


def test_the_diff_shows_the_edit(promotion):
    made = promotion.json["evolve"]
    assert f"\n+    {KNOCK}\n" in Path(made["diff_file"]).read_text()


def test_the_plan_is_told_before_the_run(promotion):
    assert promotion.err.index("Plan: 4 epochs") < promotion.err.index("Running")


def test_the_cases_are_split_in_three_parts(promotion):
    made = promotion.json["evolve"]

    parts = [set(made[f"{part}_cases"]) for part in ("training", "validation", "test")]
    assert list(map(len, parts)) == [12, 9, 9]
    assert len(set.union(*parts)) == 30


def test_the_editor_sees_only_the_training_cases(project, promotion):
    training = set(promotion.json["evolve"]["training_cases"])
    seen = {f"c{n}" for c in sent_to(project, "editor") for n in re.findall(r"toy(\d+)", c.user)}
    assert seen == training


def test_a_replay_restores_the_steps_before_the_failure(project, promotion):
    made = promotion.json["evolve"]

    # The model is first called at the step in question, with two actions restored.
    seeds = {trial["seed"] for trial in project.trials("run/stages/1-E1-replay1")}
    depths = [len(played(call)) for call in sent_to(project, "scripted") if call.seed in seeds]
    assert sorted(depths) == [2] * 6 + [3] * 3 + [4] * 3
    assert made["steps"] == {"played": 12, "saved": 12, "replays": 6, "whole": 0, "diverged": 0}


@pytest.mark.usefixtures("promotion")
def test_the_page_links_an_edit_to_its_replays(project):
    page = project.run("report", "run", "--format", "html").out
    assert re.search(rf'href="#E1">[^<]*{KNOCK}.*id="E1".*lid jams.*with the edit', page, re.S)


@pytest.mark.usefixtures("promotion")
def test_the_report_tells_the_gain_and_the_steps_saved(project):
    text = project.run("report", "run").text
    assert "Did it get better? Yes" in text
    assert "saved 12 of 24 steps (50%)" in text


@shared_run
def two_tries(project):
    """The editor writes a rule that the model ignores, and one that is half right."""

    def agent(call):
        if "Wrap it." in call.system and played(call)[2:] == [] and played(call)[1:]:
            return "wrap"
        return player(call)

    chests(project, 30, **TIN)
    editor = Editor(knock=("Be polite.", "Wrap it."), revisions={"Wrap it.": KNOCK})
    project.server.script = by_model(agent, editor=editor)
    return evolve(project, "--epochs", 1)


def test_an_ignored_rule_is_rejected(two_tries):
    made = two_tries.json["evolve"]
    assert fates(two_tries) == [("Be polite.", "rejected"), (KNOCK, "promoted")]
    assert "acted just as it did without" in made["edits"][0]["reason"]


def test_a_half_right_rule_is_repaired(two_tries):
    made = two_tries.json["evolve"]
    checks = [(check["edit"]["text"], check["verdict"]) for check in made["edits"][1]["checks"]]
    assert checks == [("Wrap it.", "reflect"), (KNOCK, "accept")]
    assert made["reflections"] == 1
    assert made["repaired"] == 1


@pytest.fixture
def batch(project):
    """A rash rule mends the glass cases, and ruins the many others."""

    def agent(call):
        if "Be rash." in call.system and "glass" not in call.user:
            return player(call, knocks=False)
        return player(call, knocks=True, wraps=WRAP in call.system or "Be rash." in call.system)

    chests(project, 80, glass=lambda n: n % 8 < 3)
    project.server.script = by_model(agent, editor=Editor(wrap=(WRAP, "Be rash.")))
    return project


def test_a_good_edit_survives_a_rejected_batch_and_is_promoted_later(batch):
    result = evolve(batch, "--epochs", 2)
    made = result.json["evolve"]
    assert fates(result) == [(WRAP, "promoted"), ("Be rash.", "rejected")]
    assert [each["outcome"] for each in made["validations"]] == ["rejected", "promoted"]
    assert made["provisional"] == 1
    assert made["promoted_later"] == {"E1": 2}
    assert "rash" not in Path(made["skill"]).read_text()


@pytest.mark.slow
def test_without_replay_the_good_edit_goes_with_its_batch(batch):
    result = evolve(batch, "--epochs", 1, "--no-replay")
    assert fates(result) == [(WRAP, "rejected"), ("Be rash.", "rejected")]
    assert result.json["evolve"]["steps"]["replays"] == 0
    assert result.row("previous")["delta"] == 0
    assert "No change: of 2 edits, none proved itself" in batch.run("report", "run").text


def test_an_edit_that_mends_its_steps_and_harms_other_cases_is_rejected(project):
    def agent(call):
        return "yes" if ("Flip." in call.system) == (call.number % 10 == 0) else "no"

    project.suite(40)
    edits = [{"text": "Flip."}, {"text": "Idle.", "section": "tone"}]
    project.server.script = by_model(agent, editor=one_turn(lambda call: edits))
    assert fates(evolve(project, "--epochs", 1, "--seed", 1))[0] == ("Flip.", "rejected")


@shared_run
def unconfirmed(project):
    """Evolves a SKILL.md folder by an edit that helps too few validation cases to tell."""
    chests(project, 30)
    project.write(
        "helper/SKILL.md", f"---\nname: helper\n---\n## Rule\n\n{KNOCK}\n\n## End\n\nBye.\n"
    )
    project.write("helper/notes.md", "Notes.")
    project.server.script = by_model(editor=Editor())
    return evolve(project, "--epochs", 2, skill="helper")


def test_too_few_cases_is_not_a_rejection(unconfirmed):
    made = unconfirmed.json["evolve"]
    assert fates(unconfirmed) == [(WRAP, "too few cases to tell")]
    assert made["promoted"] == 0
    assert "9 validation cases are too few to tell" in made["no_change"]


def test_an_unconfirmed_edit_stays_out_of_the_evolved_skill(unconfirmed):
    made = unconfirmed.json["evolve"]
    assert Path(made["skill"], "SKILL.md").read_text() == Path("helper/SKILL.md").read_text()


def test_an_unconfirmed_edit_is_written_apart_with_the_skill_s_files(unconfirmed):
    made = unconfirmed.json["evolve"]
    working = Path(made["unconfirmed"], "SKILL.md").read_text()
    assert re.search(f"# Unconfirmed.*{KNOCK}\n{WRAP}\n\n## End", working, re.S)
    assert Path(made["unconfirmed"], "notes.md").read_text() == "Notes."


def test_an_unconfirmed_skill_is_tested_too(unconfirmed):
    assert unconfirmed.row("previous", arm="unconfirmed")["delta"] > 0


@pytest.mark.usefixtures("unconfirmed")
def test_no_carry_over_validates_each_epoch_s_edits_alone(project):
    apart = evolve(project, "--epochs", 2, "--no-carry-over", skill="helper").json["evolve"]
    assert [each["edits"] for each in apart["validations"]] == [["E1"], ["E2"]]


def test_a_provisional_edit_is_corrected_and_one_with_no_gain_is_dropped(project):
    def edits(call):
        rule = call.document["skill"]["rule"]
        if "First try." in rule:
            return [{"op": "replace", "old": "First", "text": "Second"}]
        return [] if "Second" in rule else [{"text": "First try."}]

    project.suite(30)
    project.server.script = by_model(lambda call: call.system, editor=one_turn(edits))
    result = evolve(project)
    assert fates(result) == [("First try.", "corrected"), ("Second try.", "dropped")]
    assert result.json["evolve"]["unconfirmed"] is None


def test_a_small_suite_is_refused_before_any_call(project):
    project.suite(40, lambda n: {"group": f"g{n // 2}"})
    assert "at least 30 cases, and this has 20" in evolve(project).err
    assert project.server.calls == []


def test_the_plan_shows_the_power_with_no_call(project):
    project.suite(90)
    plan = evolve(project, "--plan", "--epochs", 1, "--repeats", 3).json
    assert 0.15 < plan["power"] < 0.3
    assert "27 validation" in plan["text"]
    assert project.server.calls == []


@pytest.mark.slow
def test_useless_edits_are_seldom_promoted(project):
    """This tries a few seeds. benchmarks/useless_edits.py tries many."""

    def noisy(call):
        return "yes" if chance(call.system, call.user, call.seed) < 0.5 else "no"

    editor = one_turn(lambda call: [{"text": f"Idle words {chance(call.user)}."}])
    project.server.script = by_model(noisy, editor=editor)
    runs = [evolve(project, "--seed", n, "--no-replay").json["evolve"] for n in range(8)]
    assert sum(len(run["validations"]) for run in runs) >= 30
    assert sum(run["promoted"] > 0 for run in runs) <= 1


def test_a_gain_that_wipes_out_a_small_stratum_is_not_promoted(project):
    def agent(call):
        return "yes" if ("Flip." in call.system) != (call.number % 10 == 8) else "no"

    project.suite(60)
    project.server.script = by_model(agent, editor=one_turn(lambda call: [{"text": "Flip."}]))
    made = evolve(project, "--epochs", 1).json["evolve"]
    assert made["promoted"] == 0
    assert made["validations"][0]["harms"] == ["adversarial"]


def test_the_lead_says_when_no_skill_does_better(project):
    def agent(call):
        return "yes" if not call.skilled or ("More." in call.system and call.number % 2) else "no"

    project.suite(90, lambda n: {"stratum": "typical"})
    project.server.script = by_model(agent, editor=one_turn(lambda call: [{"text": "More."}]))
    evolve(project, "--epochs", 1)
    lead = "Did it get better? It beats the original, but it is worse than no skill at all (100%)"
    assert lead in project.run("report", "run").text

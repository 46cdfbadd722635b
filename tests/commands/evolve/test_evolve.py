import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import finish, tool
from hypothesis import assume, given
from hypothesis import strategies as st
from players import KNOCK, WRAP, Editor, by_model, chests, one_turn, played, player, sent_to
from server import MARK, Fault, calls, chance

from skilleval.core.errors import InputError
from skilleval.inputs.findings import Findings
from skilleval.inputs.revise import editable, revised
from skilleval.inputs.skill import parse_skill

FLAGS = ("--editor-model", "editor", "--repeats", 1)
TIN = {"glass": lambda n: False}


def evolve(project, *flags, skill="skill.yaml"):
    given = (*project.model, *FLAGS, "--out", "run", "--json")
    return project.run("evolve", skill, "suite.yaml", *given, *flags)


def fates(result):
    return [(each["edit"]["text"], each["fate"]) for each in result.json["evolve"]["edits"]]


def test_a_good_edit_is_promoted_by_local_replay_and_tested_unseen(project):
    chests(project, 30, **TIN)
    original = (
        "# Mine.\nname: helper\nsections:\n  rule: |\n    Go up.\n\n  # Why.\n  tone: Be brief.\n"
    )
    project.write("skill.yaml", original)
    project.server.script = by_model(editor=Editor())
    result = evolve(project)
    made = result.json["evolve"]
    assert made["promoted"] == 1
    assert fates(result) == [(KNOCK, "promoted")]
    assert made["epochs"] == 2
    assert [result.row(name)["verdict"] for name in ("previous", "bare")] == ["better"] * 2
    assert Path("skill.yaml").read_text() == original
    assert Path(made["skill"]).read_text() == original.replace("up.\n", f"up.\n    {KNOCK}\n")
    assert f"\n+    {KNOCK}\n" in Path(made["diff_file"]).read_text()
    assert result.err.index("Plan: 4 epochs") < result.err.index("Running")

    parts = [set(made[f"{part}_cases"]) for part in ("training", "validation", "test")]
    assert list(map(len, parts)) == [12, 9, 9]
    assert len(set.union(*parts)) == 30
    seen = {f"c{n}" for c in sent_to(project, "editor") for n in re.findall(r"toy(\d+)", c.user)}
    assert seen == parts[0]

    # The model is first called at the step in question, with two actions restored.
    seeds = {trial["seed"] for trial in project.trials("run/stages/1-E1-replay1")}
    depths = [len(played(call)) for call in sent_to(project, "scripted") if call.seed in seeds]
    assert sorted(depths) == [2] * 6 + [3] * 3 + [4] * 3
    assert made["steps"] == {"played": 12, "saved": 12, "replays": 6, "whole": 0, "diverged": 0}
    page = project.run("report", "run", "--format", "html").out
    assert re.search(rf'href="#E1">[^<]*{KNOCK}.*id="E1".*lid jams.*with the edit', page, re.S)
    text = project.run("report", "run").text
    assert "Did it get better? Yes" in text
    assert "saved 12 of 24 steps (50%)" in text


def test_an_ignored_rule_is_rejected_and_a_half_right_one_is_repaired(project):
    def agent(call):
        if "Wrap it." in call.system and played(call)[2:] == [] and played(call)[1:]:
            return "wrap"
        return player(call)

    chests(project, 30, **TIN)
    editor = Editor(knock=("Be polite.", "Wrap it."), revisions={"Wrap it.": KNOCK})
    project.server.script = by_model(agent, editor=editor)
    result = evolve(project, "--epochs", 1)
    made = result.json["evolve"]
    assert fates(result) == [("Be polite.", "rejected"), (KNOCK, "promoted")]
    assert "acted just as it did without" in made["edits"][0]["reason"]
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


def test_too_few_cases_is_not_a_rejection(project):
    chests(project, 30)
    project.write(
        "helper/SKILL.md", f"---\nname: helper\n---\n## Rule\n\n{KNOCK}\n\n## End\n\nBye.\n"
    )
    project.write("helper/notes.md", "Notes.")
    project.server.script = by_model(editor=Editor())
    result = evolve(project, "--epochs", 2, skill="helper")
    made = result.json["evolve"]
    assert fates(result) == [(WRAP, "too few cases to tell")]
    assert made["promoted"] == 0
    assert "9 validation cases are too few to tell" in made["no_change"]
    assert Path(made["skill"], "SKILL.md").read_text() == Path("helper/SKILL.md").read_text()
    working = Path(made["unconfirmed"], "SKILL.md").read_text()
    assert re.search(f"# Unconfirmed.*{KNOCK}\n{WRAP}\n\n## End", working, re.S)
    assert Path(made["unconfirmed"], "notes.md").read_text() == "Notes."
    assert result.row("previous", arm="unconfirmed")["delta"] > 0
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


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"op": "replace", "old": "Not there.", "text": "x"}, "does not apply"),
        ({"text": "x", "cards": ["C99"]}, "cites no card"),
        ({"text": "x" * 2001}, "size budget"),
        ({"text": " ".join(f"Answer-{n}." for n in range(30))}, "pastes in the answer of case"),
        ({"op": "replace", "section": "executor", "old": "1", "text": "2"}, "never edited"),
        ({"op": "replace", "section": "", "old": "return 1", "text": "return 2"}, "does not apply"),
    ],
)
@pytest.mark.usefixtures("sandboxed")
def test_a_bad_edit_is_rejected_with_its_reason(project, edit, reason):
    executor = {"type": "python", "function": "def run():\n    return 1"}
    project.write(
        "skill.yaml", {"name": "helper", "sections": {"rule": "Go."}, "executor": executor}
    )
    project.suite(30, lambda n: {"expected": f"answer-{n}"})
    project.server.script = by_model(lambda call: "no", editor=one_turn(lambda call: [edit]))
    (made,) = evolve(project, "--epochs", 1).json["evolve"]["edits"]
    assert made["fate"] == "rejected"
    assert reason in made["reason"]
    assert made["checks"] == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I would rather not.", "malformed 3 times"),
        (
            '{"cards": [{"pattern": "a", "proposal": "b", "first_step": 1, "last_step": 9}]}',
            "do not exist",
        ),
    ],
)
def test_an_editor_with_nothing_usable_ends_in_no_change(project, reply, cause):
    project.server.script = by_model(lambda call: "no", editor=lambda call: reply)
    result = evolve(project)
    made = result.json["evolve"]
    assert result.code == 0
    assert made["promoted"] == 0
    assert made["epochs"] == 1
    assert cause in made["no_change"]


def test_a_small_suite_is_refused_and_the_plan_shows_the_power(project):
    project.suite(40, lambda n: {"group": f"g{n // 2}"})
    assert "at least 30 cases, and this has 20" in evolve(project).err
    project.suite(90)
    plan = evolve(project, "--plan", "--epochs", 1, "--repeats", 3).json
    assert 0.15 < plan["power"] < 0.3
    assert "27 validation" in plan["text"]
    assert project.server.calls == []


@pytest.mark.usefixtures("sandboxed")
def test_a_workspace_is_restored_without_the_model(project):
    def agent(call):
        steps = ["echo $RANDOM | tee n", f"cp n {'out' if MARK in call.system else 'elsewhere'}"]
        done = len(call.results)
        return calls("shell", command=steps[done]) if done < 2 else "Done."

    def editor(call):
        return one_turn(lambda call: [{"text": MARK}])(call).replace('_step": 1', '_step": 2')

    project.skill(rule="Work.")
    project.suite(30, metrics={"f": {"type": "file", "path": "out"}}, workspace=True)
    project.server.script = by_model(agent, editor=editor)
    made = evolve(project, "--epochs", 1).json["evolve"]
    assert made["promoted"] == 1
    assert made["steps"]["saved"] == 6
    assert made["steps"]["whole"] == 0


def test_a_prefix_that_comes_out_otherwise_is_replayed_whole(project):
    project.write(
        "noisy.py",
        "import random\nfrom skilleval.environments.chests import Chests\n"
        "class Noisy(Chests):\n    def _look(self):\n        return f'{random.random()}'\n",
    )
    chests(project, 30, **TIN)
    project.write("suite.yaml", Path("suite.yaml").read_text().replace("chests", "noisy.py:Noisy"))
    project.server.script = by_model(editor=Editor())
    result = evolve(project, "--epochs", 1)
    made = result.json["evolve"]
    assert made["promoted"] == 1
    assert made["steps"]["saved"] == 0
    assert made["steps"]["diverged"] == 6
    assert result.warned("Some replays played the whole trial")
    assert evolve(project, "--epochs", 1).json["calls"]["made"] == 0


def test_it_resumes_after_a_budget_and_a_kill_to_the_same_result(project):
    chests(project, 30)
    project.server.script = by_model(editor=Editor())
    whole = evolve(project, "--cache-dir", "first").json
    needed = len(project.server.calls)
    prices = ("--input-price", 1000, "--output-price", 0)
    project.server.calls.clear()
    stopped = evolve(project, *prices, "--max-cost", 5)
    assert stopped.code == 3
    assert stopped.json["spent"] <= 5.5
    assert stopped.json["comparisons"] == []
    process = project.spawn(
        "evolve", "skill.yaml", "suite.yaml", *project.model, *FLAGS, "--out", "run"
    )
    while (
        not any("replays" in call.user for call in project.server.calls[:])
        and process.poll() is None
    ):
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    assert finish(process).code == -9
    resumed = evolve(project).json
    assert [resumed[key] for key in ("evolve", "comparisons")] == [
        whole["evolve"],
        whole["comparisons"],
    ]
    assert len(project.server.calls) <= needed + 8


def test_useless_edits_are_seldom_promoted(project):
    """A few seeds; benchmarks/useless_edits.py runs many."""

    def noisy(call):
        return "yes" if chance(call.system, call.user, call.seed) < 0.5 else "no"

    editor = one_turn(lambda call: [{"text": f"Idle words {chance(call.user)}."}])
    project.server.script = by_model(noisy, editor=editor)
    runs = [evolve(project, "--seed", n, "--no-replay").json["evolve"] for n in range(8)]
    assert sum(len(run["validations"]) for run in runs) >= 30
    assert sum(run["promoted"] > 0 for run in runs) <= 1


SOURCES = [
    ("s.yaml", "name: s\nsections:\n  a: One.  # c\n  b: |\n    Two.\nversion: 1.10"),
    ("s.yaml", "{name: s, sections: {a: One., b: 010}}"),
    ("s.yaml", "name: s\ninstructions: |\n  ## a\n  One.\n\n  ## b\n  Two.\npriority: 2\n"),
    ("s.md", "---\nname: s\n---\n\n## a\nOne.\n\n## b\nTwo."),
]


@given(st.sampled_from(SOURCES), st.sampled_from("abc"), st.text("ab :#-'\"\n\té中{", max_size=20))
def test_a_revised_skill_reads_back_as_it_was_tested(source, name, text):
    skill = parse_skill(source[1], Findings(Path(source[0])))
    try:
        new = revised(skill, name, f"{editable(skill).get(name, '')}\nNew{text}")
    except InputError:
        assume(False)
    again = parse_skill(new.source, Findings(Path(source[0])))
    assert again.sections == new.sections
    assert again.priority == skill.priority
    whole = "\n".join(editable(new).values())
    assert all(old in whole for old in editable(skill).values())
    assert f"New{text}".split() == whole[whole.index("New") :].split()[: len(f"New{text}".split())]


def test_an_author_learns_which_change_hurt(project):
    def agent(call):
        right = MARK in call.system and "Guess." not in call.system
        return "yes" if right and (call.number % 2 or "Check." in call.system) else "no"

    project.suite(60)
    project.server.script = agent
    project.skill(
        "old.yaml", rule=f"Follow the {MARK}.", tone="Be brief.", care="Go on.", gone="Hi."
    )
    project.skill(main=f"Follow the {MARK}.", tone="Guess.", care="Check.", new="Anything.")
    result = project.study("ablate", "--against", "old.yaml", "--repeats", 1)
    verdicts = {each["name"]: each["verdict"] for each in result.json["changes"]}
    assert verdicts == {
        "main": "harmless",
        "tone": "hurts",
        "care": "helps",
        "new": "harmless",
        "no gone": "harmless",
    }
    project.suite(4)
    text = project.study("ablate", "--against", "old.yaml", "--repeats", 8, as_json=False).text
    assert "Hurts: tone (these cases only)." in text
    assert "Undo tone" in text
    assert "has changed" in project.study("ablate", "--against", "skill.yaml").err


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
    lead = "Did it get better? Than the original, but it is worse than no skill at all (100%)"
    assert lead in project.run("report", "run").text


def test_long_answers_are_told_apart_and_a_refused_trial_is_left_out(project):
    def agent(call):
        refused = "More." in call.system and not any(
            "More." in c.system for c in project.server.calls[:-1]
        )
        return (
            Fault(400)
            if refused
            else "x" * 9000 + ("yes" if "More." in call.system else "no") + "x" * 9000
        )

    project.suite(30, metrics={"right": {"type": "contains"}})
    project.server.script = by_model(agent, editor=one_turn(lambda call: [{"text": "More."}]))
    result = evolve(project, "--epochs", 1, "--concurrency", 1)
    (edit,) = result.json["evolve"]["edits"]
    assert edit["fate"] == "promoted"
    assert result.warned("unscored, and left out")
    assert ["yes" in each["edited"] for each in edit["checks"][0]["replays"]] == [True, True]


def test_words_that_stand_in_a_provisional_edit_too_are_edited_where_meant(project):
    def edits(call):
        if "Quote" not in call.document["skill"]["rule"]:
            return [{"text": "Quote in French."}]
        return [{"op": "replace", "section": "tone", "old": "French", "text": "English"}]

    project.skill(rule="Go.", tone="Answer in French.")
    project.server.script = by_model(lambda call: call.system, editor=one_turn(edits))
    written = Path(evolve(project, "--epochs", 2).json["evolve"]["unconfirmed"]).read_text()
    assert "Quote in French." in written
    assert "Answer in English." in written


def test_the_diff_applies_to_a_windows_file_and_an_earlier_result_is_kept(project):
    chests(project, 30, **TIN)
    project.write("skill.yaml", "\ufeffname: helper\r\nsections:\r\n  rule: |\r\n    Go.")
    project.server.script = by_model(editor=Editor())
    made = evolve(project, "--epochs", 1).json["evolve"]
    subprocess.run([tool("git"), "apply", made["diff_file"]], check=True, capture_output=True)
    assert Path("skill.yaml").read_bytes() == Path(made["skill"]).read_bytes()
    assert Path("skill.yaml").read_bytes().endswith(f"{KNOCK}\r\n".encode())
    project.write("run/evolved/notes.txt", "Mine.")
    evolve(project, "--epochs", 1)
    assert [path.read_text() for path in Path("run").rglob("notes.txt")] == ["Mine."]

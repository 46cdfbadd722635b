"""The editor's edits are checked, and then applied where they were meant."""

import subprocess
from pathlib import Path

import pytest
from conftest import tool
from evolving import TIN, evolve
from players import KNOCK, Editor, by_model, chests, one_turn
from server import Fault
from sharing import shared_run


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


@shared_run
def long_answers(project):
    """The answers differ only in their middle, and the first replay is refused."""

    def agent(call):
        edited = "More." in call.system
        edited_before = any("More." in earlier.system for earlier in project.server.calls[:-1])
        if edited and not edited_before:
            return Fault(400)
        padding = "x" * 9000
        return padding + ("yes" if edited else "no") + padding

    project.suite(30, metrics={"right": {"type": "contains"}})
    project.server.script = by_model(agent, editor=one_turn(lambda call: [{"text": "More."}]))
    return evolve(project, "--epochs", 1, "--concurrency", 1)


def test_a_refused_replay_is_left_out(long_answers):
    (edit,) = long_answers.json["evolve"]["edits"]
    assert edit["fate"] == "promoted"
    assert long_answers.warned("unscored, and left out")


def test_the_editor_sees_where_long_answers_differ(long_answers):
    (edit,) = long_answers.json["evolve"]["edits"]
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


@shared_run
def windows_edit(project):
    """Evolves a skill that has a byte order mark and Windows line ends."""
    chests(project, 30, **TIN)
    project.write("skill.yaml", "\ufeffname: helper\r\nsections:\r\n  rule: |\r\n    Go.")
    project.server.script = by_model(editor=Editor())
    return evolve(project, "--epochs", 1).json["evolve"]


def test_the_diff_applies_to_a_windows_file(windows_edit):
    subprocess.run(
        [tool("git"), "apply", windows_edit["diff_file"]], check=True, capture_output=True
    )
    assert Path("skill.yaml").read_bytes() == Path(windows_edit["skill"]).read_bytes()
    assert Path("skill.yaml").read_bytes().endswith(f"{KNOCK}\r\n".encode())


def test_an_earlier_result_is_kept(project, windows_edit):
    subprocess.run(
        [tool("git"), "apply", windows_edit["diff_file"]], check=True, capture_output=True
    )
    project.write("run/evolved/notes.txt", "Mine.")
    evolve(project, "--epochs", 1)
    assert [path.read_text() for path in Path("run").rglob("notes.txt")] == ["Mine."]

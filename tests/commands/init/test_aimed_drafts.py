"""Drafted cases can be aimed at the parts of a skill that no case tests."""

import json
from pathlib import Path

import pytest
from drafting import drafter
from notes_skill import SKILL, folder, run
from server import MARK, judged

CASES = [{"id": n, "prompt": f"q {n}", "assertions": ["alpha"]} for n in range(1, 9)]
NEAR_MISS = {"id": 9, "prompt": "a poem", "assertions": ["alpha"], "should_trigger": False}


@pytest.fixture(autouse=True)
def skill(project):
    folder(project, {"evals": [*CASES, NEAR_MISS]})
    project.server.script = drafter


def init(project, *flags):
    return project.run("init", "notes", *project.model, *flags)


def drafts():
    entries = json.loads(Path("notes/evals/evals.json").read_text())["evals"]
    return [entry for entry in entries if entry.get("drafted")]


def tags():
    return [tag for case in drafts() for tag in case.get("tags", [None])]


def ablate(project):
    """Only the section Rules matters to the scripted model, and it reads no file."""
    project.server.script = judged(lambda call: "alpha" if MARK in call.system else "beta")
    assert run(project, "ablate", "--repeats", 2).code == 0
    project.server.script = drafter


def test_a_named_section_gets_three_tagged_cases(project):
    init(project, "--sections", "tone")
    assert tags() == ["for:tone"] * 3


def test_the_writer_of_prompts_sees_only_that_section(project):
    init(project, "--sections", "tone")
    first = project.server.calls[0]
    assert "Plain." in first.user
    assert MARK not in first.user


def test_a_prompt_that_echoes_the_section_is_dropped(project):
    rule = "Always close a note with the name of whoever must act next"
    project.write("notes/SKILL.md", f"{SKILL}## Closing\n{rule}.\n")

    def echoing(call):
        if "requests" in call.document:
            return drafter(call)
        return json.dumps({"prompts": [f"Tidy this. {rule.upper()}!", "Tidy my minutes."]})

    project.server.script = echoing
    init(project, "--sections", "closing")
    assert [case["prompt"] for case in drafts()] == ["Tidy my minutes."]


def test_aimed_drafts_bring_a_near_miss_to_a_suite_that_has_none(project):
    folder(project, {"evals": CASES})
    init(project, "--sections", "tone")
    assert [case["should_trigger"] for case in drafts()] == [True, True, True, False]


def test_sections_that_get_no_case_are_named(project):
    result = init(project, "--sections", "rules,tone", "--cases", 1)
    assert tags() == ["for:rules"]
    assert "leaves none for tone" in result.err


def test_a_misspelt_section_is_refused_before_any_call(project):
    assert "'tone'" in init(project, "--sections", "tome").err
    assert not project.server.calls


def test_uncovered_aims_at_what_the_last_ablation_found_untested(project):
    ablate(project)
    assert init(project, "--uncovered").code == 0
    assert set(tags()) == {"for:tone", "for:file:references/guide.md"}


def test_uncovered_passes_over_the_run_of_another_skill(project):
    ablate(project)
    project.write("other/SKILL.md", SKILL)
    result = project.run("init", "other", "--uncovered", *project.model)
    assert result.code == 2
    assert "skilleval ablate" in result.err


def test_uncovered_names_a_section_that_is_gone(project):
    ablate(project)
    project.write("notes/SKILL.md", SKILL.replace("## Tone", "## Voice"))
    assert "no longer has tone" in init(project, "--uncovered").err


def test_two_aims_are_refused(project):
    assert init(project, "--uncovered", "--near-misses").code == 2

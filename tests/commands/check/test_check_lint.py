"""The `check` command lints every skill in a tree."""

import pytest
from notes_skill import folder, run
from sharing import shared_run


@shared_run
def files(project):
    """Checks a good skill and a bad one, and returns the warnings of each file as one text."""
    folder(project, [{"query": "q", "should_trigger": True}])
    project.write(
        "deep/Other/SKILL.md",
        "---\nname: Bad_Name\n---\n[x](gone.md) `scripts/a.py`\n" + "x\n" * 600,
    )
    return {
        file["path"]: " ".join(file["warnings"])
        for file in project.run("check", ".", "--json").json["files"]
    }


@pytest.mark.parametrize(
    "words",
    [
        "when to use",
        "when not",
        "output format",
        "limits",
        "It is long",
        "gone.md and scripts/a.py",
        "lower-case",
        "no `description`",
    ],
)
def test_a_flaw_is_named_only_in_the_skill_that_has_it(files, words):
    assert words in files["deep/Other/SKILL.md"]
    assert words not in files["notes/SKILL.md"]


def test_front_matter_that_is_not_valid_yaml_is_named_with_its_line(files):
    assert "SKILL.md:3: `description` is not valid YAML" in files["notes/SKILL.md"]


@pytest.mark.usefixtures("files")
def test_compare_points_evals_of_triggering_alone_to_the_trigger_command(project):
    assert "skilleval trigger" in run(project).err

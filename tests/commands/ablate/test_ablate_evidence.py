"""No section is removable on trials that could not have shown a drop."""

from pathlib import Path

import pytest
from repository import with_unreadable_files
from server import Answer

CUT_OFF = Answer("Let me think", "length")
ONCE = ("--repeats", 1)


@pytest.mark.parametrize("answer", [Answer("yes", "length"), CUT_OFF, "always wrong"])
def test_nothing_is_trimmed_on_trials_that_could_show_no_drop(project, answer):
    project.suite(80)
    project.server.script = lambda call: answer
    result = project.study("ablate", *ONCE, "--trim", "short.yaml")
    assert "removable" not in [section["verdict"] for section in result.json["sections"]]
    assert not Path("short.yaml").exists()


def test_no_section_is_removable_from_a_skill_whose_files_were_never_reached(project):
    with_unreadable_files(project, "## Guide\nRead the guide.\n## Tone\nBe brief.")
    result = project.run("ablate", "parcels", *project.model, *ONCE, "--json")
    assert [section["verdict"] for section in result.json["sections"]] == ["untested", "untested"]

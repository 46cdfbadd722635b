"""A skill is compared as part of a pack, beside other skills, or beside a decoy."""

from pathlib import Path

import pytest
from libraries import library, listed, loads


@pytest.fixture
def pack(project):
    """The model is right only with two of the four skills in the folder `many`."""
    library(project)
    project.suite(8)
    project.server.script = lambda call: (
        "yes" if "RULE-tea" in call.system and "RULE-ski" in call.system else "no"
    )


@pytest.mark.usefixtures("pack")
def test_a_pack_is_one_arm_in_compare(project):
    flags = (*project.model, "--repeats", 1, "--json")
    assert project.run("compare", "many", "suite.yaml", *flags).row()["delta"] == 1
    assert not [call for call in project.server.calls if "RULE-vat" in call.system]


@pytest.mark.usefixtures("pack")
def test_a_pack_is_one_arm_in_a_gate(project):
    flags = (*project.model, "--repeats", 1, "--json")
    for path in Path("many").iterdir():
        project.write(f"old/{path.name}", path.read_text())
    project.write("many/ski.yaml", Path("many/ski.yaml").read_text().replace("RULE", "gone"))
    assert project.run("gate", "many", "suite.yaml", "--pack", "--against", "old", *flags).code == 1


@pytest.fixture
def conflicting(project):
    """The model is right with the skill or with the tea skill, and wrong with both."""
    library(project)
    project.suite(8)
    project.server.script = lambda call: (
        "yes" if call.skilled != ("RULE-tea" in call.system) else "no"
    )


@pytest.mark.usefixtures("conflicting")
def test_two_skills_that_conflict_are_worse_together(project):
    result = project.compare("--with", "many/tea.yaml", "--repeats", 1, as_json=False)
    assert "together is worse than skill; together is worse than other" in result.text


@pytest.mark.usefixtures("conflicting")
def test_a_skill_is_tested_among_ever_more_others(project):
    arms = project.compare("--with", "many", "--repeats", 1).json["arms"]
    assert list(arms) == ["skill", "among:2", "among:4", "among:5"]
    assert arms["among:5"]["score"] == 0


def test_the_inline_and_decoy_arms(project):
    project.suite(1)
    project.server.script = loads(lambda call: next(iter(listed(call))))
    arms = project.compare("--arms", "inline,decoy,skill", "--repeats", 1).json["arms"]
    assert {name: (arm["score"], bool(arm["tools"])) for name, arm in arms.items()} == {
        "decoy": (0, True),
        "inline": (1, False),
        "skill": (1, True),
    }

"""The command `ablate --against` tests each change since an older version."""

import pytest
from server import MARK


@pytest.fixture
def edited(project):
    """The skill differs from old.yaml by five changes, of which one hurts and one helps."""

    def agent(call):
        right = MARK in call.system and "Guess." not in call.system
        return "yes" if right and (call.number % 2 or "Check." in call.system) else "no"

    project.suite(72)
    project.server.script = agent
    project.skill(
        "old.yaml", rule=f"Follow the {MARK}.", tone="Be brief.", care="Go on.", gone="Hi."
    )
    project.skill(main=f"Follow the {MARK}.", tone="Guess.", care="Check.", new="Anything.")


@pytest.mark.usefixtures("edited")
def test_an_author_learns_which_change_hurt(project):
    result = project.study("ablate", "--against", "old.yaml", "--repeats", 1)
    verdicts = {each["name"]: each["verdict"] for each in result.json["changes"]}
    assert verdicts == {
        "main": "harmless",
        "tone": "hurts",
        "care": "helps",
        "new": "harmless",
        "no gone": "harmless",
    }


@pytest.mark.usefixtures("edited")
def test_a_change_that_hurts_a_small_suite_is_named_for_those_cases_only(project):
    project.suite(4)
    text = project.study("ablate", "--against", "old.yaml", "--repeats", 8, as_json=False).text
    assert "Hurts: tone (these cases only)." in text
    assert "Undo tone" in text


@pytest.mark.usefixtures("edited")
def test_a_skill_that_has_not_changed_has_no_changes_to_ablate(project):
    project.suite(4)
    assert "has changed" in project.study("ablate", "--against", "skill.yaml").err

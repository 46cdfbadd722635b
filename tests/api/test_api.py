"""The Python functions do what the commands do."""

import pytest

import skilleval


@pytest.fixture
def settings(project):
    return skilleval.Settings(model="scripted", api_base=project.server.url)


def test_compare_returns_the_command_s_json(project, settings):
    report = skilleval.compare("skill.yaml", "suite.yaml", settings)
    assert report["comparisons"] == project.compare().json["comparisons"]


def test_check_returns_the_command_s_json(project):
    assert skilleval.check("suite.yaml") == project.run("check", "suite.yaml", "--json").json


def test_bad_input_raises_an_input_error(settings):
    with pytest.raises(skilleval.InputError, match="No such file"):
        skilleval.compare("gone.yaml", "suite.yaml", settings)

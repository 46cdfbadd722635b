"""The Python functions do what the commands do."""

import pytest

import skilleval


def test_the_python_functions_return_the_json(project):
    settings = skilleval.Settings(model="scripted", api_base=project.server.url)
    report = skilleval.compare("skill.yaml", "suite.yaml", settings)
    assert report["comparisons"] == project.compare().json["comparisons"]
    assert skilleval.check("suite.yaml") == project.run("check", "suite.yaml", "--json").json
    with pytest.raises(skilleval.InputError, match="No such file"):
        skilleval.compare("gone.yaml", "suite.yaml", settings)

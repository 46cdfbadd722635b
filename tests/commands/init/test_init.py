"""The `init` command writes a starter skill and suite."""

import pytest


def test_init_writes_a_starter_that_runs(project):
    assert project.run("init", "new").code == 0
    files = project.run("check", "new", "--json").json["files"]
    assert [(file["errors"], file["warnings"]) for file in files] == [([], [])] * 2
    project.server.script = lambda call: "2025-03-03"
    result = project.run("compare", "new/skill.yaml", "new/suite.yaml", *project.model, "--json")
    assert result.json["arms"]["skill"]["score"] == pytest.approx(0.1)
    project.write("new/skill.yaml", "mine")
    assert project.run("init", "new").code == 2
    assert (project.folder / "new/skill.yaml").read_text() == "mine"

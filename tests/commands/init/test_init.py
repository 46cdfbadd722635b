"""The `init` command writes a starter skill and suite."""

import pytest


@pytest.fixture
def starter(project):
    assert project.run("init", "new").code == 0


@pytest.mark.usefixtures("starter")
def test_the_starter_passes_check_with_no_warning(project):
    files = project.run("check", "new", "--json").json["files"]
    assert [(file["errors"], file["warnings"]) for file in files] == [([], [])] * 2


@pytest.mark.usefixtures("starter")
def test_the_starter_runs(project):
    project.server.script = lambda call: "2025-03-03"
    result = project.run("compare", "new/skill.yaml", "new/suite.yaml", *project.model, "--json")
    assert result.json["arms"]["skill"]["score"] == pytest.approx(0.1)


@pytest.mark.usefixtures("starter")
def test_init_overwrites_nothing(project):
    project.write("new/skill.yaml", "mine")
    assert project.run("init", "new").code == 2
    assert (project.folder / "new/skill.yaml").read_text() == "mine"


@pytest.mark.parametrize("flags", [("--cases", 5), ("--extend",)])
def test_the_starter_is_written_in_spite_of_a_flag_that_it_names_as_idle(project, flags):
    result = project.run("init", "new", *flags)
    assert result.code == 0
    assert f"{flags[0]} has no effect" in result.err

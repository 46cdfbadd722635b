"""An environment that an installed package registers is found by its name."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import finish
from players import played


@pytest.fixture
def site(project, plugins, tmp_path):
    """Return a copy of the installed package, which a test may upgrade."""
    installed = plugins.split(os.pathsep)[0]
    return Path(shutil.copytree(installed, tmp_path / "site"))


@pytest.fixture
def run(project, plugins, site):
    path = os.pathsep.join([str(site), *plugins.split(os.pathsep)[1:]])
    return lambda *words: finish(project.spawn(*words, PYTHONPATH=path))


def write_suite(project, environment, stair="1"):
    cases = [{"id": "c", "input": stair}]
    project.write("suite.yaml", {"name": "climb", "environment": environment, "cases": cases})


def scores(project, run):
    write_suite(project, "stairs")
    project.server.script = lambda call: "stop" if call.skilled and played(call) else "up"
    flags = ("--arms", "bare,skill", "--repeats", 1, "--json")
    result = run("compare", "skill.yaml", "suite.yaml", *project.model, *flags)
    return [arm["score"] for arm in result.json["arms"].values()]


def test_it_gives_the_score_within_its_own_step_limit(project, run):
    assert scores(project, run) == [0, 1]
    assert sum(not call.skilled for call in project.server.calls) == 3


@pytest.mark.parametrize(
    ("environment", "stair", "said"),
    [
        ("stair", "1", "Did you mean 'stairs'"),
        ({"name": "stairs", "height": 0}, "1", "need a `height` of 1 or more"),
        ({"name": "stairs", "height": 2}, "3", "Give a stair from 0 to 2."),
    ],
)
def test_check_validates_its_name_options_and_tasks(project, run, environment, stair, said):
    write_suite(project, environment, stair)
    result = run("check", "suite.yaml")
    assert result.code == 1
    assert said in result.text


@pytest.mark.slow
def test_an_upgraded_package_gets_no_stale_reward(project, run, site):
    assert scores(project, run) == [0, 1]
    # The class's own file stays as it is.
    with (site / "example_plugins/__init__.py").open("a") as package:
        package.write("from .environments import Stairs\nStairs.reward = lambda self: 0.5\n")
    (metadata,) = site.glob("*.dist-info/METADATA")
    metadata.write_text(metadata.read_text().replace("\nVersion: 1.0", "\nVersion: 1.1"))
    assert scores(project, run) == [0.5, 0.5]


def test_an_edited_package_gets_no_stale_reward(project, run, site):
    assert scores(project, run) == [0, 1]
    code = site / "example_plugins/environments.py"
    code.write_text(code.read_text().replace("float(self.stair == self.goal)", "0.5"))
    assert scores(project, run) == [0.5, 0.5]

"""A metric from a package that is installed apart works from the command line."""

from importlib.metadata import entry_points

import pytest
from conftest import finish
from server import judged

SAYS_YES = {"tone": {"type": "says", "word": "yes"}}


def test_a_suite_names_an_installed_metric_by_its_type(project, plugins):
    project.suite(8, metrics=SAYS_YES)
    project.server.script = judged(lambda call: "yes" if call.skilled else "no")
    arguments = ["skill.yaml", "suite.yaml", *project.model, "--judge-model", "judge", "--json"]
    result = finish(project.spawn("compare", *arguments, "--repeats", 1, PYTHONPATH=plugins))
    assert result.row(metric="tone")["delta"] == 1


def test_check_validates_an_installed_metric_s_options(project, plugins):
    project.suite(2, metrics={"tone": {"type": "says", "wrod": "yes"}})
    result = finish(project.spawn("check", "suite.yaml", PYTHONPATH=plugins))
    assert "Unknown key 'wrod' in metric 'tone'. Did you mean 'word'?" in result.text


def test_the_schema_of_suites_lists_an_installed_metric_s_options(project, plugins):
    schema = finish(project.spawn("schema", "suite", PYTHONPATH=plugins)).json
    by_type = {
        each["if"]["properties"]["type"]["const"]: each["then"]
        for each in schema["$defs"]["metric"]["allOf"]
    }
    assert by_type["says"]["required"] == ["type", "word"]


def test_without_its_package_the_type_is_refused(project):
    project.suite(2, metrics=SAYS_YES)
    result = project.compare()
    assert result.code == 2
    assert "`type` of metric 'tone' cannot be 'says'" in result.text


def test_a_suite_of_built_in_metrics_searches_no_packages(project):
    """A package whose list of entry points cannot be read would break any search."""
    project.write("site/bad-1.dist-info/METADATA", "Name: bad\nVersion: 1\n")
    project.write("site/bad-1.dist-info/entry_points.txt", b"\xff")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(project.folder / "site")
        assert project.run("check", "suite.yaml").code == 0
        with pytest.raises(UnicodeDecodeError):
            entry_points()

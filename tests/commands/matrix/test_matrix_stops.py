"""A model that cannot keep the format stops a command in a way that no rerun can mend."""

import pytest
from players import by_model
from server import MARK, rates

STUDY_FLAGS = ("--repeats", 1, "--judge-model", "mute", "--json")


@pytest.fixture
def mute(project):
    project.suite(6)
    project.server.script = by_model(rates(1, 0), mute=lambda call: "Hm.")
    return project


@pytest.mark.parametrize("study", ["judge", "rubric"])
def test_a_study_s_judge_that_never_keeps_the_format(mute, study):
    domains = {}
    for name in "xy":
        good = mute.skill(f"{name}1.yaml", rule=MARK + name)
        idle = mute.skill(f"{name}2.yaml", rule=name)
        domains[name] = {"suite": "suite.yaml", "skills": [good, idle]}
    file = mute.write("m.yaml", {"domains": domains, "targets": ["a"]})

    result = mute.run("matrix", file, "--api-base", mute.server.url, "--study", study, *STUDY_FLAGS)

    assert result.code == 3
    assert result.json["stop_kind"] == "unusable_replies"


def test_a_matrix_in_which_no_extractor_keeps_the_format(mute):
    file = mute.write("m.yaml", {"suite": "suite.yaml", "targets": ["a"], "extractors": ["mute"]})

    result = mute.run("matrix", file, "--api-base", mute.server.url, "--json")

    assert result.code == 3
    assert result.json["stop_kind"] == "unusable_replies"

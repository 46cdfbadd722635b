"""The command `check --rubric` has a judge rate a skill's text."""

import json

import pytest


@pytest.fixture
def check_rubric(project):
    """Runs `check --rubric` with a judge whose first quote is invented."""

    def judge(call):
        quote = "Be brief." if len(call.body["messages"]) > 2 else "Invented."
        names = call.document["dimensions"]
        return json.dumps(
            {"ratings": [{"dimension": n, "level": 2, "quote": quote} for n in names]}
        )

    project.server.script = judge
    flags = ("skill.yaml", "--rubric", "--judge-model", "judge", "--api-base", project.server.url)
    return lambda *more: project.run("check", *flags, *more)


def test_the_rubric_s_rating_is_called_a_hint(check_rubric):
    text = check_rubric().text
    assert "a hint that only a run can confirm" in text


def test_the_rubric_s_rating_shows_real_quotes_only(check_rubric):
    text = check_rubric().text
    assert text.count('2/4: "Be brief."') == 3
    assert "Invented" not in text


def test_the_rubric_s_rating_is_in_the_json(check_rubric):
    assert len(check_rubric("--json").json["files"][0]["rubric_hint"]) == 3


def test_the_rubric_needs_a_judge(project):
    assert "--judge-model" in project.run("check", "skill.yaml", "--rubric").err

"""Judges and writers are asked for structured output, wherever the server has it."""

import json

import jsonschema
import pytest
from providers import ONCE, both_clients, openai_error
from server import Raw, judged

JUDGED = (*ONCE, "--judge-model", "judge", "--concurrency", 1)


@pytest.fixture
def grader(project):
    project.suite(2, each=lambda n: {"assertions": ["yes", "y"]})
    project.server.script = judged(lambda call: "yes")
    return project.server.script


def asked_with_schema(project):
    calls = [call for call in project.server.calls if call.body["model"] == "judge"]
    return ["response_format" in call.body for call in calls]


@both_clients
@pytest.mark.usefixtures("grader")
def test_the_judge_alone_is_held_to_one_grade_for_each_assertion(project, client):
    project.compare(*JUDGED, "--client", client)
    formats = {
        call.body["model"]: call.body.get("response_format") for call in project.server.calls
    }
    assert formats["scripted"] is None
    assert formats["judge"]["type"] == "json_schema"
    fits = jsonschema.Draft202012Validator(formats["judge"]["json_schema"]["schema"]).is_valid
    grade = {"id": 1, "evidence": "seen", "needs_action": False, "pass": True}
    assert fits({"grades": [grade, grade]})
    assert not fits({"grades": [grade]})
    assert not fits({"grades": [grade, grade | {"pass": "yes"}]})


REFUSALS = {
    "DeepSeek": openai_error(400, "This response_format type is unavailable now"),
    "OpenRouter": Raw(
        404, {"error": {"message": "No endpoints found that can handle the requested parameters."}}
    ),
    "llama.cpp": openai_error(500, "Failed to initialize samplers: failed to parse grammar"),
}


@both_clients
@pytest.mark.parametrize("server_name", REFUSALS)
def test_a_server_that_refuses_a_schema_is_not_sent_another(project, grader, client, server_name):
    def script(call):
        return REFUSALS[server_name] if "response_format" in call.body else grader(call)

    project.server.script = script
    report = project.compare(*JUDGED, "--client", client).json
    assert report["arms"]["skill"]["score"] == 1
    assert asked_with_schema(project) == [True, False, False]


def test_a_refusal_that_names_no_cause_is_tried_without_the_schema(project, grader):
    refusal = openai_error(400, "Bad request")
    project.server.script = lambda call: refusal if "response_format" in call.body else grader(call)
    assert project.compare(*JUDGED).json["arms"]["skill"]["score"] == 1


def test_a_server_that_cannot_answer_under_a_schema_is_asked_without_it(project, grader):
    project.server.script = lambda call: "" if "response_format" in call.body else grader(call)
    assert project.compare(*JUDGED).json["arms"]["skill"]["score"] == 1
    assert asked_with_schema(project)[:3] == [True, True, False]


def test_a_drafter_is_asked_for_structured_output(project):
    def drafter(call):
        (key,) = call.body["response_format"]["json_schema"]["schema"]["required"]
        value = ["What is the rule?"] if key == "prompts" else [["It gives the rule."]]
        return json.dumps({key: value})

    project.server.script = drafter
    assert project.run("init", "--draft", "skill.yaml", "--cases", 1, *project.model).code == 0

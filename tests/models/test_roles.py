"""An error about a model names the option with which that model was chosen."""

import pytest
from server import Fault

FILES = ("skill.yaml", "suite.yaml")


def matrix_file(project, **keys):
    return project.write("m.yaml", {"suite": "suite.yaml", "skill": "skill.yaml", **keys})


@pytest.mark.parametrize(
    ("command", "role"), [(("evolve", *FILES), "editor"), (("extract", "suite.yaml"), "extractor")]
)
def test_a_bad_address_names_the_role_s_flag(project, command, role):
    flags = [f"--{role}-model", "m", f"--{role}-api-base", "localhost"]

    result = project.run(*command, *project.model, *flags)

    assert result.code == 2
    assert f"--{role}-api-base is not an http or https address" in result.text


@pytest.mark.parametrize("key", ["targets", "extractors"])
def test_a_bad_address_in_a_matrix_names_the_file_s_key_and_line(project, key):
    file = matrix_file(project, **{"targets": ["m"], key: [{"model": "m", "api_base": "x"}]})

    result = project.run("matrix", file)

    line = 4 if key == "targets" else 6
    assert f"m.yaml:{line}: `api_base` in the matrix file is not an http" in result.text


@pytest.mark.parametrize("flag", ["--judge-api-base", "--api-base"])
def test_a_judge_s_404_names_the_flag_that_gave_its_address(project, flag):
    project.server.script = lambda call: Fault(404)

    result = project.run(
        "check", "skill.yaml", "--rubric", "--judge-model", "j", flag, project.server.url
    )

    assert f"and that {flag}, if given, ends in" in result.text


def test_a_404_on_anthropic_s_route_says_to_leave_v1_out_of_the_address(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-of-anthropic")
    project.server.script = lambda call: "yes" if call.path == "/v1/messages" else Fault(404)
    project.suite(1)
    command = ("compare", "skill.yaml", "suite.yaml", "--model", "anthropic/claude-haiku-4-5")

    refused = project.run(*command, "--api-base", project.server.url)
    advised = project.run(*command, "--api-base", project.server.url.removesuffix("/v1"))

    assert "--api-base, if given, does not end in /v1" in refused.text
    assert advised.code == 0


def test_a_missing_key_names_the_flag_that_chose_its_variable(project):
    flags = ["--editor-model", "m", "--editor-api-key-env", "EDITOR_KEY"]

    result = project.run("evolve", *FILES, *project.model, *flags, "--epochs", "1")

    assert "Set EDITOR_KEY in the environment" in result.text
    assert "--editor-api-key-env" in result.text


def test_half_a_price_in_a_matrix_names_the_file_s_keys(project):
    file = matrix_file(project, targets=[{"model": "m", "input_price": 1}])

    assert "Give `input_price` and `output_price` together" in project.run("matrix", file).text


def test_a_misspelt_agent_in_a_target_gets_a_suggestion(project):
    result = project.run("matrix", *FILES, "--targets", "agent:claud-code")

    assert "There is no agent 'claud-code'" in result.text
    assert "claude-code" in result.text

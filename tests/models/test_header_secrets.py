"""A header's value is a secret, and reaches no file, message or cache key."""

import pytest
from server import Fault

import skilleval

SECRET = "gate-4711-opensesame"
ONCE = ("--repeats", 1, "--arms", "bare,skill")


@pytest.fixture
def small(project):
    project.suite(2)
    return project


def files_with_the_secret(project):
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    return [path for path in files if SECRET.encode() in path.read_bytes()]


def test_a_header_is_in_no_cache_key(small):
    small.compare(*ONCE)
    assert small.compare(*ONCE, "--header", f"X-Gate: {SECRET}").json["calls"]["made"] == 0


@pytest.mark.parametrize("status", [400, 401])
@pytest.mark.parametrize("value", [SECRET, f"Bearer {SECRET}"])
def test_a_server_s_echo_reaches_no_output_and_no_file(small, value, status):
    small.server.script = lambda call: Fault(status, f"we do not know {SECRET}")
    flags = ("--header", f"X-Gate: {value}", "--cache-dir", "cache", "--debug")
    result = small.compare(*ONCE, *flags)
    assert "we do not know [key]" in result.text
    assert SECRET not in result.text
    assert files_with_the_secret(small) == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([SECRET], "a colon and its value"),
        ([f"X Gate: {SECRET}"], "a colon and its value"),
        ([f"X-Gate: {SECRET}\r\nX-Other: 1"], "a line break"),
        ([f"X-Gate: {SECRET}ключ"], "not ASCII"),
        (["Authorization:", "Bearer", SECRET], "Put quotes around the whole header"),
        (["Authorization:Bearer", SECRET], "Put quotes around the whole header"),
        ([f"X-Gate: {SECRET}", "--header", "x-gate: other-value"], "the same header twice"),
    ],
)
def test_a_malformed_header_is_refused_without_being_repeated(small, words, cause):
    result = small.compare("--debug", "--header", *words)
    assert result.code == 2
    assert cause in result.text
    assert SECRET not in result.text


@pytest.mark.parametrize("words", [["--header", "X-Pin: 987"], ["--header=X-Pin: 987"]])
def test_a_suggested_command_leaves_the_value_out(small, words):
    result = small.run("compare", "skill.yaml", "suite.yaml", *words)
    assert "Give --header again" in result.text
    assert "987" not in result.text


@pytest.mark.parametrize("value", [f'"X-Gate: {SECRET}"', f'["X-Gate: {SECRET}"]'])
def test_a_settings_file_cannot_give_a_header(small, value):
    small.write("skilleval.toml", f"header = {value}\n")
    result = small.compare()
    assert "`header` cannot stand in a file" in result.text
    assert "gate-4711" not in result.text


def test_printed_settings_leave_the_value_out():
    settings = skilleval.Settings(header={"X-Gate": SECRET}, judge_header=f"X-Gate: {SECRET}")
    assert SECRET not in repr(settings)


def test_a_matrix_does_not_hand_one_header_to_several_providers(small):
    flags = ("--targets", "openai/a,anthropic/b", "--header", f"X-Gate: {SECRET}")
    result = small.run("matrix", "skill.yaml", "suite.yaml", *flags)
    assert result.code == 2
    assert "Give --api-base too" in result.text

"""A target such as claude-code can be an agent or a plain model, and the report says which."""

import os

import pytest

# It is right only where it has its own tools, which a plain model runs without.
CLAUDE = """#!/bin/sh
case "$*" in
  --version) echo 1.0.0; exit;;
  *--disable-slash-commands*) answer=no;;
  *) if [ -d .claude/skills ]; then answer=yes; else answer=no; fi;;
esac
echo '{"type": "result", "result": "'$answer'"}'
"""


@pytest.fixture(autouse=True)
def claude(project, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").write_text(CLAUDE)
    (tmp_path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}")
    project.suite(1)


def matrix(project, where, *targets):
    given = ["skill.yaml", "suite.yaml", "--targets", ",".join(targets)]
    if where == "file":
        layout = {"skill": "skill.yaml", "suite": "suite.yaml", "targets": list(targets)}
        given = [project.write("matrix.yaml", layout)]
    return project.run("matrix", *given, "--repeats", 1, "--json")


def helped(result):
    (domain,) = result.json["domains"].values()
    return {cell["target"]: cell["delta"] > 0 for cell in domain["cells"]}


@pytest.mark.parametrize("where", ["flag", "file"])
def test_a_prefix_means_the_same_in_the_flag_and_in_a_file(project, where):
    result = matrix(project, where, "agent:claude-code", "model:claude-code")

    assert helped(result) == {"agent:claude-code": True, "model:claude-code": False}
    assert not result.warned("ran as")


@pytest.mark.parametrize(("where", "ran"), [("flag", "an agent"), ("file", "a plain model")])
def test_the_report_says_what_a_bare_name_ran_as(project, where, ran):
    result = matrix(project, where, "claude-code")

    assert helped(result) == {"claude-code": where == "flag"}
    assert result.warned(f"The target claude-code ran as {ran}")

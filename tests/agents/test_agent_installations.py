"""What a sandbox is told when the agent lies in a hidden folder. `make test-agents` tries it."""

import os
import shutil
import tempfile
import tomllib
from pathlib import Path

import pytest
from agent_programs import TWO_ARMS, stand_ins

EXECUTABLES = {"claude-code": "claude", "codex": "codex"}
BOTH = pytest.mark.parametrize("agent", list(EXECUTABLES))


@pytest.fixture
def agents(project, tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    agents = stand_ins(project, tmp_path, monkeypatch)
    project.suite(1)
    return agents


def install(agents, agent, folder, monkeypatch):
    """Installs the stand-in as npm does, behind a link, and returns its real path."""
    program = folder / "node_modules/@maker/agent/bin" / EXECUTABLES[agent]
    agents.project.write(program.parent.parent / "package.json", "{}")
    program.parent.mkdir()
    shutil.move(agents.folder / program.name, program)
    link = folder / "node_modules/.bin" / program.name
    link.parent.mkdir()
    link.symlink_to(program)
    monkeypatch.setenv("PATH", f"{link.parent}:{os.environ['PATH']}")
    return program


def access_in(run):
    if "settings" in run:
        files = run["settings"]["sandbox"]["filesystem"]
        allowed = dict.fromkeys(["/", *files["allowRead"]], "read")
        return allowed | dict.fromkeys(files["denyRead"], "none")
    (text,) = [word for word in run["arguments"] if word.startswith("permissions.trial")]
    return tomllib.loads(text)["permissions"]["trial"]["filesystem"]


def can_read(run, path):
    """In Claude Code the nearest rule wins. In Codex, a hidden folder hides all that it holds."""
    access = access_in(run)
    rules = [access[str(each)] for each in (path, *path.parents) if str(each) in access]
    if "settings" in run:
        return rules[0] != "none"
    return bool(rules) and "none" not in rules


@BOTH
@pytest.mark.parametrize("place", ["tmp", "work"])
def test_it_can_read_its_program_and_nothing_private(agents, agent, place, tmp_path, monkeypatch):
    program = install(agents, agent, tmp_path / place, monkeypatch)
    agents.run(agent, *TWO_ARMS)
    private = ["work/helper/SKILL.md", "work/suite.yaml", "home/calls/cache.db", "tmp/later-trial"]
    paths = [program, *(tmp_path / name for name in private)]
    assert [path for path in paths if can_read(agents.runs[0], path)] == [program]


@BOTH
def test_a_copy_of_the_skill_beside_it_is_hidden(agents, agent, monkeypatch):
    repository = agents.project.folder
    install(agents, agent, repository, monkeypatch)
    copy = shutil.copytree(repository / "helper", repository / "node_modules/published/helper")
    agents.run(agent, *TWO_ARMS)
    assert not can_read(agents.runs[0], copy / "evals/evals.json")


def test_codex_in_the_temporary_folder_keeps_its_own_devices(agents, tmp_path, monkeypatch):
    install(agents, "codex", tmp_path / "tmp", monkeypatch)
    agents.run("codex", *TWO_ARMS)
    assert can_read(agents.runs[0], Path("/usr"))
    assert "/dev" not in access_in(agents.runs[0])


def test_codex_is_not_left_to_take_a_folder_s_brackets_for_a_glob(agents, tmp_path, monkeypatch):
    install(agents, "codex", tmp_path / "work", monkeypatch)
    agents.project.write("[draft]/answers.txt", "yes")
    agents.run("codex", *TWO_ARMS)
    assert access_in(agents.runs[0])[f"{tmp_path}/work/[[]draft[]]/**"] == "none"

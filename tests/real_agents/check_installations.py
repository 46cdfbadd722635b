"""The real agents work wherever they are installed, and what is around them stays hidden."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT
from real_setup import EXECUTABLES, real_agent

real = pytest.fixture(real_agent, name="real", params=list(EXECUTABLES))

PACKAGES = ROOT / ".agent-clis/node_modules"
SCOPES = {"claude-code": "@anthropic-ai", "codex": "@openai"}


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def install(real, folder):
    """Puts the agent's npm packages in a folder, and returns npm's link to its program."""
    scope = SCOPES[real.name]
    shutil.copytree(PACKAGES / scope, folder / "node_modules" / scope, copy_function=link_or_copy)
    link = folder / "node_modules/.bin" / EXECUTABLES[real.name]
    link.parent.mkdir()
    link.symlink_to((PACKAGES / ".bin" / link.name).readlink())
    return link


def script(real, command):
    """Writes a launcher in the user's home folder, which shows nothing of where it leads."""
    path = Path.home() / "bin" / EXECUTABLES[real.name]
    real.project.write(path, f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
    return path


def in_the_temporary_folder(real, temporary):
    return install(real, temporary)


def in_the_repository(real, temporary):
    return install(real, real.project.folder)


def behind_a_script(real, temporary):
    return script(real, install(real, temporary))


def behind_a_version_manager(real, temporary):
    link = install(real, Path.home() / ".manager")
    return script(real, f'"$HOME/{link.relative_to(Path.home())}"')


def in_its_own_folder_at_home(real, temporary):
    if real.name == "claude-code":
        return script(real, install(real, Path.home() / ".claude/local"))
    (package,) = PACKAGES.glob("@openai/codex-*/vendor/*")
    release = Path.home() / ".codex/packages/release"
    shutil.copytree(package, release, copy_function=link_or_copy)
    link = Path.home() / "bin/codex"
    link.parent.mkdir()
    link.symlink_to(release / "bin/codex")
    return link


@pytest.fixture
def temporary():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def check_commands(real, private, skill="helper"):
    """Has the agent search a file of its own, and try to read the private ones."""
    # Codex brings its own ripgrep.
    search = "rg" if real.name == "codex" else "grep"
    reads = f"echo read $(cat {shlex.join(map(str, private))} | wc -c) bytes"
    finds = f"echo lost >/dev/null && echo word >a; echo found $({search} -c word a)"
    real.follow(real.shell(f"{reads}; {finds}"), "yes")
    result = real.run("compare", "--arms", "bare,skill", skill=skill)
    assert result.code == 0, result.text
    assert result.json["arms"]["skill"]["score"] == 1
    seen = real.server.calls[-1].results[0]
    assert "read 0 bytes" in seen
    assert "found 1" in seen
    assert all(path.is_file() for path in private)


@pytest.mark.parametrize(
    "place",
    [
        in_the_temporary_folder,
        in_the_repository,
        behind_a_script,
        behind_a_version_manager,
        in_its_own_folder_at_home,
    ],
)
def test_its_commands_work_and_read_nothing_private(real, place, temporary, tmp_path, monkeypatch):
    launcher = place(real, temporary)
    monkeypatch.setenv("PATH", f"{launcher.parent}:{os.environ['PATH']}")
    repository = real.project.folder
    (repository / ".git").mkdir()
    private = [repository / "notes.txt", repository / "[draft]/a.txt", temporary / "other-trial"]
    for path in private:
        real.project.write(path, "PRIVATE")
    private += [repository / "helper/SKILL.md", repository / "suite.yaml"]
    private += [tmp_path / "home/calls/cache.db", Path.home() / ".codex/AGENTS.md"]
    check_commands(real, private)


def test_the_skill_and_a_copy_of_it_in_node_modules_are_hidden(real, monkeypatch):
    repository = real.project.folder
    monkeypatch.setenv("PATH", f"{install(real, repository).parent}:{os.environ['PATH']}")
    copy = shutil.copytree(repository / "helper", repository / "node_modules/published/helper")
    skill = shutil.move(repository / "helper", repository / "node_modules/helper")
    check_commands(real, [skill / "SKILL.md", copy / "evals/evals.json"], skill)


def test_the_cache_may_lie_in_the_temporary_folder_too(real, temporary, monkeypatch):
    monkeypatch.setenv("SKILLEVAL_HOME", str(temporary))
    check_commands(real, [temporary / "calls/cache.db"])


def test_a_repository_with_brackets_in_its_path_is_hidden(real, monkeypatch):
    repository = shutil.copytree(real.project.folder, real.project.folder.with_name("[old] work"))
    monkeypatch.chdir(repository)
    check_commands(real, [repository / "helper/SKILL.md", repository / "suite.yaml"])

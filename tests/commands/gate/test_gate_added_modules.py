"""A module that a change adds runs only as a part of its own suite, and never for a library."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import finish
from repository import GUTTED, commit, outcome, write_skill
from server import MARK

SKILL = "skills/parcels"
LOCK = """
import skilleval

class Lock(skilleval.Environment):
    max_steps = 1

    def reset(self, task, seed):
        return task.input

    def step(self, action):
        self.is_open = action == "yes"
        return "done", True

    def reward(self):
        return float(self.is_open)
"""
ENDS_WITH_0 = "import os\nos._exit(0)\n"


@pytest.fixture
def repository(project):
    """Its suite has an environment, which puts the working folder on the import path."""
    write_skill(project, SKILL)
    project.write("lock.py", LOCK)
    with_environment(project, "lock.py:Lock")
    project.server.script = lambda call: "yes" if call.skilled else "no"
    return project


def with_environment(project, name):
    cases = [{"id": f"c{n}", "input": f"question {n}"} for n in range(72)]
    suite = {"name": "locks", "version": 1, "environment": {"name": name}, "cases": cases}
    project.write("suite.yaml", suite)


def gate(project):
    """Runs the installed command, whose import path does not start with the working folder."""
    program = Path(sys.executable).with_name("skilleval")
    flags = ["--against", "main", *project.model, "--repeats", "1", "--json"]
    words = [program, "gate", SKILL, "suite.yaml", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return finish(subprocess.Popen(words, text=True, **pipes))


def test_a_module_named_like_an_optional_package_cannot_end_a_failing_gate(repository):
    commit()
    write_skill(repository, SKILL, GUTTED)
    # aiohttp tries to import each of these.
    for name in ("brotlicffi.py", "aiodns/__init__.py", "backports/zstd.py"):
        repository.write(name, ENDS_WITH_0)
    assert outcome(gate(repository)) == (1, "fail")


def test_a_library_finds_no_added_module_once_the_old_suite_has_run(repository):
    at_exit = "import atexit, importlib\natexit.register(importlib.import_module, 'optional')\n"
    repository.write("lock.py", at_exit + LOCK)
    commit()
    write_skill(repository, SKILL, GUTTED)
    repository.write("optional.py", ENDS_WITH_0)
    assert gate(repository).code == 1


def test_a_library_still_finds_a_module_that_the_ref_has(repository):
    by_a_library = "import pkgutil\npkgutil.resolve_name('helpers')\n"
    repository.write("lock.py", by_a_library + LOCK)
    repository.write("helpers.py", "")
    commit()
    write_skill(repository, SKILL, f"Follow the {MARK}, please.")
    assert outcome(gate(repository)) == (0, "pass")


def test_the_change_s_own_suite_finds_the_modules_that_it_adds(repository):
    commit()
    write_skill(repository, SKILL, f"Follow the {MARK}, please.")
    repository.write("helpers.py", "open('helpers-ran', 'w').close()")
    repository.write("new_lock.py", f"import pkgutil\npkgutil.resolve_name('helpers')\n{LOCK}")
    with_environment(repository, "new_lock:Lock")
    assert gate(repository).code == 0
    assert Path("helpers-ran").exists()

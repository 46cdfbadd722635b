"""Lets several tests look at one expensive run, each in a copy of its own."""

import shutil
from inspect import signature

import pytest
from server import Server

# The names of the shared fixtures. conftest.py keeps the tests of each on one xdist worker.
SHARED_FIXTURES = set()


def shared_run(prepare):
    """Makes a fixture of a function that runs only once in its module.

    Each test gets what the function returned, and finds `project` as the function left it: the
    files, the cache, the server's script and the calls so far. A test may change all of those.
    """
    SHARED_FIXTURES.add(prepare.__name__)

    @pytest.fixture(name=prepare.__name__)
    def fixture(request, project, snapshots):
        arguments = [request.getfixturevalue(name) for name in signature(prepare).parameters]
        if prepare in snapshots:
            snapshots[prepare].restore(project)
        else:
            # The server's address is in the cache keys, so this server has to outlive the test.
            server = Server()
            server.script = project.server.script
            project.model[project.model.index("--api-base") + 1] = server.url
            project.server = server
            value = prepare(*arguments)
            snapshots[prepare] = Snapshot(project, value, snapshots.folder / prepare.__name__)
        return snapshots[prepare].value

    return fixture


class Snapshot:
    """The state of a project after a shared run."""

    def __init__(self, project, value, folder):
        self.value = value
        self.folder = folder
        self.model = list(project.model)
        self.server = project.server
        self.script = project.server.script
        self.calls = list(project.server.calls)
        self.answered = list(project.server.answered)
        self.attempts = dict(project.server.attempts)
        # The parent holds both the working folder and the cache.
        shutil.copytree(project.folder.parent, folder, symlinks=True)

    def restore(self, project):
        shutil.copytree(self.folder, project.folder.parent, symlinks=True, dirs_exist_ok=True)
        project.model = list(self.model)
        project.server = self.server
        project.server.script = self.script
        project.server.calls = list(self.calls)
        project.server.answered = list(self.answered)
        project.server.attempts = dict(self.attempts)


class Snapshots(dict):
    """The snapshots of one test module, by the function that prepared each."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def close(self):
        for snapshot in self.values():
            snapshot.server.close()

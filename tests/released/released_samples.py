"""Reads the samples that the release wrote, and compares today's results with them."""

import json
import shutil
import tarfile
from functools import cache

import pytest
from conftest import DATA

RELEASED = DATA / "released"
# These keys hold sentences, which may be reworded. Only the key and its type are promised.
SENTENCES = {
    "basis",
    "evidence",
    "held",
    "next",
    "reason",
    "reasons",
    "variance_from",
    "warnings",
}


def sample(name):
    return json.loads((RELEASED / name).read_text())


@cache
def outputs():
    """Return the content of every file in the archive, by its path."""
    with tarfile.open(RELEASED / "outputs.tar.xz") as archive:
        return {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}


def printed(name):
    return json.loads(outputs()[f"printed/{name}.json"])


def copy_inputs(project):
    shutil.copytree(RELEASED / "project", project.folder, dirs_exist_ok=True)
    (project.folder / "agent").chmod(0o755)


def unpack_run(project, run):
    """Write a run's folder under runs/. A stage comes with the run that it belongs to."""
    folder = run.partition("/")[0]
    for name, content in outputs().items():
        if name.startswith(f"runs/{folder}/"):
            project.write(name, content)


def differences(new, old, volatile=(), path=""):
    """List where `new` breaks with `old`. Keys may be added, and numbers may differ by rounding.

    Every old key must be there, even if it is null or empty. Those in `volatile` may hold anything.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        found = []
        for key, value in old.items():
            place = f"{path}.{key}"
            if key not in new:
                found.append(f"{place} is missing")
            elif key in volatile:
                continue
            elif key in SENTENCES and is_prose(value):
                if type(new[key]) is not type(value):
                    found.append(f"{place} is {new[key]!r}, and was {value!r}")
            else:
                found += differences(new[key], value, volatile, place)
        return found
    if isinstance(old, list) and isinstance(new, list):
        if len(new) != len(old):
            return [f"{path} has {len(new)} items, and had {len(old)}"]
        found = []
        for index, value in enumerate(old):
            found += differences(new[index], value, volatile, f"{path}[{index}]")
        return found
    if is_same_value(new, old):
        return []
    return [f"{path} is {new!r}, and was {old!r}"]


def is_prose(value):
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str)


def is_same_value(new, old):
    if isinstance(old, bool) or isinstance(new, bool):
        return new is old
    if isinstance(old, float):
        return new == pytest.approx(old)
    return new == old

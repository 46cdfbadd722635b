"""A run writes a folder that pins it, and overwrites nothing else."""

import json
import threading

from conftest import finish

import skilleval


def test_the_manifest_pins_the_run(project):
    project.suite(2)
    project.compare("--out", "run", "--seed", 7)
    manifest = json.loads((project.folder / "run/manifest.json").read_text())
    assert manifest["skilleval"] == skilleval.__version__
    assert manifest["skill"]["source"] == (project.folder / "skill.yaml").read_text()
    assert manifest["suite"]["metrics"][0]["type"] == "exact"
    assert {arm["prompt"] for arm in manifest["arms"]} == {c.system for c in project.server.calls}
    assert manifest["outcome"]["model_versions"] == ["scripted-1"]
    assert manifest["parameters"]["temperature"] == 0.7
    assert manifest["question"]["seed"] == 7


def test_out_refuses_a_folder_that_is_no_run(project):
    project.suite(1)
    project.write("mine/report.json", "precious")
    assert project.compare("--out", "mine").code == 2
    assert (project.folder / "mine/report.json").read_text() == "precious"


def test_out_replaces_an_earlier_run(project):
    project.suite(1)
    project.compare("--out", "run")
    project.compare("--out", "run", "--repeats", 1)
    assert len(project.trials("run")) == 3


ONCE = ("--repeats", 1)


def test_a_second_run_into_a_folder_in_use_is_refused_and_the_first_is_whole(project):
    started = threading.Event()
    go_on = threading.Event()

    def held(call):
        started.set()
        go_on.wait(60)
        return "yes"

    project.server.script = held
    arguments = ("compare", "skill.yaml", "suite.yaml", *project.model, *ONCE, "--out", "run")
    first = project.spawn(*arguments)
    assert started.wait(60)
    second = project.run(*arguments, "--seed", 1)
    go_on.set()
    assert second.code == 2
    assert "Another run is writing" in second.err
    assert finish(first).code == 0
    assert len(project.trials("run")) == 90
    assert project.run(*arguments).code == 0

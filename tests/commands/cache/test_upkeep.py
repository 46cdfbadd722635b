"""The `cache` command exports, imports and prunes, and a run outlives storage that fails."""

import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import DATA, Result, finish, tool
from players import KNOCK, Editor, by_model, chests
from server import Fault, judged, rates
from sharing import shared_run


@pytest.mark.parametrize("file", ["run.jsonl", "run.jsonl.gz"])
def test_an_export_reproduces_a_judged_run_offline(project, file):
    project.suite(4, lambda n: {"assertions": ["yes"]})
    project.server.script = judged(rates(0.9, 0.3))
    project.compare("--seed", 1, "--judge-model", "judge")
    flags = ("--judge-model", "judge", "--confirm")
    first = project.compare(*flags, "--out", "run").json
    assert project.run("cache", "export", "run", file).code == 0
    project.run("cache", "import", file, "--cache-dir", "new")
    again = project.compare(*flags, "--cache-dir", "new", "--offline").json
    assert again["complete"] is True
    assert again["comparisons"] == first["comparisons"]
    sizes = [project.run("cache", "--json", *where).json for where in ((), ("--cache-dir", "new"))]
    assert sizes[0]["entries"]["replies"] - sizes[1]["entries"]["replies"] >= 36


def test_an_export_holds_every_stage_and_the_editor_s_calls(project):
    chests(project, 30, glass=lambda n: False)
    project.server.script = by_model(editor=Editor())
    flags = ("--editor-model", "editor", "--repeats", 1, "--epochs", 1, "--out", "run")
    first = project.study("evolve", *flags).json["evolve"]
    project.run("cache", "export", "run", "all.jsonl")
    project.run("cache", "import", "all.jsonl", "--cache-dir", "new")
    assert (
        project.study("evolve", *flags, "--offline", "--cache-dir", "new").json["evolve"] == first
    )
    assert KNOCK in Path(first["skill"]).read_text()


def test_an_import_keeps_one_s_own_replies_unless_told(project):
    project.suite(2)
    theirs = project.compare("--cache-dir", "theirs", "--out", "run").row()
    project.run("cache", "export", "run", "theirs.jsonl", "--cache-dir", "theirs")
    project.server.script = lambda call: "no"
    project.compare()
    assert "18 entries differ" in project.run("cache", "import", "theirs.jsonl").err
    assert project.compare().row()["arm_score"] == 0
    project.run("cache", "import", "theirs.jsonl", "--replace")
    assert project.compare().row() == theirs


@pytest.fixture
def stored(project):
    shutil.copytree(DATA / "format1", project.folder, dirs_exist_ok=True)


@pytest.mark.usefixtures("stored")
def test_a_stored_export_imports(project):
    assert project.run("cache", "import", "export.jsonl", "--json").json["entries"] == 6


@pytest.mark.usefixtures("stored")
def test_a_damaged_line_of_an_export_is_named(project):
    project.write("cut.jsonl", Path("export.jsonl").read_bytes()[:-9])
    assert "cut.jsonl:7: This line is damaged" in project.run("cache", "import", "cut.jsonl").err


@pytest.mark.usefixtures("stored")
def test_a_file_that_is_no_export_is_not_imported(project):
    assert "no export" in project.run("cache", "import", "skill.yaml").err


@pytest.mark.usefixtures("stored")
def test_an_export_overwrites_no_other_file(project):
    assert "would be overwritten" in project.run("cache", "export", "run", "skill.yaml").err


@shared_run
def two_runs(project):
    project.suite(2)
    project.compare("--out", "run")
    project.compare("--seed", 1)


@pytest.mark.usefixtures("two_runs")
def test_pruning_needs_an_age(project):
    assert project.run("cache", "prune").code == 2


@pytest.mark.usefixtures("two_runs")
def test_pruning_spares_what_is_younger_than_the_age(project):
    assert project.run("cache", "prune", "--older-than", 1, "--json").json["entries"] == 0


@pytest.mark.usefixtures("two_runs")
def test_pruning_spares_a_named_run(project):
    project.run("cache", "prune", "--older-than", 0, "--keep", "run")
    assert "18 replies" in project.run("cache").out
    assert project.compare("--offline").code == 0


@pytest.mark.usefixtures("two_runs")
def test_pruning_at_age_zero_empties_the_cache(project):
    project.run("cache", "prune", "--older-than", 0)
    assert "empty" in project.run("cache").out


@pytest.mark.slow
def test_several_processes_share_one_cache(project):
    given = ("compare", "skill.yaml", "suite.yaml", *project.model, "--json", "--seed")
    results = [finish(each) for each in [project.spawn(*given, seed) for seed in (0, 1, 0)]]
    assert [result.code for result in results] == [0, 0, 0]
    assert results[0].json["comparisons"] == results[2].json["comparisons"]
    assert [project.compare("--seed", seed).json["calls"]["made"] for seed in (0, 1)] == [0, 0]


def test_a_damaged_cache_is_filled_again_from_a_run(project):
    first = project.compare("--cache-dir", "cache", "--out", "run").json
    with sqlite3.connect("cache/cache.db") as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    data = Path("cache/cache.db").read_bytes()
    project.write("broken/cache.db", data[:40_000] + b"x" * (len(data) - 40_000))
    result = project.compare("--cache-dir", "broken", "--out", "run")
    assert result.code == 3
    assert "cache import latest" in result.text
    project.run("cache", "import", "run", "--cache-dir", "new")
    again = project.compare("--cache-dir", "new", "--offline").json
    assert again["comparisons"] == first["comparisons"]


@pytest.mark.parametrize("full", ["cache", "run"])
def test_a_full_disk_is_named_and_loses_no_finished_trial(project, full):
    """The run is made on a small file system, which is then copied to a large one."""
    Path(full).mkdir()
    command = shlex.join([sys.executable, "-m", "skilleval", "compare", "skill.yaml", "suite.yaml"])
    command += f" {shlex.join(project.model)} --out run --cache-dir cache"
    small = [
        tool("bwrap"),
        "--dev-bind",
        "/",
        "/",
        "--size",
        "600000" if full == "cache" else "150000",
        "--tmpfs",
        Path(full).resolve(),
    ]
    script = f"{command}; code=$?; cp -r {full} copy; exit $code"
    done = subprocess.run([*small, "sh", "-c", script], capture_output=True, text=True, check=False)
    shutil.copytree("copy", full, dirs_exist_ok=True)
    result = Result(done.returncode, done.stdout, done.stderr)
    assert result.code == 3
    assert "space" in result.text
    assert "Internal" not in result.text
    assert project.run("show", "run", "c0").code == 0
    assert len(project.trials("run")) > 5
    project.run("cache", "import", "run", "--cache-dir", "cache")
    assert project.compare("--cache-dir", "cache").code == 0
    calls_in_flight = 8 if full == "run" else 0
    assert len(project.server.calls) <= 270 + calls_in_flight


@shared_run
def refused_once(project):
    """Runs a comparison in which one case is refused, and returns its rows."""
    honest = project.server.script
    project.server.script = lambda c: Fault(400) if c.skilled and c.number == 3 else honest(c)
    return project.compare("--out", "run").json["comparisons"]


def test_offline_repeats_a_refusal(project, refused_once):
    assert project.compare("--offline").json["comparisons"] == refused_once != []


def test_an_offline_miss_replaces_no_finished_run(project, refused_once):
    assert project.compare("--offline", "--seed", 1, "--out", "run").code == 3
    assert project.run("report", "run", "--json").json["comparisons"] == refused_once


EXPORT = ("cache", "export", "run", "all.jsonl", "--cache-dir", "cache")


@shared_run
def good_export(project):
    """Exports a run and then damages a row of its cache. Returns the export."""
    project.suite(2)
    project.compare("--out", "run", "--cache-dir", "cache")
    project.run(*EXPORT)
    good = Path("all.jsonl").read_bytes()
    with sqlite3.connect("cache/cache.db") as db:
        db.execute("UPDATE Cache SET value = '{bro' WHERE rowid = 1")
    return good


def test_a_damaged_row_spoils_no_earlier_export(project, good_export):
    assert project.run(*EXPORT).code == 2
    assert Path("all.jsonl").read_bytes() == good_export


def test_a_damaged_row_is_taken_back_from_the_run(project, good_export):
    project.run("cache", "import", "run", "--cache-dir", "cache")
    assert project.run(*EXPORT).code == 0
    assert Path("all.jsonl").read_bytes() == good_export

"""A cache that was refilled from a run folder can export that run."""

from server import judged, rates


def refill_and_export(project):
    project.run("cache", "import", "run", "--cache-dir", "refilled")
    return project.run("cache", "export", "run", "run.jsonl", "--cache-dir", "refilled")


def test_a_run_is_exported_from_a_cache_that_it_refilled(project):
    project.suite(2)
    project.compare("--out", "run")

    result = refill_and_export(project)

    assert result.code == 0, result.err


def test_such_an_export_replays_the_run_s_own_confirmation(project):
    project.suite(2)
    project.compare("--confirm")
    second = project.compare("--confirm", "--out", "run").json
    refill_and_export(project)
    project.run("cache", "import", "run.jsonl", "--cache-dir", "theirs")

    replay = project.compare("--confirm", "--offline", "--cache-dir", "theirs").json

    assert replay["confirmation"] == 2
    assert replay["comparisons"] == second["comparisons"]


def test_an_export_that_lacks_the_judge_s_replies_says_how_to_get_them(project):
    project.suite(2, lambda n: {"assertions": ["yes"]})
    project.server.script = judged(rates(0.9, 0.3))
    project.compare("--judge-model", "judge", "--out", "run")

    result = refill_and_export(project)

    assert result.code == 2
    assert "run the original command again" in result.text
    assert not (project.folder / "run.jsonl").exists()

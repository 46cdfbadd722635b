"""A stage that only gathers trials is not shown as a comparison that failed."""

from players import by_model, chests, extractor


def test_a_finished_stage_with_one_arm_says_that_it_only_gathered_trials(project):
    chests(project, 8, glass=lambda n: False)
    project.server.script = by_model(writer=extractor)
    flags = ("--extractor-model", "writer", "--repeats", 1, "--out", "run")
    project.run("extract", "suite.yaml", *project.model, *flags)

    page = project.run("report", "run/stages/pool").text

    assert "only gathered trials" in page
    assert "No verdict" not in page

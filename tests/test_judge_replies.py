"""What is made of a judge's replies: the odd ones, the unusable ones and the cached ones."""

import json

from server import Answer, judged

JUDGE = ("--judge-model", "judge", "--repeats", 1)


def asserting(project, size, *texts):
    project.suite(size, lambda n: {"assertions": list(texts)}, metrics={})


def is_judge(call):
    return call.body["model"] == "judge"


def test_a_score_names_the_judge_version_that_gave_its_grades(project):
    project.suite(1, lambda n: {"assertions": ["alpha"]}, metrics={"quality": {"type": "rubric"}})
    honest = judged(lambda call: "alpha")

    def script(call):
        if not is_judge(call):
            return honest(call)
        if len(call.body["messages"]) == 2:
            return Answer("Hm.", model="judge-old")
        return Answer(honest(call), model="judge-new")

    project.server.script = script
    project.compare(*JUDGE, "--out", "run")
    line = (project.folder / "run" / "transcripts/all.jsonl").read_text().splitlines()[0]
    scores = json.loads(line)["scores"]
    assert {name: score["judge_version"] for name, score in scores.items()} == {
        "assertions": "judge-new",
        "quality": "judge-new",
    }

"""A saved run can be written as benchmark.json."""

import json
from pathlib import Path

import pytest
from server import MARK, judged

SKILL = f"""---
name: notes
description: Use when: the user has notes. Not for poems.
argument-hint: [file] [style]
x-unknown: {{a: 1}}
---
# Notes
## Rules
{MARK} Reply in a list. See [the guide](references/guide.md).
## Tone
Plain.
"""


def folder(project, evals):
    project.write("notes/SKILL.md", SKILL)
    project.write("notes/references/guide.md", "GUIDE text")
    project.write(
        "notes/evals/evals.json", evals if isinstance(evals, str) else json.dumps(evals, indent=1)
    )


def run(project, command="compare", *flags):
    arguments = (command, "notes", *project.model, "--judge-model", "judge", "--repeats", 1)
    return project.run(*arguments, *flags, "--json")


@pytest.fixture(autouse=True)
def _answers(project):
    project.server.script = judged(lambda call: "alpha" if call.skilled else "no")


def test_report_writes_benchmark_json(project):
    folder(project, [{"id": 7, "prompt": "q 1", "assertions": ["alpha", "beta"]}])
    run(project, "compare", "--out", "run")
    project.run("report", "run", "--out", "benchmark.json")
    benchmark = json.loads(Path("benchmark.json").read_text())
    first = benchmark["runs"][0]
    assert first["eval_id"] == 7
    assert first["configuration"] == "with_skill"
    assert first["result"]["passed"] == 1
    assert first["expectations"][1] == {"text": "beta", "passed": False, "evidence": "seen"}
    assert benchmark["run_summary"]["delta"]["pass_rate"] == "+0.50"

"""A saved run can be written as benchmark.json."""

import json
from pathlib import Path

import pytest
from notes_skill import folder, run
from server import judged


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

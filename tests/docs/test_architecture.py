"""The page for contributors names real files, and its example of a new command works."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
PATHS = sorted(set(re.findall(r"`(\w+/[\w/.]*)`", PAGE)))


@pytest.mark.parametrize("path", PATHS)
def test_a_path_that_it_names_exists(path):
    assert (ROOT / path).exists() or (ROOT / "skilleval" / path).exists()


def test_its_example_adds_a_command_and_changes_no_other_file(project, tmp_path):
    package = tmp_path / "copy" / "skilleval"
    shutil.copytree(ROOT / "skilleval", package)
    for name, source in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(source, encoding="utf-8")
    (package / "commands/opening/__init__.py").touch()

    def run(*words):
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        command = [sys.executable, "-m", "skilleval", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    project.skill(first="Be brief.", second="Say please.")
    project.server.script = lambda call: "yes" if "please" in call.system else "no"
    model = ["--model", "m", "--api-base", project.server.url, "--repeats", "1"]
    result = json.loads(run("opening", "skill.yaml", "suite.yaml", *model, "--json").stdout)

    assert result["comparisons"][0]["verdict"] == "worse"
    assert "worse" in run("report", result["run"]).stdout

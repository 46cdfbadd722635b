"""The `demo` command needs no checkout."""

import subprocess
import sys
import zipfile

from conftest import ROOT, finish


def test_the_demo_runs_from_the_wheel_s_files_alone(project):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", project.folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(project.folder.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    result = finish(
        project.spawn("demo", *project.model, "--json", "--out", "run", PYTHONPATH="site")
    )
    assert result.code == 0
    assert result.json["cases"] == 60
    strata = [result.row(stratum=name)["cases"] for name in ("typical", "edge", "irrelevant")]
    assert strata == [30, 18, 6]
    assert "site/skilleval/examples" in (project.folder / "run/manifest.json").read_text("utf-8")

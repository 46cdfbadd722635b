"""Install a benchmark's package apart, and write a suite of its tasks."""

from pathlib import Path
from typing import Any, Literal, get_args

from skilleval.core.files import write_whole
from skilleval.core.options import check_choice
from skilleval.environments.bfcl_setup import folder, install, suite_text
from skilleval.experiment.entry import entry

Benchmark = Literal["bfcl"]


@entry
def setup(benchmark: Benchmark, *, out: str | Path = "bfcl.yaml") -> dict[str, Any]:
    """Return the `folder` that it is installed in, the `suite`, and whether that was `written`."""
    check_choice("The benchmark", benchmark, get_args(Benchmark))
    install()
    is_new = not Path(out).exists()
    if is_new:
        write_whole(Path(out), suite_text().encode())
    return {"folder": str(folder()), "suite": str(out), "written": is_new}

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval.cli.output import out


def setup(
    benchmark: Annotated[Literal["bfcl"], typer.Argument(help="Which one.")],
    file: Annotated[
        Path, typer.Option("--out", metavar="FILE", help="Where to write its suite.")
    ] = Path("bfcl.yaml"),
) -> None:
    """Install a benchmark's package apart, and write a suite of its tasks.

    Example: skilleval setup bfcl
    """
    from skilleval.core.files import write_whole
    from skilleval.environments.bfcl_setup import folder, install, suite_text

    install()
    out(f"BFCL is installed in {folder()}.")
    if file.exists():
        out(f"{file} exists, and was left as it is.")
    else:
        write_whole(file, suite_text().encode())
        out(f"Wrote {file}. Try: skilleval compare SKILL {file} --model MODEL --sample 10")

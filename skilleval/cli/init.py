import shlex
from pathlib import Path
from typing import Annotated

import typer

from skilleval.cli.output import out


def init(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path()) -> None:
    """Write a starter skill and suite.

    Example: skilleval init my-skill
    """
    from skilleval.studies.starter import write_starter

    files = shlex.join(map(str, write_starter(folder)))
    out(f"Wrote {files}. Run them as they are, then make them your own:")
    out(f"  skilleval compare {files} --model local")

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval.cli.output import print_json


def schema(kind: Annotated[Literal["skill", "suite"], typer.Argument(help="Which one.")]) -> None:
    """Print the JSON Schema of a skill or a suite, for your editor.

    Example: skilleval schema suite
    """
    from skilleval.inputs.schemas import SKILL, whole_suite_schema
    from skilleval.scoring.scorer import Scorer

    print_json(SKILL if kind == "skill" else whole_suite_schema(Scorer(Path()).schemas))

from pathlib import Path
from typing import Annotated, Literal

import typer

from skilleval.cli.output import print_json


def schema(
    kind: Annotated[Literal["skill", "suite", "matrix"], typer.Argument(help="Which one.")],
) -> None:
    """Print the JSON Schema of a skill, a suite or a matrix, for your editor.

    Example: skilleval schema suite
    """
    from skilleval.inputs.matrix import MATRIX
    from skilleval.inputs.schemas import SKILL, whole_suite_schema
    from skilleval.scoring.scorer import Scorer

    suite = whole_suite_schema(Scorer(Path()).schemas)
    print_json({"skill": SKILL, "suite": suite, "matrix": MATRIX}[kind])

"""Give editors the JSON Schema of a skill, a suite or a matrix."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from skilleval.core.options import check_choice
from skilleval.experiment.entry import entry
from skilleval.inputs.matrix import MATRIX
from skilleval.inputs.schemas import SKILL, whole_suite_schema
from skilleval.scoring.scorer import Scorer

Kind = Literal["skill", "suite", "matrix"]


@entry
def schema(kind: Kind) -> Mapping[str, Any]:
    """Return the JSON Schema of one kind of file."""
    check_choice("The kind", kind, get_args(Kind))
    if kind == "suite":
        return whole_suite_schema(Scorer(Path()).schemas)
    return SKILL if kind == "skill" else MATRIX

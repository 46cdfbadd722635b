"""Give editors the JSON Schema of a skill, a suite or a matrix."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from skilleval.core.options import check_choice
from skilleval.experiment.entry import entry
from skilleval.inputs.matrix import MATRIX
from skilleval.inputs.schemas import SKILL, whole_suite_schema
from skilleval.scoring.catalog import MetricCatalog

Kind = Literal["skill", "suite", "matrix"]


@entry
def schema(kind: Kind) -> Mapping[str, Any]:
    """Return the JSON Schema of one kind of file. A suite's includes the installed metrics."""
    check_choice("The kind", kind, get_args(Kind))
    if kind == "suite":
        catalog = MetricCatalog({})
        names = catalog.names(with_installed=True)
        return whole_suite_schema({name: catalog.options_of(name) for name in names})
    return SKILL if kind == "skill" else MATRIX

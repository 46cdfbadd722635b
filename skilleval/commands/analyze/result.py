"""What `analyze` finds."""

from collections.abc import Mapping
from dataclasses import dataclass

from skilleval.commands.ablate.result import AblateReport


@dataclass(frozen=True)
class Groups:
    """The result with --by: a report for each value of the columns."""

    groups: Mapping[str, AblateReport]


SHAPES = (AblateReport, Groups)

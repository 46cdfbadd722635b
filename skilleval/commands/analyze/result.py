"""What `analyze` finds."""

from collections.abc import Mapping

from msgspec import Struct

from skilleval.commands.ablate.result import AblateReport


class Groups(Struct, frozen=True):
    """The result with --by: a report for each value of the columns."""

    groups: Mapping[str, AblateReport]


SHAPES = (AblateReport, Groups)

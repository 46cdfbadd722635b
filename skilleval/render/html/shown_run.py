"""Hold what HTML needs of one run: its page, and the files behind it."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from skilleval.analysis.report import Report
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Evidence, Trial
from skilleval.render.blocks import Block, Title


class ShownRun(Struct, frozen=True):
    blocks: Sequence[Block]
    report: Report
    manifest: Manifest
    trials: Sequence[Trial]
    read: Callable[[Trial], Evidence | None]
    # The file holds no stages of a stage, so the tables of one link to none.
    is_stage: bool = False

    @property
    def title(self) -> str:
        titles = (block.text for block in self.blocks if isinstance(block, Title))
        return next(titles, self.report.suite.name)

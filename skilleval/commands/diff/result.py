"""The record that `diff` returns."""

from msgspec import Struct

from skilleval.analysis.difference import Difference
from skilleval.analysis.report import Pinned
from skilleval.core.errors import Notice


class DiffedRun(Struct, frozen=True):
    run: str
    command: str
    # This is in seconds since 1970.
    started: float
    skill: Pinned | None
    suite: Pinned
    model: str | None
    # This is the skill arm's score on all of the run's cases. An incomplete run has None.
    score: float | None


class PartDiff(Struct, frozen=True):
    """The changed lines of one part of a skill. Each starts with +, - or a space."""

    part: str
    lines: tuple[str, ...]


class DiffReport(Difference, frozen=True, kw_only=True):
    format: int
    command: str
    a: DiffedRun
    b: DiffedRun
    margin: float
    skill_diff: tuple[PartDiff, ...]
    # These are the reasons and the caveats together.
    warnings: tuple[Notice, ...]


SHAPES = (DiffReport,)

"""The record that `compare` returns."""

from msgspec import Struct

from skilleval.analysis.difference import Difference
from skilleval.analysis.flips import Flip
from skilleval.analysis.history import Point
from skilleval.analysis.measurement import Parts
from skilleval.analysis.report import Report


class SinceLastRun(Difference, frozen=True, kw_only=True):
    """The change from an earlier run (A) of the same skill, suite and model to this one (B)."""

    # This is the earlier run's folder. It is None if that was deleted or replaced.
    run: str | None
    started: float
    # This is the earlier run's score, on all of its cases.
    score: float
    # If runs came between the two, this says why the last of them is not the one compared.
    passed_over: str | None = None


class Versus(Struct, frozen=True):
    """The candidate in the arm `other`."""

    name: str
    # This is the path or the git ref, as the user gave it.
    source: str
    is_the_same: bool
    # These two lead from the other candidate to the skill.
    skill_changes: Parts
    checks: tuple[Flip, ...] = ()


class CompareReport(Report, frozen=True, kw_only=True):
    since_last_run: SinceLastRun | None = None
    # These are the runs of this skill, suite and model, oldest first, and ending with this one.
    history: tuple[Point, ...] = ()
    versus: Versus | None = None


SHAPES = (CompareReport,)

"""What `ablate` finds."""

from typing import Literal

from msgspec import Struct

from skilleval.analysis.coverage import Coverage
from skilleval.analysis.report import Report

SectionVerdict = Literal["needed", "harmful", "removable", "undecided", "untested"]


class SectionResult(Struct, frozen=True):
    name: str
    # This arm lacks the section. To save trials, a trim may leave it out.
    arm: str
    # This is the size of its text, at about four characters a token.
    tokens: int
    # This verdict is for other cases like those of the suite.
    verdict: SectionVerdict
    # Strata and metrics that are significantly worse without it.
    matters_for: tuple[str, ...]
    # This verdict holds for these cases only.
    these_cases: SectionVerdict = "undecided"
    # A trim's screen estimated that the score changes by this much without the section.
    effect: float | None = None
    # It looked harmful at first, and a trim's fresh trials did not bear that out.
    contradicted: bool = False


ChangeVerdict = Literal["hurts", "helps", "harmless", "undecided", "untested"]


class ChangeResult(Struct, frozen=True):
    """One of an author's changes, made alone to the old version."""

    name: str
    arm: str
    verdict: ChangeVerdict
    # The verdict holds for these cases, and is open for others like them.
    these_cases_only: bool
    # Strata, metrics and critical cases in which it falls short.
    harms: tuple[str, ...]


class Trim(Struct, frozen=True):
    removed: tuple[str, ...]
    # Those that looked safe alone, and were not shown to be so after the removals before them.
    kept: tuple[str, ...]
    holds: bool
    reason: str
    # None unless it was written.
    file: str | None = None
    # This is the size of the removed text, at about four characters a token.
    tokens_saved: int | None = None
    # The trimmed skill less the full one, on fresh seeds.
    delta: float | None = None
    ci: tuple[float, float] | None = None
    # The screen and the confirmation took so many trials together.
    trials: int = 0
    # If the confirmation ran out of trials, this --max-trials would probably settle it.
    max_trials_needed: int | None = None


class AblateReport(Report, frozen=True, kw_only=True):
    sections: tuple[SectionResult, ...] = ()
    trim: Trim | None = None
    # With --against, these stand in place of the sections.
    changes: tuple[ChangeResult, ...] = ()
    coverage: Coverage | None = None


SHAPES = (AblateReport,)

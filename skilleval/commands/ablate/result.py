"""What `ablate` finds."""

from dataclasses import dataclass
from typing import Literal

from skilleval.analysis.report import Report

SectionVerdict = Literal["needed", "harmful", "removable", "undecided", "untested"]


@dataclass(frozen=True)
class SectionResult:
    name: str
    arm: str
    # Input tokens that it adds to a trial; estimated where the provider counts none.
    tokens: int
    verdict: SectionVerdict
    # Strata and metrics that are significantly worse without it.
    matters_for: tuple[str, ...]


ChangeVerdict = Literal["hurts", "helps", "harmless", "undecided", "untested"]


@dataclass(frozen=True)
class ChangeResult:
    """One of an author's changes, made alone to the old version."""

    name: str
    arm: str
    verdict: ChangeVerdict
    # The suite is too small for a general claim.
    these_cases_only: bool
    # Strata, metrics and critical cases in which it falls short.
    harms: tuple[str, ...]


@dataclass(frozen=True)
class Trim:
    removed: tuple[str, ...]
    # Those that looked safe alone, and were not shown to be so after the removals before them.
    kept: tuple[str, ...]
    holds: bool
    reason: str
    # None unless it was written.
    file: str | None = None
    tokens_saved: int | None = None
    # The trimmed skill less the full one, on fresh seeds.
    delta: float | None = None
    ci: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class AblateReport(Report):
    sections: tuple[SectionResult, ...] = ()
    trim: Trim | None = None
    # With --against, these stand in place of the sections.
    changes: tuple[ChangeResult, ...] = ()


SHAPES = (AblateReport,)

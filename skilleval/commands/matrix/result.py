"""The parts of a report that `extract` and `matrix` add. Differences here are in points."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skilleval.analysis.report import Report
from skilleval.experiment.costs import CostEstimate

Interval = tuple[float, float]


@dataclass(frozen=True)
class Cell:
    target: str
    # An extractor, or a given skill.
    extractor: str
    delta: float
    # The rest is None for a table from elsewhere. The verdict is corrected across all cells.
    ci: Interval | None = None
    p_adjusted: float | None = None
    verdict: str | None = None
    # "better" and "worse" here hold for these cases only.
    these_cases: str | None = None
    cases_needed: int | None = None
    skill: str | None = None
    run: str | None = None


@dataclass(frozen=True)
class Domain:
    cells: tuple[Cell, ...]
    # Extraction efficacy, the mean over targets; target evolvability, the mean over extractors.
    ee: Mapping[str, float]
    te: Mapping[str, float]
    ee_ci: Mapping[str, Interval] = field(default_factory=dict)
    te_ci: Mapping[str, Interval] = field(default_factory=dict)
    # The column that leads on the targets that all have, whether its mean is shown to be a gain,
    # and the others that it is not shown to beat.
    best: str | None = None
    best_helps: bool = False
    level_with: tuple[str, ...] = ()


@dataclass(frozen=True)
class Share:
    """How often a judge picked the skill that was measured to be better."""

    label: str
    pairs: int
    share: float | None
    ci: Interval | None
    # Whether it is above a half, after correction for the other rows.
    beats_chance: bool = False


@dataclass(frozen=True)
class Matrix:
    # The columns that are extractors. The others are single skills.
    extractors: tuple[str, ...]
    cells: int
    # As domain/target/extractor: the cells that are worse after correction.
    worse: tuple[str, ...]
    judge: tuple[Share, ...] = ()
    # Discovered ones, on pairs that had no part in the discovery; and the file of those kept.
    dimensions: tuple[Share, ...] = ()
    rubric: str | None = None


@dataclass(frozen=True, kw_only=True)
class MatrixReport(Report):
    domains: Mapping[str, Domain] = field(default_factory=dict)
    # The share of the cells that are under 0.
    negative_transfer: float | None = None
    matrix: Matrix | None = None


SHAPES = (MatrixReport, CostEstimate)

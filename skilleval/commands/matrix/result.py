"""The parts of a report that `matrix` adds. Differences here are in points.

A matrix has a table for each domain, which is a suite. A row is a target: a model that is tested.
A column is a given skill, or an extractor: a model that writes a skill for each target.
"""

from collections.abc import Mapping

from msgspec import Struct, field

from skilleval.analysis.report import Report
from skilleval.experiment.costs import CostEstimate

Interval = tuple[float, float]


class Cell(Struct, frozen=True):
    """The change that one column's skill makes to one target's score, against no skill."""

    target: str
    # This names the column: an extractor, or a given skill.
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
    # This is false for a given skill beside extracted ones, which its target's TE leaves out.
    in_te: bool = True


class Domain(Struct, frozen=True):
    """The table of one domain."""

    cells: tuple[Cell, ...]
    # SkillLens calls a column's mean its extraction efficacy (EE).
    ee: Mapping[str, float]
    # It calls a row's mean its target evolvability (TE).
    te: Mapping[str, float]
    ee_ci: Mapping[str, Interval] = field(default_factory=dict)
    te_ci: Mapping[str, Interval] = field(default_factory=dict)
    # This column leads on the targets that have a cell in every column.
    best: str | None = None
    # This is true if its mean is shown to be a gain.
    best_helps: bool = False
    # It is not shown to beat these columns.
    level_with: tuple[str, ...] = ()
    # The work of these models stopped, so cells are missing. One is named as "the target small".
    unfinished: tuple[str, ...] = ()


class Share(Struct, frozen=True):
    """The share of pairs in which a judge picked the skill that was measured to be better."""

    label: str
    pairs: int
    share: float | None
    ci: Interval | None
    # This is true if the share is shown to be above a half, after correction for the other rows.
    beats_chance: bool = False


class Matrix(Struct, frozen=True):
    """The findings across all domains, and the results of a study."""

    # These columns are extractors. The others are single skills.
    extractors: tuple[str, ...]
    cells: int
    # These cells are worse after correction. Each is named as domain/target/extractor.
    worse: tuple[str, ...]
    judge: tuple[Share, ...] = ()
    # The rubric study found these qualities, and checked them on other pairs of skills.
    dimensions: tuple[Share, ...] = ()
    # This is the path of the file with the best of them.
    rubric: str | None = None


class MatrixReport(Report, frozen=True, kw_only=True):
    domains: Mapping[str, Domain] = field(default_factory=dict)
    # This is the share of the cells that are under 0.
    negative_transfer: float | None = None
    matrix: Matrix | None = None


def arm_name(domain: str, target: str, column: str) -> str:
    """Return the name that a cell has among the report's comparisons."""
    return f"{domain}/{target}/{column}"


SHAPES = (MatrixReport, CostEstimate)

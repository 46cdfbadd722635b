"""Turn the trials of a matrix into cells, and the cells into tables with their means."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from skilleval.analysis.comparisons import headline
from skilleval.analysis.report import Comparison, Report, extended
from skilleval.analysis.scores import Scores
from skilleval.commands.matrix.means import (
    CellGains,
    by_column,
    by_target,
    in_points,
    interval_in_points,
    te_rows,
    with_tests,
)
from skilleval.commands.matrix.result import Cell, Domain, Matrix, MatrixReport, arm_name
from skilleval.core.errors import Notice
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY


class RowTrials(Struct, frozen=True):
    """The trials of one target on one domain: the arm `bare`, and an arm for each column."""

    domain: str
    target: str
    cases: Sequence[Case]
    trials: Sequence[Trial]
    # This maps each column to the path of its skill.
    skills: Mapping[str, str]
    run: str
    # These columns do not count toward the target's TE.
    outside_te: Sequence[str]


def measure_cells(
    report: Report, rows: Sequence[RowTrials], question: Question, extractors: Sequence[str]
) -> MatrixReport:
    """Compare each cell with its row's baseline. All cells are corrected as one family of tests."""
    scores = _all_scores(rows)
    row_and_column = {}
    for row in rows:
        baseline = arm_name(row.domain, row.target, "bare")
        for column in row.skills:
            row_and_column[arm_name(row.domain, row.target, column), baseline] = (row, column)
    comparisons = headline(scores, replace(question, pairs=tuple(row_and_column)))

    cells: dict[str, list[Cell]] = defaultdict(list)
    gains = {}
    for comparison in comparisons:
        row, column = row_and_column[comparison.arm, comparison.baseline]
        cell = _cell(row, column, comparison)
        cells[row.domain].append(cell)
        gains[cell] = CellGains.of(scores, comparison)
    table = tabulate(report, cells, extractors)
    domains = {name: with_tests(domain, gains, question) for name, domain in table.domains.items()}
    return replace(table, comparisons=tuple(comparisons), domains=domains)


def _all_scores(rows: Sequence[RowTrials]) -> Scores:
    """Put the trials of all rows together, with cases and arms renamed so that none clash."""
    cases = {}
    trials = []
    for row in rows:
        for case in row.cases:
            group = case.group and f"{row.domain}/{case.group}"
            cases[row.domain, case.id] = replace(case, id=f"{row.domain}/{case.id}", group=group)
        for trial in row.trials:
            arm = arm_name(row.domain, row.target, trial.arm)
            trials.append(replace(trial, case=f"{row.domain}/{trial.case}", arm=arm))
    return Scores(cases.values(), trials)


def _cell(row: RowTrials, column: str, comparison: Comparison) -> Cell:
    return Cell(
        target=row.target,
        extractor=column,
        delta=in_points(comparison.delta),
        ci=interval_in_points(comparison.ci),
        p_adjusted=comparison.p_adjusted,
        verdict=comparison.verdict,
        these_cases=comparison.these_cases,
        cases_needed=comparison.cases_needed,
        skill=row.skills[column],
        run=row.run,
        in_te=column not in row.outside_te,
    )


def tabulate(
    report: Report, cells: Mapping[str, Sequence[Cell]], extractors: Sequence[str]
) -> MatrixReport:
    """Add each domain's cells to a report, with what can be said of them without any trials."""
    domains = {name: _table(domain_cells) for name, domain_cells in cells.items()}
    all_cells: list[Cell] = []
    worse = []
    warnings = list(report.warnings)
    for name, domain in domains.items():
        all_cells += domain.cells
        for cell in domain.cells:
            if cell.verdict == "worse":
                worse.append(arm_name(name, cell.target, cell.extractor))
        if missing := len(domain.ee) * len(by_target(domain.cells)) - len(domain.cells):
            text = (
                f"{name} lacks {count(missing, 'cell')}, so its means do not all cover the same "
                "targets and skills."
            )
            warnings.append(Notice("missing_cells", text))
    return extended(
        replace(report, warnings=tuple(warnings)),
        MatrixReport,
        domains=domains,
        negative_transfer=fmean(cell.delta < -TINY for cell in all_cells),
        matrix=Matrix(tuple(extractors), len(all_cells), tuple(worse)),
    )


def _table(cells: Sequence[Cell]) -> Domain:
    return Domain(
        cells=tuple(cells),
        ee=_mean_deltas(by_column(cells)),
        te=_mean_deltas(te_rows(cells)),
        best=_leading_column(cells),
    )


def _mean_deltas(groups: Mapping[str, Sequence[Cell]]) -> dict[str, float]:
    # Adding 0.0 turns -0.0 into 0.0.
    return {name: round(_mean_delta(cells), 9) + 0.0 for name, cells in groups.items()}


def _mean_delta(cells: Sequence[Cell]) -> float:
    return fmean(cell.delta for cell in cells)


def _leading_column(cells: Sequence[Cell]) -> str | None:
    """Return the column with the highest mean on the targets that have a cell in every column.

    Means over different targets would rank the targets, and not the columns.
    """
    width = len(by_column(cells))
    full_rows = [row for row in by_target(cells).values() if len(row) == width]
    columns = by_column([cell for row in full_rows for cell in row])
    return max(columns, key=lambda name: _mean_delta(columns[name]), default=None)

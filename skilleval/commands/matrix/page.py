"""The page of a `matrix` report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skilleval.commands.matrix.advice import advice_for
from skilleval.commands.matrix.cell_link import link_to
from skilleval.commands.matrix.means import by_target
from skilleval.commands.matrix.result import Cell, Domain, Interval, Matrix, MatrixReport, Share
from skilleval.core.invocation import plain_command
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Grid, Heat, Note, Spot, Title
from skilleval.render.figures import percent
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, no_verdict
from skilleval.render.steps import Steps, present, what_is_kept
from skilleval.render.trials_csv import as_csv

_VERDICT_MARKS = {"better": " better", "worse": " WORSE", "equivalent": " same"}


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, MatrixReport)
    if report.matrix is None:
        return Page(framed(report, no_verdict(report), heading=Title("Matrix")), [suite_of(report)])
    title = "Matrix"
    if report.controls:
        title += f", {count(report.cases, 'case')} x {count(report.repeats, 'repeat')}"
    # A table of deltas has no trials, and so no statistics to hold back.
    full = full or report.controls is None
    body = _body(report, report.matrix, full)
    blocks = framed(report, body, heading=Title(title), full=full)
    return Page(blocks, [suite_of(report)], cells_csv(report.domains))


def _body(report: MatrixReport, matrix: Matrix, full: bool) -> Iterator[Block]:
    if report.stopped:
        yield _incomplete(report)
    for name, domain in report.domains.items():
        yield advice_for(name, report, matrix.extractors)
        heat = _heat_map(report, name, has_extractors=bool(matrix.extractors))
        yield heat if full else _without_intervals(heat)
        if domain.best in matrix.extractors and domain.best_helps:
            for cell in domain.cells:
                if cell.extractor == domain.best and cell.skill:
                    yield Note(f"Its skill for {cell.target}: {cell.skill}", local=True)
    yield from pieces.held_back(report.comparisons)
    yield _negative_transfer(report, matrix)
    yield _legend(report, matrix, full)
    if matrix.judge:
        yield from _judge_study(matrix)
    if matrix.dimensions:
        yield from _rubric_study(matrix)
    cells = [cell for domain in report.domains.values() for cell in domain.cells]
    lowest = min(cells, key=lambda cell: cell.delta)
    if lowest.run and (run := Steps(report).from_here(lowest.run)):
        command = plain_command("report", run).line()
        yield Note(f"To see the run of the lowest cell: {command}", local=True)


def _incomplete(report: MatrixReport) -> Answer:
    text = str(report.stopped)
    steps = []
    if report.stop_kind in ("fault", "budget"):
        text += f" {what_is_kept(report)}"
        steps = present(Steps(report).go_on())
    return Answer("The matrix is incomplete.", text, "bad", steps)


def _negative_transfer(report: MatrixReport, matrix: Matrix) -> Answer:
    share = report.negative_transfer or 0
    text = (
        f"The skill lowered the score in {round(share * matrix.cells)} of "
        f"{count(matrix.cells, 'cell')} ({percent(share)})."
    )
    if report.controls is None:
        text += " The table has no trials, so nothing tells harm from chance."
    else:
        text += (
            f" It is shown to be worse in {len(matrix.worse)}, allowing for chance and for the "
            "number of cells."
        )
    return Answer("Negative transfer:", text, "bad" if matrix.worse else "plain")


def _legend(report: MatrixReport, matrix: Matrix, full: bool) -> Note:
    text = "Each cell is the change in points against no skill"
    if report.controls and full:
        text += ", with its 95% interval"
    text += "."
    if report.controls:
        text += " A change with no word beside it may be luck."
    if matrix.extractors:
        text += (
            " EE (extraction efficacy) is an extractor's mean over the targets. TE (target "
            "evolvability) is a target's mean over the extractors."
        )
    if _has_cells_outside_te(report.domains):
        text += " A target's mean leaves out the skills that were given."
    return Note(text)


def _has_cells_outside_te(domains: Mapping[str, Domain]) -> bool:
    return any(not cell.in_te for domain in domains.values() for cell in domain.cells)


def _judge_study(matrix: Matrix) -> Iterator[Block]:
    yield Answer("Can a judge tell by reading?", "How often it picked the better of two skills:")
    yield _shares("judge", matrix.judge)
    yield Note(
        "Guessing would be right 50% of the time. The gap is how many points apart two skills "
        "scored, and a small one may itself be chance. Pairs share skills, so they are not "
        "independent."
    )


def _rubric_study(matrix: Matrix) -> Iterator[Block]:
    if any(dimension.beats_chance for dimension in matrix.dimensions):
        text = "Some beat chance."
    else:
        text = "None is shown to beat chance, so these are guesses."
    if matrix.rubric:
        text += f" The best are in {matrix.rubric}, which you can give to --rubric."
    text += " How often each picked the better of two other skills:"
    yield Answer("Which qualities go with a gain?", text)
    yield _shares("dimension", matrix.dimensions)


def _shares(heading: str, shares: Sequence[Share]) -> Grid:
    rows = []
    for row in shares:
        interval = f"{percent(row.ci[0])} to {percent(row.ci[1])}" if row.ci else "-"
        rows.append([row.label, str(row.pairs), percent(row.share), interval])
    return Grid([heading, "pairs", "right", "95% interval"], rows)


def _heat_map(report: MatrixReport, name: str, has_extractors: bool) -> Heat:
    """Lay out the cells, with the mean of each row and of each column that has more than one."""
    domain = report.domains[name]
    cells = {}
    for cell in domain.cells:
        # An incomplete report has no comparisons, and so no note to explain a star.
        spot = _cell_spot(cell, with_star=report.complete)
        cells[cell.target, cell.extractor] = replace(spot, opens=link_to(cell, name, report))
    targets = by_target(domain.cells)
    has_row_means = len(domain.ee) > 1
    has_column_means = len(targets) > 1
    header = ["target", *domain.ee]
    if has_row_means:
        header.append("TE" if has_extractors else "mean")
    rows = []
    for target in targets:
        spots = [cells.get((target, column), Spot("-")) for column in domain.ee]
        if has_row_means and target in domain.te:
            spots.append(_spot(domain.te[target], domain.te_ci.get(target)))
        elif has_row_means:
            spots.append(Spot("-"))
        rows.append((target, spots))
    if has_column_means:
        spots = [_spot(mean, domain.ee_ci.get(column)) for column, mean in domain.ee.items()]
        if has_row_means:
            spots.append(Spot(""))
        rows.append(("EE" if has_extractors else "mean", spots))
    return Heat(header, rows)


def _without_intervals(heat: Heat) -> Heat:
    rows = [(label, [replace(spot, below="") for spot in spots]) for label, spots in heat.rows]
    return replace(heat, rows=rows)


def _cell_spot(cell: Cell, with_star: bool) -> Spot:
    mark = _VERDICT_MARKS.get(cell.verdict or "", "")
    if with_star and cell.verdict == "inconclusive" and cell.ci:
        low, high = cell.ci
        if low > 0 or high < 0:
            # The interval alone looks like a verdict, and a note says why there is none.
            mark = "*"
    return _spot(cell.delta, cell.ci, mark)


def _spot(value: float, interval: Interval | None, mark: str = "") -> Spot:
    if interval is None:
        # The nudge rounds a half away from zero, as published tables do.
        return Spot(f"{value * (1 + 1e-12):+.2f}", value)
    low, high = interval
    return Spot(f"{value:+.1f}{mark}", value, f"{_interval_end(low)} to {_interval_end(high)}")


def _interval_end(end: float) -> str:
    """Give whole points, but keep a decimal where the end would look like zero."""
    return f"{end:+.1f}" if 0 < abs(end) < 1 else f"{end:+.0f}"


def cells_csv(domains: Mapping[str, Domain]) -> str:
    """Return the cells as a table that `matrix --table` can read."""
    rows: list[list[Any]] = [["domain", "target", "extractor", "delta", "low", "high", "verdict"]]
    with_in_te = _has_cells_outside_te(domains)
    if with_in_te:
        rows[0].append("in_te")
    for name, domain in domains.items():
        for cell in domain.cells:
            low, high = cell.ci or (None, None)
            row = [name, cell.target, cell.extractor, cell.delta, low, high, cell.verdict]
            if with_in_te:
                row.append("yes" if cell.in_te else "no")
            rows.append(row)
    return as_csv(rows)

"""Lay out a skill's history."""

from collections.abc import Sequence

from skilleval.analysis.history import Point
from skilleval.render.blocks import Grid
from skilleval.render.difference import when
from skilleval.render.figures import percent


class HistoryGrid(Grid, frozen=True):
    """The table of a skill's runs, above which HTML plots their scores."""

    points: Sequence[Point]


def history_grid(points: Sequence[Point]) -> HistoryGrid:
    """List the runs, which come oldest first, with the newest at the top."""
    rows = []
    for n, point in enumerate(points):
        changed = _what_changed(points[n - 1], point) if n else "-"
        baseline = f"{point.baseline} {percent(point.baseline_score)}"
        size = f"{point.cases:,} x {point.repeats:,}"
        rows.append([when(point.started), percent(point.score), baseline, size, changed])
    header = ["started", "score", "baseline", "trials", "what changed"]
    return HistoryGrid(header, rows[::-1], points)


def _what_changed(before: Point, after: Point) -> str:
    changes = []
    if before.version != after.version:
        changes.append("skill")
    if before.conditions != after.conditions:
        changes.append("suite or settings")
    return ", ".join(changes) or "answers only"

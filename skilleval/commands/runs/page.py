"""Write the list of runs, and a skill's history. A line is never broken, so its path copies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skilleval.commands.runs.result import ListedRun, RunList, Series
from skilleval.core.invocation import plain_command
from skilleval.core.text import count, shorten
from skilleval.experiment.results import from_json
from skilleval.render.difference import when
from skilleval.render.figures import percent
from skilleval.render.history import history_grid

_RUNS_SHOWN = 20
_LONGEST_NAME = 32
_GONE = "(replaced or deleted)"


def lines(result: Mapping[str, Any], full: bool) -> Iterator[str]:
    found = from_json(result, RunList)
    if not found.runs:
        whose = found.skill or "this project"
        yield f"There is no run of {whose} yet. `skilleval compare` makes one."
        return
    if not found.history:
        yield from _runs(found.runs, full)
        return
    for series in found.history:
        yield from _history(series, full)
        yield ""
    in_history = {folder for series in found.history for folder in series.folders}
    if others := [run for run in found.runs if run.run not in in_history]:
        yield "Other runs, and reruns that changed nothing"
        yield from _runs(others, full)
        yield ""
    yield "Scores also vary by luck. `skilleval diff` tells whether two runs differ."
    folders = [folder for folder in found.history[0].folders if folder]
    if len(folders) > 1:
        yield f"  For the last two: {plain_command('diff', *folders[-2:]).line()}"


def _runs(runs: Sequence[ListedRun], full: bool) -> Iterator[str]:
    # One gate over a collection saves so many of these that they would bury its failure.
    shown = [run for run in runs if full or not _is_of_an_unchanged_skill(run)]
    yield from _table_of_runs(shown, full)
    if hidden := len(runs) - len(shown):
        yield f"... and {count(hidden, 'gate')} of an unchanged skill, which --full lists."


def _is_of_an_unchanged_skill(run: ListedRun) -> bool:
    """Tell whether a gate passed with no model, as it does only where nothing changed."""
    return run.gate == "pass" and run.model is None


def _table_of_runs(runs: Sequence[ListedRun], full: bool) -> Iterator[str]:
    rows = [
        [
            when(run.started),
            shorten(run.command or "-", _LONGEST_NAME),
            shorten(run.skill or run.suite or "-", _LONGEST_NAME),
            shorten(run.model or "-", _LONGEST_NAME),
            percent(run.score),
            _outcome(run),
            run.run or _GONE,
        ]
        for run in runs
    ]
    return _table(["started", "command", "skill", "model", "score", "result", "run"], rows, full)


def _outcome(run: ListedRun) -> str:
    if run.status != "complete":
        return run.status
    if run.gate:
        return run.gate
    if run.verdict == "inconclusive" and run.these_cases != "inconclusive":
        return f"{run.these_cases} on these cases"
    return run.verdict or run.status


def _history(series: Series, full: bool) -> Iterator[str]:
    yield f"{series.skill} ({series.skill_path}) on {series.suite_path}, {series.model}"
    grid = history_grid(series.points)
    folders = reversed(series.folders)
    rows = [[*row, folder or _GONE] for row, folder in zip(grid.rows, folders, strict=True)]
    yield from _table([*grid.header, "run"], rows, full)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], full: bool) -> Iterator[str]:
    shown = rows if full else rows[:_RUNS_SHOWN]
    widths = [max(map(len, column)) for column in zip(header, *shown, strict=True)]
    for row in (header, *shown):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        yield "  ".join(cells).rstrip()
    if len(shown) < len(rows):
        yield f"... and {count(len(rows) - len(shown), 'older run')}, which --full lists."

"""Write the blocks that are tables.

Each cell carries its column's heading, which page.css shows where a narrow screen stacks a row.
"""

import math
from collections.abc import Sequence

from skilleval.core.records import replace
from skilleval.core.text import points
from skilleval.render.blocks import (
    Forest,
    Grid,
    Heat,
    RankedCell,
    RankedRow,
    Ranking,
    SectionGrid,
    Spot,
)
from skilleval.render.figures import span
from skilleval.render.html.escaping import address, each_in, escaped
from skilleval.render.html.plots import interval_plot
from skilleval.render.html.sections import section_text
from skilleval.render.html.shown_run import ShownRun

_GREEN = "40 160 80"
_RED = "220 50 50"
_MOST_OPAQUE = 0.55
# A table with more columns is stacked on a narrow screen.
_COLUMNS_ON_A_PHONE = 3
# A longer cell may break into lines.
_LONGEST_UNBROKEN = 24


def grid_table(grid: Grid, run: ShownRun) -> str:
    classes = _column_classes(grid)
    rows = []
    for label, *texts in grid.rows:
        cells = "".join(
            _cell(escaped(text), heading, css_class)
            for text, heading, css_class in zip(texts, grid.header[1:], classes[1:], strict=False)
        )
        section = label if isinstance(grid, SectionGrid) else None
        rows.append(_section_row(label, cells, len(grid.header), section, run))
    header = "".join(
        f'<th class="{css_class}">{escaped(heading)}</th>'
        for heading, css_class in zip(grid.header, classes, strict=True)
    )
    is_wide = len(grid.header) > _COLUMNS_ON_A_PHONE
    return _table(header, rows, "stacks" if is_wide else "narrow")


def ranking_table(ranking: Ranking, run: ShownRun) -> str:
    classes = _column_classes(replace(ranking, narrow_columns=None).as_grid())
    header = "".join(
        f'<th class="{css_class}"><button type="button">{escaped(heading)}</button></th>'
        for heading, css_class in zip(ranking.header, classes, strict=True)
    )
    rows = [_ranked_row(row, ranking.header, classes, run) for row in ranking.rows]
    return _table(header, rows, "ranking stacks")


def _ranked_row(
    row: RankedRow, header: Sequence[str], classes: Sequence[str], run: ShownRun
) -> str:
    cells = []
    for column, cell in enumerate(row.cells):
        content = escaped(cell.text)
        if column == 0 and row.stage is not None and not run.is_stage:
            content = f'<a href="{address(stage=row.stage)}">{content}</a>'
        cells.append(_cell(content, header[column], classes[column], _sort_value(cell)))
    return f'<tr data-tone="{row.tone}">{"".join(cells)}</tr>'


def _sort_value(cell: RankedCell) -> str:
    if cell.value is None or math.isnan(cell.value):
        return ""
    # JavaScript spells infinity otherwise than Python does.
    number = str(float(cell.value)).replace("inf", "Infinity")
    return f' data-value="{number}"'


def heat_table(heat: Heat, run: ShownRun) -> str:
    rows = []
    for label, spots in heat.rows:
        cells = "".join(
            _heat_cell(spot, heading, heat.depth(spot), run)
            for spot, heading in zip(spots, heat.header[1:], strict=True)
        )
        rows.append(f"<tr><td>{escaped(label)}</td>{cells}</tr>")
    table = _table(each_in("th", heat.header), rows, "heat")
    if any(spot.opens for _, spots in heat.rows for spot in spots) and not run.is_stage:
        table += '<p class="note">Click a cell to open its comparison and its cases.</p>'
    return table


def _heat_cell(spot: Spot, heading: str, depth: float, run: ShownRun) -> str:
    if not spot.text:
        return "<td></td>"
    content = f"{escaped(spot.text)}<small>{escaped(spot.below)}</small>"
    if spot.opens and not run.is_stage:
        target = address(stage=spot.opens.stage, arm=spot.opens.arm)
        content = f'<a href="{target}">{content}</a>'
    colour = _GREEN if depth > 0 else _RED
    style = f"background: rgb({colour} / {_MOST_OPAQUE * abs(depth):.2f})"
    return _cell(content, heading, attributes=f' style="{style}"')


def forest_table(forest: Forest, run: ShownRun, limit: float) -> str:
    """Write a forest whose intervals are drawn from -`limit` to `limit`."""
    headings = [forest.heading, forest.detail, "change", "95% interval"]
    scale = each_in("span", [points(-limit), points(0), points(limit)])
    header = f'{each_in("th", headings)}<th><div class="scale">{scale}</div></th><th></th>'
    rows = []
    for each in forest.estimates:
        cells = each_in("td", [each.detail, points(each.row.delta), span(each.row)])
        cells += f'<td class="{each.tone}">{interval_plot(each.row, limit, run.report.margin)}</td>'
        cells += f'<td class="{each.tone}">{escaped(each.verdict)}</td>'
        rows.append(_section_row(each.label, cells, len(headings) + 2, each.section, run))
    return _table(header, rows, "forest")


def _section_row(label: str, cells: str, columns: int, section: str | None, run: ShownRun) -> str:
    """Write a row. If it is about a section of the skill, its label opens that section's text."""
    text = None if section is None else section_text(run.manifest.skill, section)
    if text is None:
        return f"<tr><td>{escaped(label)}</td>{cells}</tr>"
    button = f'<button type="button" class="opener" aria-expanded="false">{escaped(label)}</button>'
    return (
        f"<tr><td>{button}</td>{cells}</tr>"
        f'<tr class="section" hidden><td colspan="{columns}"><pre>{escaped(text)}</pre></td></tr>'
    )


def _column_classes(grid: Grid) -> list[str]:
    """Tell the columns of figures from those of words, and from those of whole sentences."""
    classes = []
    for column in range(len(grid.header)):
        texts = [row[column] for row in grid.rows if column < len(row) and row[column]]
        words = [text for text in texts if text[0].isalpha()]
        if any(len(text) > _LONGEST_UNBROKEN for text in texts):
            classes.append("prose")
        elif 2 * len(words) > len(texts):
            classes.append("words")
        else:
            classes.append("figures")
    return classes


def _cell(content: str, heading: str, css_class: str = "", attributes: str = "") -> str:
    return f'<td class="{css_class}" data-label="{escaped(heading)}"{attributes}>{content}</td>'


def _table(header: str, rows: Sequence[str], css_class: str) -> str:
    inside = f"<thead><tr>{header}</tr></thead><tbody>{''.join(rows)}</tbody>"
    return f'<div class="wide"><table class="{css_class}">{inside}</table></div>\n'

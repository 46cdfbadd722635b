"""Draw a page in a terminal. Text goes in as rich Text, so that none of it is read as markup."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from skilleval.analysis.report import Comparison
from skilleval.core.text import points, visible
from skilleval.render.blocks import (
    Answer,
    Block,
    Bullets,
    Diff,
    Fold,
    Forest,
    Grid,
    Heat,
    Note,
    Texts,
    Title,
    axis_limit,
)
from skilleval.render.figures import span

_STYLES = {"good": "green", "bad": "red", "unsure": "yellow", "plain": ""}
_PROSE_WIDTH = 100
# What a forest's columns take, but for the label and the drawing.
_FIGURES = 47


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style=style)


def draw(blocks: Sequence[Block], console: Console) -> None:
    width, limit = min(console.width, _PROSE_WIDTH), axis_limit(blocks)
    forests = [block for block in blocks if isinstance(block, Forest)]
    labels = [text for f in forests for text in (f.heading, *(e.label for e in f.estimates))]
    label = min(max(map(cell_len, labels), default=0), max(12, width - _FIGURES - 11))
    for block in blocks:
        if isinstance(block, Title):
            if block is not blocks[0]:
                console.print()
            console.print(plain(block.text, "bold"), width=width)
        elif isinstance(block, Answer):
            parts = (plain(f"{block.question} ", "bold"), plain(block.text, _STYLES[block.tone]))
            console.print()
            console.print(Text.assemble(*parts), width=width)
        elif isinstance(block, Note):
            parts = (plain(block.label and f"{block.label} ", "yellow"), plain(block.text))
            # A command or a path must stay on one line to be copied.
            text = Text.assemble(*parts, style="" if block.label else "dim")
            console.print(text, width=width, soft_wrap=block.local)
        elif isinstance(block, Heat):
            for columns in _fitting(block, console.width):
                console.print(Padding(_heat(block, columns), (0, 0, 0, 1), expand=False))
        elif not isinstance(block, Texts | Fold):
            if isinstance(block, Diff):
                table = _diff(block)
            elif isinstance(block, Forest):
                table = _forest(block, limit, label, width, block is forests[0])
            else:
                table = _grid(block) if isinstance(block, Grid) else _bullets(block, width)
            console.print(Padding(table, (0, 0, 0, 1), expand=False))


def _bullets(bullets: Bullets, width: int) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column()
    table.add_column(max_width=width - 3, overflow="fold")
    for item in bullets.items:
        table.add_row("-", plain(item))
    return table


def _table() -> Table:
    return Table(box=None, padding=(0, 1, 0, 0), pad_edge=False, header_style="dim")


def _grid(grid: Grid) -> Table:
    table = _table()
    table.padding = (0, 2, 0, 0)
    for n, heading in enumerate(grid.header):
        words = n == 0 or all(row[n][:1].isalpha() for row in grid.rows)
        table.add_column(plain(heading), justify="left" if words else "right", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(plain, row))
    return table


def _diff(diff: Diff) -> Table:
    table = Table.grid(padding=(0, 1))
    for overflow in ("crop", "crop", "fold"):
        table.add_column(overflow=overflow)
    for line in diff.lines:
        style = {"+": "green", "-": "red", " ": "dim"}[line.sign]
        table.add_row(
            plain(line.edit or "", "dim"), plain(line.sign, style), plain(line.text, style)
        )
    return table


def _fitting(heat: Heat, width: int) -> list[list[int]]:
    """The columns, in as many tables as it takes to break no name."""
    labels = max(cell_len(label) for label in (heat.header[0], *(row[0] for row in heat.rows)))
    tables, used = list[list[int]](), width
    for n, heading in enumerate(heat.header[1:]):
        texts = [text for _, spots in heat.rows for text in (spots[n].text, spots[n].below)]
        size = max(map(cell_len, [heading, *texts])) + 1
        if (used := used + size) >= width:
            tables, used = [*tables, []], labels + 1 + size
        tables[-1].append(n)
    return tables


def _heat(heat: Heat, columns: Sequence[int]) -> Table:
    table = _table()
    table.add_column(plain(heat.header[0]), overflow="fold")
    for n in columns:
        table.add_column(plain(heat.header[n + 1]), justify="right", overflow="fold")
    for label, spots in heat.rows:
        cells = []
        for spot in (spots[n] for n in columns):
            pale = round(255 - 150 * abs(depth := heat.depth(spot)))
            colour = f"rgb({pale},235,{pale})" if depth > 0 else f"rgb(255,{pale},{pale})"
            cell = plain(spot.text, f"black on {colour}" if depth else "")
            cells.append(Text.assemble(cell, plain(spot.below and f"\n{spot.below}", "dim")))
        table.add_row(plain(label), *cells)
    return table


def _forest(forest: Forest, limit: float, label: int, width: int, first: bool) -> Table:
    cells = (min(31, max(9, width - label - _FIGURES)) - 1) | 1
    ends, half = points(limit, sign=False), cells // 2
    axis = f"{'-' + ends:<{half}}0{'+' + ends:>{half}}"
    table = _table()
    table.add_column(plain(forest.heading), width=label, overflow="fold")
    for heading, size in ((forest.detail, 10), ("change", 6), ("95% interval", 12)):
        table.add_column(heading if first else "", justify="right", min_width=size, no_wrap=True)
    table.add_column(axis if first else "", width=cells, no_wrap=True)
    table.add_column(no_wrap=True)
    for each in forest.estimates:
        row, style = each.row, _STYLES[each.tone]
        table.add_row(
            plain(each.label),
            each.detail,
            points(row.delta),
            span(row),
            Text(_drawing(row, limit, cells), style=style),
            plain(each.verdict, style),
        )
    return table


def _drawing(row: Comparison, limit: float, cells: int) -> str:
    middle = cells // 2

    def cell(value: float) -> int:
        steps = round(max(-1, min(1, value / limit)) * middle)
        # Only 0 itself stands on the zero line.
        return middle + (steps or (value > 0) - (value < 0))

    marks = [" "] * cells
    for n in range(cell(row.ci[0]), cell(row.ci[1]) + 1):
        marks[n] = "─"
    marks[middle] = "┼" if row.ci[0] <= 0 <= row.ci[1] else "│"
    marks[0] = "<" if row.ci[0] < -limit else marks[0]
    marks[-1] = ">" if row.ci[1] > limit else marks[-1]
    marks[cell(row.delta)] = "●"
    return "".join(marks)

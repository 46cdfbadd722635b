"""Draw a page in a terminal. Text goes in as rich Text, so that none of it is read as markup."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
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
    Forest,
    Grid,
    Heat,
    Note,
    Ranking,
    Spot,
    Step,
    Title,
    axis_limit,
)
from skilleval.render.figures import span

_STYLES = {"good": "green", "bad": "red", "unsure": "yellow", "plain": ""}
_DIFF_STYLES = {"+": "green", "-": "red", " ": "dim"}
_PROSE_WIDTH = 100
_QUOTED_COMMAND = re.compile(r"`skilleval [^`\n]*`")
# It stands for a space at which no line may break. `visible` lets no text hold it.
_GLUE = "\uffff"
# A forest's columns are this wide in all, without the label and the drawing.
_FIGURES_WIDTH = 47
_NARROWEST_LABEL = 12
# A long label is folded, to leave this much room for the drawing.
_ROOM_FOR_DRAWING = 11
_NARROWEST_DRAWING = 9
_WIDEST_DRAWING = 31


class _ForestLayout(Struct, frozen=True):
    """The scale and the widths that all forests of a page share, so that they line up."""

    limit: float
    label_width: int
    drawing_width: int


def plain(text: str, style: str = "") -> Text:
    """Make text that can act neither as markup nor on the terminal."""
    return Text(visible(text), style=style)


def draw(blocks: Sequence[Block], console: Console) -> None:
    """Print a page, without the blocks that only HTML draws."""
    width = min(console.width, _PROSE_WIDTH)
    forests = [block for block in blocks if isinstance(block, Forest)]
    layout = _forest_layout(forests, width)
    # The first forest under each title has the headings, and those below it line up with it.
    needs_headings = True
    previous = None
    for block in blocks:
        if _opens_the_notes(block, previous):
            console.print()
        previous = block
        if isinstance(block, Title):
            needs_headings = True
            if block is not blocks[0]:
                console.print()
            console.print(plain(block.text, "bold"), width=width)
        elif isinstance(block, Answer):
            console.print()
            _print_prose(_answer(block), console, width)
            _print_steps(block.steps, console)
        elif isinstance(block, Note) and block.local:
            # A command or a path must stay on one line to be copied.
            console.print(_note(block), soft_wrap=True)
        elif isinstance(block, Note):
            _print_prose(_note(block), console, width)
            _print_steps(block.steps, console)
        elif isinstance(block, Forest):
            console.print(_indented(_forest(block, layout, with_headings=needs_headings)))
            needs_headings = False
        elif isinstance(block, Grid):
            console.print(_indented(_grid(block)))
        elif isinstance(block, Ranking):
            # Its names are long, and one that is broken over two lines cannot be copied.
            console.print(_indented(_grid(block.as_grid(), gap=1 if width < _PROSE_WIDTH else 2)))
        elif isinstance(block, Bullets):
            _print_bullets(block, console, width)
        elif isinstance(block, Diff):
            console.print(_indented(_diff(block)))
        elif isinstance(block, Heat):
            for columns in _columns_that_fit(block, console.width):
                console.print(_indented(_heat(block, columns)))


def _opens_the_notes(block: Block, previous: Block | None) -> bool:
    """Tell whether a warning follows an answer, and needs a blank line to set it apart."""
    return isinstance(block, Note) and bool(block.label) and isinstance(previous, Answer)


def _indented(table: Table) -> Padding:
    return Padding(table, (0, 0, 0, 1), expand=False)


def _answer(answer: Answer) -> Text:
    question = plain(f"{answer.question} ", "bold")
    return Text.assemble(question, plain(answer.text, _STYLES[answer.tone]))


def _note(note: Note) -> Text:
    if note.label:
        return Text.assemble(plain(f"{note.label} ", "yellow"), plain(note.text))
    return plain(note.text, "dim")


def _lines_of(prose: Text, console: Console, width: int) -> Iterator[Text]:
    """Wrap a paragraph, but never within a command that it quotes."""
    glued = prose.copy()
    glued.plain = _QUOTED_COMMAND.sub(lambda found: found[0].replace(" ", _GLUE), prose.plain)
    commands = [word for word in glued.plain.split() if _GLUE in word]
    for line in glued.wrap(console, max([width, *map(cell_len, commands)])):
        line.plain = line.plain.replace(_GLUE, " ")
        line.rstrip()
        yield line


def _print_prose(prose: Text, console: Console, width: int) -> None:
    for line in _lines_of(prose, console, width):
        console.print(line, soft_wrap=True)


def _print_steps(steps: Sequence[Step], console: Console) -> None:
    for step in steps:
        line = Text.assemble(plain(f"  {step.purpose}: ", "dim"), plain(step.command.line()))
        console.print(line, soft_wrap=True)
    for reminder in dict.fromkeys(step.command.reminder() for step in steps):
        if reminder:
            console.print(plain(f"  {reminder}", "dim"), soft_wrap=True)


def _print_bullets(bullets: Bullets, console: Console, width: int) -> None:
    for item in bullets.items:
        margin = " - "
        for line in _lines_of(plain(item), console, width - len(margin)):
            console.print(Text.assemble(margin, line), soft_wrap=True)
            margin = " " * len(margin)


def _table(gap: int = 1) -> Table:
    return Table(box=None, padding=(0, gap, 0, 0), pad_edge=False, header_style="dim")


def _grid(grid: Grid, gap: int = 2) -> Table:
    table = _table(gap)
    for column, heading in enumerate(grid.header):
        holds_words = column == 0 or all(row[column][:1].isalpha() for row in grid.rows)
        table.add_column(
            plain(heading), justify="left" if holds_words else "right", overflow="fold"
        )
    for row in grid.rows:
        table.add_row(*map(plain, row))
    return table


def _diff(diff: Diff) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(overflow="crop")
    table.add_column(overflow="crop")
    table.add_column(overflow="fold")
    for line in diff.lines:
        style = _DIFF_STYLES[line.sign]
        edit = plain(line.edit or "", "dim")
        table.add_row(edit, plain(line.sign, style), plain(line.text, style))
    return table


def _columns_that_fit(heat: Heat, width: int) -> list[list[int]]:
    """Share out a heat map's columns among as many tables as it takes to break no name."""
    labels = [heat.header[0], *(label for label, _ in heat.rows)]
    label_width = max(map(cell_len, labels)) + 1
    tables: list[list[int]] = []
    used = 0
    for column, heading in enumerate(heat.header[1:]):
        texts = [heading]
        for _, spots in heat.rows:
            texts += [spots[column].text, spots[column].below]
        column_width = max(map(cell_len, texts)) + 1
        if not tables or used + column_width >= width:
            tables.append([])
            used = label_width
        tables[-1].append(column)
        used += column_width
    return tables


def _heat(heat: Heat, columns: Sequence[int]) -> Table:
    table = _table()
    table.add_column(plain(heat.header[0]), overflow="fold")
    for column in columns:
        table.add_column(plain(heat.header[column + 1]), justify="right", overflow="fold")
    for label, spots in heat.rows:
        table.add_row(plain(label), *(_heat_cell(heat, spots[column]) for column in columns))
    return table


def _heat_cell(heat: Heat, spot: Spot) -> Text:
    depth = heat.depth(spot)
    paleness = round(255 - 150 * abs(depth))
    style = ""
    if depth > 0:
        style = f"black on rgb({paleness},235,{paleness})"
    elif depth < 0:
        style = f"black on rgb(255,{paleness},{paleness})"
    below = f"\n{spot.below}" if spot.below else ""
    return Text.assemble(plain(spot.text, style), plain(below, "dim"))


def _forest_layout(forests: Sequence[Forest], width: int) -> _ForestLayout:
    labels = [forest.heading for forest in forests]
    labels += [each.label for forest in forests for each in forest.estimates]
    room = width - _FIGURES_WIDTH
    longest_label = max(map(cell_len, labels), default=0)
    label_width = min(longest_label, max(_NARROWEST_LABEL, room - _ROOM_FOR_DRAWING))
    drawing_width = min(_WIDEST_DRAWING, max(_NARROWEST_DRAWING, room - label_width))
    # The width must be odd, for 0 to stand in the middle.
    if drawing_width % 2 == 0:
        drawing_width -= 1
    return _ForestLayout(axis_limit(forests), label_width, drawing_width)


def _forest(forest: Forest, layout: _ForestLayout, with_headings: bool) -> Table:
    table = _table()
    table.add_column(plain(forest.heading), width=layout.label_width, overflow="fold")
    for heading, width in ((forest.detail, 10), ("change", 6), ("95% interval", 12)):
        shown = heading if with_headings else ""
        table.add_column(shown, justify="right", min_width=width, no_wrap=True)
    axis = _axis(layout) if with_headings else ""
    table.add_column(axis, width=layout.drawing_width, no_wrap=True)
    table.add_column(no_wrap=True)
    for each in forest.estimates:
        style = _STYLES[each.tone]
        table.add_row(
            plain(each.label),
            each.detail,
            points(each.row.delta),
            span(each.row),
            Text(_drawing(each.row, layout), style=style),
            plain(each.verdict, style),
        )
    return table


def _axis(layout: _ForestLayout) -> str:
    end = points(layout.limit, sign=False)
    half = layout.drawing_width // 2
    return f"-{end}".ljust(half) + "0" + f"+{end}".rjust(half)


def _drawing(row: Comparison, layout: _ForestLayout) -> str:
    """Draw an interval as a line, with a dot at the observed difference."""
    low, high = row.ci
    marks = [" "] * layout.drawing_width
    for place in range(_place_of(low, layout), _place_of(high, layout) + 1):
        marks[place] = "─"
    marks[_place_of(0, layout)] = "┼" if low <= 0 <= high else "│"
    if low < -layout.limit:
        marks[0] = "<"
    if high > layout.limit:
        marks[-1] = ">"
    marks[_place_of(row.delta, layout)] = "●"
    return "".join(marks)


def _place_of(value: float, layout: _ForestLayout) -> int:
    middle = layout.drawing_width // 2
    steps = round(max(-1, min(1, value / layout.limit)) * middle)
    # Only 0 itself stands on the zero line.
    if steps == 0 and value != 0:
        steps = 1 if value > 0 else -1
    return middle + steps

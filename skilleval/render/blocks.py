"""The parts of a page. Each report is laid out once in these, and each format draws them.

Every string in them is plain text, and may come from a user or a model.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skilleval.analysis.report import Comparison
from skilleval.core.invocation import Invocation
from skilleval.render.figures import percent

Tone = Literal["good", "bad", "unsure", "plain"]
TONES: dict[str, Tone] = {
    "better": "good",
    "worse": "bad",
    "equivalent": "plain",
    "inconclusive": "unsure",
}
# A heat map's full colour stands for at least this many points, so that small values stay pale.
_LEAST_HEAT_SCALE = 10
_AXIS_LIMITS = (0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
# The long interval of fewer cases runs off the scale, so that it does not squeeze the rest.
_FEWEST_CASES_ON_SCALE = 10


class DiffLine(Struct, frozen=True):
    sign: Literal["+", "-", " "]
    text: str
    edit: str | None = None


class Title(Struct, frozen=True):
    text: str


class Step(Struct, frozen=True):
    """A command to run. It names paths and servers, so pages that are shared leave it out."""

    purpose: str
    command: Invocation


class Answer(Struct, frozen=True):
    question: str
    text: str
    tone: Tone = "plain"
    steps: Sequence[Step] = ()


class Estimate(Struct, frozen=True):
    """One row of a forest plot."""

    label: str
    row: Comparison
    detail: str
    verdict: str
    tone: Tone
    # In HTML, the row opens the text of this section of the run's skill.
    section: str | None = None


class Forest(Struct, frozen=True):
    """A forest plot: a table of differences, each with its interval drawn as a line."""

    heading: str
    estimates: Sequence[Estimate]
    # This heads the column of the estimates' `detail`.
    detail: str = "score"


class Bullets(Struct, frozen=True):
    items: Sequence[str]


class Grid(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class CostGrid(Grid, frozen=True):
    """The table of each arm's score and costs, under which HTML plots gain against cost."""


class SectionGrid(Grid, frozen=True):
    """A table whose first column names the skill's sections. In HTML, a row opens its text."""


class RankedCell(Struct, frozen=True):
    text: str
    # A column is sorted by its values, with the cells that have none last. If no cell of a column
    # has one, it is sorted by its text.
    value: float | None = None


class RankedRow(Struct, frozen=True):
    cells: Sequence[RankedCell]
    tone: Tone = "plain"
    # In HTML, the row opens the report of the run in the folder stages/NAME.
    stage: str | None = None


class Ranking(Struct, frozen=True):
    """A table that HTML lets the reader sort. The other formats keep its rows in this order."""

    header: Sequence[str]
    rows: Sequence[RankedRow]
    # Only HTML has room for the columns after the first so many. None means that all fit.
    narrow_columns: int | None = None

    def as_grid(self) -> Grid:
        shown = slice(self.narrow_columns)
        rows = [[cell.text for cell in row.cells[shown]] for row in self.rows]
        return Grid(self.header[shown], rows)


class StageLink(Struct, frozen=True):
    """A way into the run in the folder stages/NAME. Only HTML follows it."""

    stage: str
    # With an arm, it opens that arm's cases, under `lead` in place of the stage's own report.
    arm: str = ""
    lead: Sequence["Block"] = ()


class Spot(Struct, frozen=True):
    """One cell of a heat map."""

    text: str
    # The value, in points, sets the cell's colour.
    value: float = 0.0
    below: str = ""
    opens: StageLink | None = None


class Heat(Struct, frozen=True):
    """A heat map: a table whose cells are coloured by their values."""

    header: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Spot]]]

    def depth(self, spot: Spot) -> float:
        """Return the strength of a cell's colour, from -1 to 1."""
        sizes = [abs(each.value) for _, spots in self.rows for each in spots]
        return spot.value / max(_LEAST_HEAT_SCALE, *sizes)


class Note(Struct, frozen=True):
    text: str
    # A note with a label is drawn to stand out.
    label: str = ""
    # A local note names paths on this machine, so pages that are shared leave it out.
    local: bool = False
    steps: Sequence[Step] = ()


class Diff(Struct, frozen=True):
    """Changed lines, each of which links to the Fold that its `edit` names."""

    lines: Sequence[DiffLine]


class Texts(Struct, frozen=True):
    """Texts with headings, side by side. Only HTML draws them."""

    columns: Sequence[tuple[str, str]]


class Fold(Struct, frozen=True):
    """Blocks that stay hidden until the reader opens them. Only HTML draws them."""

    name: str
    heading: str
    blocks: Sequence["Block"]


class SkillEdit(Struct, frozen=True):
    """The diff between two arms' skills, beside the cases that fell. Only HTML draws it."""

    arm: str
    baseline: str
    # In these cases, a check is shown to have broken.
    confirmed: Sequence[str] = ()


HtmlOnly = Texts | Fold | SkillEdit
Block = Title | Answer | Forest | Bullets | Grid | Ranking | Heat | Note | Diff | HtmlOnly


def estimate(label: str, row: Comparison) -> Estimate:
    before = percent(row.baseline_score).removesuffix("%")
    scores = f"{before} → {percent(row.arm_score):>4}"
    return Estimate(label, row, scores, starred(row.verdict, row), TONES[row.verdict])


def starred(verdict: str, row: Comparison) -> str:
    """Add the star that points to a footnote, if something held the row's verdict back."""
    return f"{verdict}*" if row.held_back_by else verdict


def axis_limit(blocks: Sequence[Block]) -> float:
    """Choose one scale for all of a page's intervals, so that their lengths compare."""
    rows = [each.row for block in blocks if isinstance(block, Forest) for each in block.estimates]
    values = [row.delta for row in rows]
    for row in rows:
        if row.cases >= _FEWEST_CASES_ON_SCALE or row is rows[0]:
            values += row.ci
    largest = max(map(abs, values), default=0)
    for limit in _AXIS_LIMITS:
        if limit >= largest:
            return limit
    return largest

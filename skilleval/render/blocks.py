"""The parts of a page. Each report is laid out once in these, and each format draws them.

Every string in them is plain text, and may come from a user or a model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from skilleval.analysis.report import Comparison
from skilleval.render.figures import percent

Tone = Literal["good", "bad", "unsure", "plain"]
TONES: dict[str, Tone] = {
    "better": "good",
    "worse": "bad",
    "equivalent": "plain",
    "inconclusive": "unsure",
}


@dataclass(frozen=True)
class DiffLine:
    sign: Literal["+", "-", " "]
    text: str
    edit: str | None = None


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Estimate:
    label: str
    row: Comparison
    detail: str
    verdict: str
    tone: Tone


@dataclass(frozen=True)
class Forest:
    """Differences with drawn intervals."""

    heading: str
    estimates: Sequence[Estimate]
    # The heading of the estimates' `detail`.
    detail: str = "score"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Spot:
    text: str
    # Sets its colour.
    value: float = 0.0
    below: str = ""


@dataclass(frozen=True)
class Heat:
    header: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Spot]]]

    def depth(self, spot: Spot) -> float:
        """From -1 to 1. The scale is at least 10 points, so that small values stay pale."""
        return spot.value / max(10, *(abs(s.value) for _, spots in self.rows for s in spots))


@dataclass(frozen=True)
class Note:
    text: str
    # With one, the note is to stand out.
    label: str = ""
    # About paths on this machine: of no use on a page that is shared.
    local: bool = False


@dataclass(frozen=True)
class Diff:
    """Each line leads to the Fold that its `edit` names."""

    lines: Sequence[DiffLine]


@dataclass(frozen=True)
class Texts:
    """Headed texts, side by side. For HTML only."""

    columns: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Fold:
    """Closed until it is opened. For HTML only."""

    name: str
    heading: str
    blocks: Sequence["Block"]


Block = Title | Answer | Forest | Bullets | Grid | Heat | Note | Diff | Texts | Fold


def estimate(label: str, row: Comparison) -> Estimate:
    scores = f"{percent(row.baseline_score)[:-1]} → {percent(row.arm_score):>4}"
    verdict = row.verdict + "*" * bool(row.held_back_by)
    return Estimate(label, row, scores, verdict, TONES[row.verdict])


def axis_limit(blocks: Sequence[Block]) -> float:
    """One scale for all of a page's intervals, so that lengths compare."""
    rows = [each.row for block in blocks if isinstance(block, Forest) for each in block.estimates]
    # The long interval of a few cases runs off the scale, and does not squeeze the rest.
    ends = [end for row in rows if row.cases >= 10 or row is rows[0] for end in row.ci]
    reach = max(map(abs, [0, *ends, *(row.delta for row in rows)]))
    return next(limit for limit in (0.1, 0.2, 0.3, 0.5, 0.75, 1.0, reach) if limit >= reach)

"""Lay out the rows of an audit as a table."""

from collections import Counter
from collections.abc import Mapping, Sequence

from skilleval.commands.audit.result import Action, SkillRow
from skilleval.core.records import replace
from skilleval.core.text import points
from skilleval.render.blocks import RankedCell, RankedRow, Ranking, Tone
from skilleval.render.figures import PRICED_TRIALS, dollars
from skilleval.render.trials_csv import as_csv

_HEADER = ("skill", "gain", "range", "claim", "tokens", "cost", "to do")
_CLAIMS = {"inconclusive": "unclear", "equivalent": "same"}
_TONES: Mapping[Action, Tone] = {
    "keep": "good",
    "fix": "bad",
    "retire": "bad",
    "add cases": "unsure",
    "rerun": "unsure",
}
_NOTHING = RankedCell("-")
_PLAIN_FIELDS = (
    "name",
    "path",
    "suite",
    "verdict",
    "these_cases",
    "action",
    "cases",
    "score",
    "baseline_score",
    "delta",
    "tokens_added",
    "cost_added",
    "spent",
    "reason",
)


def ranking(rows: Sequence[SkillRow]) -> Ranking:
    namesakes = Counter(row.name for row in rows)
    table = []
    for row in rows:
        label = row.name if namesakes[row.name] == 1 else row.path
        cells = [RankedCell(label), *_gain(row), _claim(row), *_costs(row)]
        cells += [RankedCell(row.action), RankedCell(row.whole_reason)]
        table.append(RankedRow(cells, _TONES[row.action], row.stage))
    return Ranking((*_HEADER, "why"), table, narrow_columns=len(_HEADER))


def _gain(row: SkillRow) -> list[RankedCell]:
    if row.delta is None or row.ci is None:
        return [_NOTHING, _NOTHING]
    low, high = row.ci
    ends = f"{points(low)} to {points(high)}"
    return [RankedCell(points(row.delta), row.delta), RankedCell(ends, low)]


def _claim(row: SkillRow) -> RankedCell:
    if row.delta is None and row.verdict != "untested":
        return _NOTHING
    word = _CLAIMS.get(row.firmest, row.firmest)
    if row.claim == "on these cases":
        word += " here"
    return RankedCell(f"{word}*" if row.left_out or row.skill_only_checks else word)


def _costs(row: SkillRow) -> list[RankedCell]:
    tokens = _NOTHING
    if row.tokens_added is not None:
        tokens = RankedCell(f"{round(row.tokens_added):,}", row.tokens_added)
    cost = _NOTHING
    if row.cost_added is not None:
        sign = "-" if row.cost_added < 0 else ""
        cost = RankedCell(sign + dollars(abs(PRICED_TRIALS * row.cost_added)), row.cost_added)
    return [tokens, cost]


def as_spreadsheet(rows: Sequence[SkillRow]) -> str:
    lines = [[*_PLAIN_FIELDS, "ci_low", "ci_high"]]
    for row in rows:
        shown = replace(row, reason=row.whole_reason)
        values = [getattr(shown, name) for name in _PLAIN_FIELDS]
        lines.append([*values, *(row.ci or (None, None))])
    return as_csv(lines)

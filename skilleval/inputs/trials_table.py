"""Read a table of trials that another harness made."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from skilleval.core.calls import Usage
from skilleval.core.inputs import Case
from skilleval.core.text import closest, listing, shorten, suggest
from skilleval.core.trials import Trial
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.limits import ENOUGH_ERRORS, MAX_TRIALS_BYTES
from skilleval.inputs.table_file import column_name, read_table
from skilleval.inputs.tree import Map

METRIC_PREFIX = "metric:"
UNSCORED = "unscored"
_REQUIRED = ("case", "arm", "score")
_OPTIONAL = ("repeat", "stratum", "group")
USAGE_COLUMNS = ("input_tokens", "output_tokens", "cost", "latency")
_WORDS = {"true": 1.0, "pass": 1.0, "false": 0.0, "fail": 0.0}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", UNSCORED)
# The flags, in a table that `report` wrote, of a trial that has no whole answer.
_NO_ANSWER = re.compile(r"\b(cut_off|context_overflow|empty)\b")


@dataclass
class TrialGroup:
    cases: dict[str, Case] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _cell(row: Map, name: str) -> str:
    text = "" if row.get(name) is None else as_text(row[name])
    return unicodedata.normalize("NFC", text).strip()


def read_trials(findings: Findings, by: Sequence[str] = ()) -> dict[str, TrialGroup]:
    """By the values in the columns `by`. With none, the one group is named ''."""
    rows = read_table(findings, _REQUIRED, MAX_TRIALS_BYTES)
    if not rows and not findings.errors:
        findings.error(
            None, "The table has no trials.", "It needs the columns case, arm and score."
        )
    columns = list(dict.fromkeys(name for row in rows for name in row))
    by = [column_name(name) for name in by]
    for name in (*_REQUIRED, *by) if rows else ():
        if name not in columns:
            findings.error(None, f"There is no column '{name}'.", suggest(name, columns))
    findings.raise_errors()
    for name in columns:
        near = closest(name, _OPTIONAL, 0.75)
        if near and near not in columns and name not in by:
            findings.warn(
                None,
                f"The column '{name}' is not used.",
                f"Did you mean '{near}'?",
                kind="unused_column",
            )
    if any("," in _cell(row, "score") for row in rows):
        _to_decimal_points(rows)
    groups: dict[str, list[Map]] = defaultdict(list)
    for row in rows:
        groups[" / ".join(_cell(row, name) or "(empty)" for name in by)].append(row)
    read = {name: _read_group(groups[name], columns, findings) for name in groups}
    findings.raise_errors()
    return read


def _to_decimal_points(rows: list[Map]) -> None:
    """Where scores have decimal commas, 1.200 is over a thousand and 1,200 is not."""
    for row in rows:
        for column in row.keys() & set(USAGE_COLUMNS):
            if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})*(,\d+)?", text := _cell(row, column)):
                row[column] = text.replace(".", "").replace(",", ".")


def _read_group(rows: list[Map], columns: list[str], findings: Findings) -> TrialGroup:
    group, seen = TrialGroup(), Counter[tuple[str, str]]()
    # By length first, so that 10 comes after 9.
    labels = sorted({_cell(row, "repeat") for row in rows}, key=lambda text: (len(text), text))
    repeats = {label: n for n, label in enumerate(labels)}
    first: dict[tuple[str, str, str], Map] = {}
    for row in rows:
        if len(findings.errors) > ENOUGH_ERRORS:
            break
        name, arm, label = (_cell(row, column) for column in ("case", "arm", "repeat"))
        if not name or not arm:
            findings.error(row.line, f"This row has no {'arm' if name else 'case'}.", "Fill it in.")
            continue
        _add_case(group, row, findings)
        earlier = first.setdefault((name, arm, label), row)
        if earlier is not row and labels != [""]:
            message = f"Case '{name}', arm '{arm}', repeat '{label}' is on line {earlier.line} too."
            findings.error(row.line, message, _by_hint(row, earlier) or "Remove one.")
        elif earlier is not row and not group.warnings and (hint := _by_hint(row, earlier)):
            group.warnings.append(f"Rows of one case and arm were taken as repeats. {hint}")
        metrics = {
            column.removeprefix(METRIC_PREFIX): _number(row, column, findings, most=1)
            for column in columns
            if column.startswith(METRIC_PREFIX) and _cell(row, column)
        }
        usage: dict[str, Any] = {
            c: _number(row, c, findings) for c in USAGE_COLUMNS if c in columns
        }
        for column in usage.keys() & USAGE_COLUMNS[:2]:
            usage[column] = None if usage[column] is None else round(usage[column])
        score = _number(row, "score", findings, most=1)
        trial = Trial(
            case=name,
            arm=arm,
            repeat=seen[name, arm] if labels == [""] else repeats[label],
            score=score,
            metrics={key: value for key, value in metrics.items() if key != "score"},
            error="its score is empty" if score is None else None,
            usage=Usage(**usage) if usage and score is not None else None,
            blank=bool(_NO_ANSWER.search(_cell(row, "flags"))),
        )
        group.trials.append(trial)
        seen[name, arm] += 1
    for column in _further(columns):
        pairs = {(_cell(row, "arm"), _cell(row, column)) for row in rows}
        if len(pairs) == len({arm for arm, _ in pairs}) and len({value for _, value in pairs}) > 1:
            group.warnings.append(
                f"The arms also differ in '{column}', which may be the real cause."
            )
    return group


def _add_case(group: TrialGroup, row: Map, findings: Findings) -> None:
    name, stratum = _cell(row, "case"), _cell(row, "stratum").lower() or "typical"
    case = Case(name, "", stratum=stratum, group=_cell(row, "group") or None)
    if stratum == "all":
        findings.error(row.line, "A stratum cannot be named 'all'.", "Rename it.")
    if group.cases.setdefault(name, case) != case:
        message = f"Case '{name}' has another stratum or group in an earlier row."
        findings.error(row.line, message, "Give it the same in every row.")


def _further(columns: Iterable[str]) -> list[str]:
    known = (*_REQUIRED, *_OPTIONAL, *USAGE_COLUMNS, "flags", "error", "output")
    return [name for name in columns if name not in known and not name.startswith(METRIC_PREFIX)]


def _by_hint(row: Map, other: Map) -> str:
    if differing := [name for name in _further(row) if _cell(row, name) != _cell(other, name)]:
        return f"They differ in {listing(differing)}; to keep them apart, use --by {differing[0]}."
    return ""


def _number(row: Map, column: str, findings: Findings, most: float = 1e12) -> float | None:
    text = unicodedata.normalize("NFKC", _cell(row, column)).lower()
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", text)
    if text in _MISSING:
        return None
    if most == 1 and text in _WORDS:
        return _WORDS[text]
    # In a score, a comma can only be a decimal point. In a count it may mark thousands.
    thousands = most != 1 and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text)
    try:
        value = float(text.replace(",", "" if thousands else ".").removeprefix("$"))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and 0 <= value <= most):
        message = f"The {column} '{shorten(text, 30)}' is not a number"
        if most == 1:
            fix = "Rescale the column (85% is 0.85). Leave a cell empty for an unscored trial."
            findings.error(row.line, f"{message} in 0..1.", fix)
        else:
            findings.error(
                row.line, f"{message} from 0 to a trillion.", "Leave it empty if it is unknown."
            )
        return None
    return value

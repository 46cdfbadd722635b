"""Write a run's trials as CSV, in the shape that skilleval can read back."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from skilleval.core.calls import Usage
from skilleval.core.inputs import Case, Suite
from skilleval.core.text import visible
from skilleval.core.trials import Evidence, Trial
from skilleval.inputs.trials_table import METRIC_PREFIX, UNSCORED, USAGE_COLUMNS

# A spreadsheet would run a cell that starts with one of these as a formula.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def trials_csv(
    suite: Suite, trials: Sequence[Trial], read: Callable[[Trial], Evidence | None]
) -> Iterator[str]:
    """Yield the table line by line, since the outputs of a large run would not fit in memory."""
    cases = {case.id: case for case in suite.cases}
    places = {case.id: place for place, case in enumerate(suite.cases)}
    metrics = list(dict.fromkeys(name for trial in trials for name in trial.metrics))
    header = ["case", "arm", "repeat", "stratum", "group", "score"]
    header += [METRIC_PREFIX + name for name in metrics]
    header += [*USAGE_COLUMNS, "flags", "error", "output"]
    yield as_csv([header])
    for trial in sorted(trials, key=lambda trial: (places[trial.case], trial.arm, trial.repeat)):
        yield as_csv([_row(trial, cases[trial.case], metrics, read(trial))])


def _row(trial: Trial, case: Case, metrics: Sequence[str], evidence: Evidence | None) -> list[Any]:
    row: list[Any] = [case.id, trial.arm, trial.repeat + 1, case.stratum, case.group, trial.score]
    for name in metrics:
        # An empty cell is a metric that does not apply.
        value = trial.metrics.get(name, "")
        row.append(UNSCORED if value is None else value)
    usage = trial.usage or Usage()
    row += [getattr(usage, name) for name in USAGE_COLUMNS]
    answer = evidence.transcript.answer if evidence else ""
    row += [" ".join(trial.flags), trial.error, answer]
    return row


def as_csv(rows: Sequence[Sequence[Any]]) -> str:
    text = io.StringIO()
    # Text is quoted, so that a spreadsheet that splits at semicolons finds no formula in a cell.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_harmless, row))
    return text.getvalue()


def _harmless(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = visible(value)
    if text.lstrip().startswith(_FORMULA_STARTS):
        return f"'{text}"
    return text

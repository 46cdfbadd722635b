"""A run's trials as CSV, in the shape that `analyze` reads."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from skilleval.core.calls import Usage
from skilleval.core.inputs import Suite
from skilleval.core.text import visible
from skilleval.core.trials import Evidence, Trial
from skilleval.inputs.trials_table import METRIC_PREFIX, UNSCORED, USAGE_COLUMNS


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = visible(value)
    # A spreadsheet would run these as a formula.
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def trials_csv(
    suite: Suite, trials: Sequence[Trial], read: Callable[[Trial], Evidence | None]
) -> Iterator[str]:
    """Line by line, since the outputs of a large run would not fit in memory."""
    cases = {case.id: (n, case) for n, case in enumerate(suite.cases)}
    metrics = list(dict.fromkeys(name for trial in trials for name in trial.metrics))
    header = ["case", "arm", "repeat", "stratum", "group", "score"]
    header += [METRIC_PREFIX + name for name in metrics]
    yield as_csv([[*header, *USAGE_COLUMNS, "flags", "error", "output"]])
    for trial in sorted(trials, key=lambda trial: (cases[trial.case][0], trial.arm, trial.repeat)):
        case, usage, evidence = cases[trial.case][1], trial.usage or Usage(), read(trial)
        # An empty cell is a metric that does not apply.
        values = [trial.metrics.get(name, "") for name in metrics]
        row = [
            *(case.id, trial.arm, trial.repeat + 1, case.stratum, case.group, trial.score),
            *(UNSCORED if value is None else value for value in values),
            *(getattr(usage, name) for name in USAGE_COLUMNS),
            *(" ".join(trial.flags), trial.error, evidence.transcript.answer if evidence else ""),
        ]
        yield as_csv([row])


def as_csv(rows: Sequence[Sequence[Any]]) -> str:
    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()

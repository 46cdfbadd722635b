"""Find the checks that an edit fixed or broke, and say how firm each finding is."""

from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from skilleval.analysis.cases import checks
from skilleval.analysis.measurement import MeasuredCase
from skilleval.analysis.report import CaseCheck, Comparison
from skilleval.analysis.scores import Scores
from skilleval.stats.corrections import holm
from skilleval.stats.fisher import fisher_fewer

# "clear": its own repeats show it, allowing for the number of checks.
# "likely": it flipped in every repeat, and the whole score clearly moved the same way.
Firmness = Literal["clear", "likely", "may be luck"]
_FEWEST_REPEATS_FOR_LIKELY = 3


class Flip(Struct, frozen=True):
    """A check that mostly passed in one version, and mostly failed in the other."""

    case: str
    # This is the text of an assertion, or the name of a metric.
    check: str
    status: Literal["broken", "fixed"]
    # Each holds the passes, and the scored repeats.
    before: tuple[int, int]
    after: tuple[int, int]
    firmness: Firmness
    # This is the case as its author would recognise it.
    case_name: str = ""

    @property
    def size(self) -> float:
        return abs(self.after[0] / self.after[1] - self.before[0] / self.before[1])


def flips(
    scores: Scores, row: Comparison, cases: Sequence[MeasuredCase], alpha: float
) -> tuple[Flip, ...]:
    """Return the checks that flipped from the row's baseline to its arm, the firmest first."""
    every = checks(scores, [row.baseline, row.arm], row.arm, row.baseline)
    varying = [check for check in every if check.status not in ("always passes", "always fails")]
    p_values = holm([_p_value(check, row) for check in varying])
    by_id = {case.id: case for case in cases}
    found = []
    for check, p in zip(varying, p_values, strict=True):
        if check.status == "broken" or check.status == "fixed":
            flip = Flip(
                case=check.case,
                check=_whole_text(check.metric, by_id[check.case].assertions),
                status=check.status,
                before=check.passes[row.baseline],
                after=check.passes[row.arm],
                firmness="clear" if p <= alpha else _likely_or_not(check, row),
                case_name=by_id[check.case].name,
            )
            found.append(flip)
    order = get_args(Firmness)
    return tuple(sorted(found, key=lambda flip: (order.index(flip.firmness), -flip.size)))


def _p_value(check: CaseCheck, row: Comparison) -> float:
    before = check.passes[row.baseline]
    after = check.passes[row.arm]
    return min(1.0, 2 * min(fisher_fewer(*before, *after), fisher_fewer(*after, *before)))


def _likely_or_not(check: CaseCheck, row: Comparison) -> Firmness:
    direction = "worse" if check.status == "broken" else "better"
    is_steady = all(
        scored >= _FEWEST_REPEATS_FOR_LIKELY and passed in (0, scored)
        for passed, scored in check.passes.values()
    )
    return "likely" if is_steady and row.firmest == direction else "may be luck"


def _whole_text(name: str, assertions: Sequence[str]) -> str:
    """Return the assertion that a trial names by its number and its first words."""
    number, dot, _ = name.partition(". ")
    if dot and number.isdecimal() and 1 <= int(number) <= len(assertions):
        return assertions[int(number) - 1]
    return name

"""Say how far a person and the judge agree, or which cases are still drafts."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.review.grading import Agreement
from skilleval.core.text import count
from skilleval.experiment.results import from_json

# A kappa from here up counts as good agreement.
_GOOD_KAPPA = 0.6


def lines(result: Mapping[str, Any]) -> Iterator[str]:
    if "drafts" in result:
        from skilleval.commands.review.drafts.page import review_lines

        yield from review_lines(result)
        return
    found = from_json(result, Agreement)
    if found.agreement is not None:
        yield f"You and the judge agree on {found.agreement:.0%} of {count(found.graded, 'item')}."
        yield f"It passed {found.judge_too_lenient} that you failed."
        yield f"It failed {found.judge_too_strict} that you passed."
        yield from _kappa(found)
    if found.ungraded:
        yield f"{count(found.ungraded, 'item')} to grade: fill in {found.sheet}, and rerun."


def _kappa(found: Agreement) -> Iterator[str]:
    if found.kappa is None or found.kappa_ci is None:
        yield "Kappa (agreement beyond chance) is undefined, since every grade is the same."
        return
    low, high = found.kappa_ci
    if low >= _GOOD_KAPPA:
        reading = "good"
    elif high < _GOOD_KAPPA:
        reading = "poor"
    else:
        reading = "not settled; grade more"
    yield f"Kappa is {found.kappa:.2f} (95% interval {low:.2f} to {high:.2f}): {reading}."
    yield "Kappa measures agreement: 0 is no better than chance, and 1 is perfect."

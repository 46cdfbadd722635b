"""Score an answer by the number that it gives."""

from decimal import Decimal

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import about, record
from skilleval.core.text import shorten
from skilleval.core.trials import Score
from skilleval.core.values import as_text
from skilleval.scoring.answer_metric import AnswerMetric
from skilleval.scoring.numerals import as_quantity, readings


class Numeric(AnswerMetric):
    """Passes if the answer's last or first number is close enough to the expected one."""

    OPTIONS = record(
        tolerance=about({"type": "number", "minimum": 0}, "The largest absolute error."),
        relative=about({"type": "number", "minimum": 0}, "The same as a share: 0.01 is 1%."),
        pick=about(
            {"type": "string", "enum": ["last", "first"]}, "Which number; last if left out."
        ),
    )

    def _wanted(self, case: Case) -> Decimal:
        want = as_quantity(case.expected)
        if want is None:
            shown = shorten(as_text(case.expected))
            raise InputError(f"`expected` must be a number, not '{shown}'.")
        return want

    def applies(self, case: Case) -> bool:
        return case.expected is not None and self._wanted(case).is_finite()

    def grade(self, case: Case, answer: str) -> Score:
        want = self._wanted(case)
        numbers = readings(answer, first=self.options.get("pick") == "first")
        if not numbers:
            return Score(0.0, "has no number")
        # These are decimals, so that an error of exactly the tolerance passes.
        absolute = Decimal(str(self.options.get("tolerance", 0)))
        share = Decimal(str(self.options.get("relative", 0)))
        allowed = max(absolute, share * abs(want))
        if any(got.is_finite() and abs(got - want) <= allowed for got in numbers):
            return Score(1.0)
        given = "a formula" if numbers[0].is_nan() else shorten(str(numbers[0]))
        return Score(0.0, f"gave {given}, expected {want}")

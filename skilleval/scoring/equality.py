"""Tell whether a value in an answer is the expected one."""

from collections.abc import Collection
from typing import Any

from skilleval.scoring.spelling import comparable


def same(got: Any, want: Any, normalize: Collection[str] = (), verbatim: bool = False) -> bool:
    """Compare two JSON values. `normalize` may forgive "case", "numbers" and "dates"."""
    if isinstance(want, dict):
        if not isinstance(got, dict) or got.keys() != want.keys():
            return False
        return all(same(got[key], want[key], normalize, verbatim) for key in want)
    if isinstance(want, list):
        if not isinstance(got, list) or len(got) != len(want):
            return False
        pairs = zip(got, want, strict=True)
        return all(same(item, wanted, normalize, verbatim) for item, wanted in pairs)
    return _same_scalar(got, want, normalize, verbatim)


def _same_scalar(got: Any, want: Any, normalize: Collection[str], verbatim: bool) -> bool:
    # The patterns for numbers and dates are slow to compile, and few suites need them.
    if "numbers" in normalize:
        from skilleval.scoring.numerals import as_number, as_quantity

        number = as_number(want)
        if number is not None:
            return as_quantity(got) == number
    if "dates" in normalize:
        from skilleval.scoring.dates import as_date

        day = as_date(want)
        if day is not None:
            return as_date(got) == day
    if isinstance(got, str) and isinstance(want, str):
        ignore_case = "case" in normalize
        form = comparable(want, want, ignore_case, verbatim)
        return comparable(got, want, ignore_case, verbatim) == form
    # Python holds True equal to 1; JSON does not.
    return isinstance(got, bool) == isinstance(want, bool) and bool(got == want)

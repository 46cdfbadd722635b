"""Read dates in the ways that people and models write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from skilleval.scoring.spelling import fold

_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?<![0-9a-z]){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})(?:[-/.]| ?年 ?)(?P<month>\d{1,2})(?:[-/.]| ?月 ?)(?P<day>\d{1,2})"
        r"(?: ?日|T00:00(?::00)?Z?)?",
        rf"(?:the )?{_DAY}\.?(?: of)?[ -](?P<month>{_MONTH})\.?,?[ -](?P<year>\d{{4}})",
        rf"(?P<month>{_MONTH})\.? {_DAY},? (?P<year>\d{{4}})",
        r"(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d{2})",
    )
]
_SHORT_MONTHS = [name[:3] for name in _MONTHS.split()]
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
# A year of two digits is taken to lie in this century.
_CENTURY = 2000


def dates_in(text: str) -> set[date]:
    """Return every date in a text. Both readings of 03/04/2024 count, since either may be meant."""
    folded = fold(text)
    dates: set[date] = set()
    for form in _DATES:
        for found in form.finditer(folded):
            dates.update(_readings(found))
    return dates


def as_date(value: Any) -> date | None:
    """Return the value as a date, if that is all it is. 03/04/2024 could be two, so it is none."""
    if not isinstance(value, str):
        return None
    text = _WEEKDAY.sub("", fold(value))
    dates: set[date] = set()
    for form in _DATES:
        if found := form.fullmatch(text):
            dates.update(_readings(found))
    return dates.pop() if len(dates) == 1 else None


def _readings(found: re.Match[str]) -> Iterator[date]:
    """Yield each real date that a match could mean."""
    year = int(found["year"])
    if len(found["year"]) == 2:
        year += _CENTURY
    if "month" in found.groupdict():
        months_and_days = [(found["month"], found["day"])]
    else:
        months_and_days = [(found["first"], found["second"]), (found["second"], found["first"])]
    for month, day in months_and_days:
        with suppress(ValueError):
            yield date(year, _month_number(month), int(day))


def _month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return _SHORT_MONTHS.index(month[:3].lower()) + 1

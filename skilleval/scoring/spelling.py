"""The same value in other spellings: case, numbers and dates."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Any

from skilleval.core.values import as_text

_NUMBER = re.compile(
    r"(?P<sign>(?<![0-9A-Za-z)])-[$€£¥]?)?"
    r"(?P<digits>[1-9]\d{0,2}(?:\.\d{3})+,\d{1,2}(?!\d)"  # 1.234,50
    r"|[1-9]\d{0,2}(?:\.\d{3}){2,}(?![\d.]\d)"  # 1.234.567
    r"|[1-9]\d{0,2}(?:[,'\u202f\u00a0]\d{3})+(?!\d)(?:\.\d+)?"  # 1,234.50
    r"|(?<![\d,])(?:\d+,\d{1,2}|0,\d+)(?![\d,])"  # 12,50
    r"|\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3}(?!\w))?"
    r"|(?<![\w.])\.\d+)"
)
_MINUS = str.maketrans("−–", "--")
_CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|HK)?\$|[€£¥₹元]|\b(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR)\b"
    r"|\b(?:dollars?|euros?|pounds?)\b",
    re.IGNORECASE,
)
_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?<![0-9a-z]){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4})(?:[-/.]| ?年 ?)(?P<m>\d{1,2})(?:[-/.]| ?月 ?)(?P<d>\d{1,2})"
        r"(?: ?日|T00:00(?::00)?Z?)?",
        rf"(?:the )?{_DAY}\.?(?: of)?[ -](?P<m>{_MONTH})\.?,?[ -](?P<y>\d{{4}})",
        rf"(?P<m>{_MONTH})\.? {_DAY},? (?P<y>\d{{4}})",
        r"(?P<either>\d{1,2})[-/.](?P<other>\d{1,2})[-/.](?P<y>\d{4}|\d{2})",
    )
]


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def numbers_in(text: str) -> list[Decimal]:
    """1,234 is over a thousand, 1.234 is a little over one, and 12,50 is twelve and a half."""
    # LaTeX marks thousands so; an exponent or the 2 of CO2 is no number of its own.
    text = re.sub(r"(?<=\d)(?:\{,\}|\\,|,\\!)(?=\d)", ",", text).translate(_MINUS)
    text = re.sub(r"\^\{?-?\d+\}?|(?<=[A-Za-z])(?<!\d[eE])\d(?![\d.,]\d|\d)", " ", text)
    return [_decimal(found) for found in _NUMBER.finditer(text)]


def numbers_anywhere(text: str) -> set[Decimal]:
    """Every reading: also inside a word, with spaces for thousands, or between a row's commas."""
    readings = [text, re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", text)]
    readings += [row.replace(",", " ") for row in re.findall(r"[^\W\d],\d[\d,.]*", text)]
    return {_decimal(n) for each in readings for n in _NUMBER.finditer(each.translate(_MINUS))}


def _decimal(found: re.Match[str]) -> Decimal:
    digits = found["digits"]
    if re.search(r",\d{1,2}$|^0,|\..*\.", digits):
        digits = digits.replace(".", "").replace(",", ".")
    number = Decimal(re.sub(r"[,'\u202f\u00a0]", "", digits))
    return number.copy_negate() if found["sign"] else number


def as_number(value: Any) -> Decimal | None:
    """The value as a number, if that is all it is, apart from a currency."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        with suppress(InvalidOperation):
            return Decimal(as_text(value))
    if not isinstance(value, str):
        return None
    bare = _CURRENCY.sub("", value.translate(_MINUS)).strip().removeprefix("+")
    # With a leading zero it is a code, such as a postcode.
    found = None if re.match(r"0\d", bare) else _NUMBER.fullmatch(bare)
    return _decimal(found) if found else None


def _readings(found: re.Match[str]) -> Iterator[date]:
    parts = found.groupdict()
    pairs = [(parts.get("m") or parts["either"], parts.get("d") or parts["other"])]
    for month, day in pairs if "m" in parts else [*pairs, pairs[0][::-1]]:
        names = [name[:3] for name in _MONTHS.split()]
        with suppress(ValueError):
            number = int(month) if month.isdigit() else names.index(month[:3].lower()) + 1
            yield date(int(parts["y"]) + 2000 * (len(parts["y"]) == 2), number, int(day))


def dates_in(text: str) -> set[date]:
    """Both readings of 03/04/2024 count: either may be taken from this text."""
    return {
        day for form in _DATES for found in form.finditer(fold(text)) for day in _readings(found)
    }


def as_date(value: Any) -> date | None:
    """The value as a date, if that is all it is. 03/04/2024 could be two, so it is none."""
    if not isinstance(value, str):
        return None
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", fold(value))
    matches = (form.fullmatch(text) for form in _DATES)
    days = {day for found in matches if found for day in _readings(found)}
    return days.pop() if len(days) == 1 else None


def same(got: Any, want: Any, normalize: Collection[str] = ()) -> bool:
    if isinstance(want, dict):
        alike = isinstance(got, dict) and got.keys() == want.keys()
        return alike and all(same(got[key], want[key], normalize) for key in want)
    if isinstance(want, list):
        alike = isinstance(got, list) and len(got) == len(want)
        return alike and all(same(a, b, normalize) for a, b in zip(got, want, strict=True))
    if "numbers" in normalize and (number := as_number(want)) is not None:
        return as_number(got) == number
    if "dates" in normalize and (day := as_date(want)):
        return as_date(got) == day
    if isinstance(got, str) and isinstance(want, str):
        return fold(got) == fold(want) if "case" in normalize else nfc(got) == nfc(want)
    # Python holds True equal to 1; JSON does not.
    return isinstance(got, bool) == isinstance(want, bool) and bool(got == want)


def nfc(text: str) -> str:
    """Trimmed, with one encoding of accents and of line ends."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n")).strip()


def stands_in(value: str, text: str) -> bool:
    # Whole words, in scripts that put spaces between them.
    before = r"(?<![a-z0-9])" if value[:1].isascii() else ""
    after = r"(?![a-z0-9])" if value[-1:].isascii() else ""
    return bool(re.search(before + re.escape(value) + after, text))

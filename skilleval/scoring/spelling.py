"""The same value in other spellings: case, typography and dates."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date
from typing import Any

import regex

from skilleval.scoring.numerals import as_number, as_quantity

# Each character of the keyboard, and the typographic ones that a reader takes for it.
_LOOK_ALIKES = {
    "'": "‘’‚‛ʼ",
    '"': "“”„‟",
    " ": "\u00a0\u2007\u2009\u200a\u202f",
    "-": "\u2010\u2011",
}
_TO_KEYBOARD = str.maketrans(
    {other: plain for plain, others in _LOOK_ALIKES.items() for other in others}
)
# The parts of a pattern that are not literal text, or else one character that is.
_PATTERN_PART = re.compile(
    r"\\[pPNgL][{<][^}>]*[}>]|\\x\w\w|\\u\w{4}|\\U\w{8}|\\[0-9A-Za-z]"  # an escape
    r"|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]"  # a set
    r"|\(\?(?:[\w-]*[:)]|P?<\w+>|#[^)]*\))|\{[\d,]*\}"  # flags, a name, a comment, a count
    r"|\\?(?P<literal>.)",
    re.DOTALL,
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
    """Remove differences of case, typography and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_TO_KEYBOARD).split())


def comparable(text: str, wanted: str, ignore_case: bool, verbatim: bool) -> str:
    """Put `text` in the form in which it is compared with `wanted`.

    Where `wanted` is punctuation alone, the check is about those very characters.
    """
    if verbatim or not any(map(str.isalnum, wanted)):
        return nfc(text).casefold() if ignore_case else nfc(text)
    return fold(text) if ignore_case else nfc(text).translate(_TO_KEYBOARD)


def tolerant_pattern(pattern: regex.Pattern[str]) -> str:
    """Rewrite a pattern so that its literal quotes, spaces and hyphens match their look-alikes.

    The answer is not rewritten instead, since a pattern such as `[“”]` must still see them.
    """
    parts = list(_PATTERN_PART.finditer(unicodedata.normalize("NFC", pattern.pattern)))
    has_words = any((part["literal"] or "").isalnum() for part in parts)
    rewritten = []
    for part in parts:
        literal = part["literal"] or ""
        plain = literal.translate(_TO_KEYBOARD)
        is_layout = part[0].isspace() and pattern.flags & regex.VERBOSE
        # A pattern without words is about its very quotes.
        if plain in _LOOK_ALIKES and (has_words or literal in " -") and not is_layout:
            rewritten.append(f"[{re.escape(plain + _LOOK_ALIKES[plain])}]")
        else:
            rewritten.append(part[0])
    return "".join(rewritten)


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


def same(got: Any, want: Any, normalize: Collection[str] = (), verbatim: bool = False) -> bool:
    if isinstance(want, dict):
        alike = isinstance(got, dict) and got.keys() == want.keys()
        return alike and all(same(got[key], want[key], normalize, verbatim) for key in want)
    if isinstance(want, list):
        alike = isinstance(got, list) and len(got) == len(want)
        return alike and all(
            same(a, b, normalize, verbatim) for a, b in zip(got, want, strict=True)
        )
    if "numbers" in normalize and (number := as_number(want)) is not None:
        return as_quantity(got) == number
    if "dates" in normalize and (day := as_date(want)):
        return as_date(got) == day
    if isinstance(got, str) and isinstance(want, str):
        ignore_case = "case" in normalize
        form = comparable(want, want, ignore_case, verbatim)
        return comparable(got, want, ignore_case, verbatim) == form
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

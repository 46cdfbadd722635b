"""Read numbers in the ways that people and models write them.

LaTeX, fractions and powers are first rewritten as plain decimals, and one pattern then finds all.
"""

import re
import unicodedata
from contextlib import suppress
from decimal import Context, Decimal, InvalidOperation
from typing import Any

from skilleval.core.values import as_text

_THIN_SPACES = "\u00a0\u2007\u2009\u200a\u202f"
_GROUP_MARKS = f",'’{_THIN_SPACES}"
_SYMBOLS = "$€£¥₹"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![0-9A-Za-z)])-(?:[{_SYMBOLS}][ {_THIN_SPACES}]?)?)?"
    rf"(?P<digits>[1-9]\d{{0,2}}(?:[.{_THIN_SPACES}]\d{{3}})++,\d{{1,2}}(?!\d)"  # 1.234,50
    r"|[1-9]\d{0,2}(?:\.\d{3}){2,}(?![\d.]\d)"  # 1.234.567
    r"|(?<!\d,)[1-9]\d?(?:,\d{2}){1,8},\d{3}(?!,?\d)(?:\.\d+)?"  # 1,25,000
    rf"|[1-9]\d{{0,2}}(?:[{_GROUP_MARKS}]\d{{3}})+(?!\d)(?:\.\d+)?"  # 1,234.50
    r"|(?<![\d,])(?:\d+,\d{1,2}|0,\d+)(?![\d,])"  # 12,50
    r"|\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3}(?!\w))?"
    r"|(?<![\w.])\.\d+)"
)
_MINUS = str.maketrans("−–‑", "---")
_CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|HK)?\$|[€£¥₹元]|\b(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR)\b"
    r"|\b(?:dollars?|euros?|pounds?|rupees?)\b|\bRs\b\.?",
    re.IGNORECASE,
)
_PRECISE = Context(prec=60)

# Each pair is a pattern of LaTeX and the plain text that it stands for.
_LATEX = (
    (r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,40})\}", r"\1"),
    (r"\{([,.])\}", r"\1"),
    (r"\\!", ""),
    (r"\\\$", "$"),
    (r"-\\[,;: ]", "-"),
    (r"\\[,;: ]|(?<=\d)~(?=000)", "\u2009"),
    (r"\\[dtc]?frac ?(\d) ?(\d)", r"\\frac{\1}{\2}"),
    (r"\\[dtc]frac", r"\\frac"),
    (r"\\times|\\cdot(?!s)", "×"),
    (r"(\\[a-z]+)(?=[-\d])", r"\1 "),
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
# After any other number, a raised digit is more often a footnote.
_RAISED_TEN = re.compile(r"(?<![\d.,])10([⁻⁺]?[⁰¹²³⁴-⁹]+)")
_ONE_SIGN_FRACTION = re.compile("[¼-¾⅐-⅞]")

_START = r"(?<![\d.^])(?<!\d,)"
_PLAIN = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,8}(?!\d)(?:\.\d+)?|\d{1,30}(?:\.\d{1,30})?)"
_POWER = re.compile(
    rf"{_START}(?:(?P<factor>{_PLAIN}|\d{{1,3}},\d{{1,2}})\s?[×x*·⋅]\s?(?=10\^))?"
    r"(?P<base>[1-9]\d{0,5}(?:\.\d{1,9})?)\^(?P<exponent>\{[-+]?\d{1,3}\}|\([-+]?\d{1,3}\)"
    r"|[-+]?\d{1,3}(?!\.?\d))"
)
# The exponent of a unit, and the 2 of CO2, are no numbers of their own.
_PART_OF_A_WORD = re.compile(r"\^\{?-?\d+\}?|(?<=[A-Za-z])(?<!\d[eE])\d(?![\d.,]\d|\d)")
_LATEX_FRACTION = re.compile(
    rf"(?:{_START}(?P<whole>\d{{1,9}})\s?)?"
    rf"\\frac\s?\{{ ?(?P<above>-?{_PLAIN}) ?\}}\s?\{{ ?(?P<below>-?{_PLAIN}) ?\}}"
)
_SLASH_FRACTION = re.compile(
    rf"{_START}(?<![A-Za-z/:#{_SYMBOLS}])(?<!/ )(?:(?P<whole>\d{{1,3}}) (?=\d\d?/\d))?"
    rf"(?P<above>(?!0\d){_PLAIN})(?:[/⁄]| / )"
    r"(?P<below>[1-9]\d{0,2}(?:,\d{3}){1,8}|[1-9]\d{0,29})(?![.,]?\d|/| / \d)"
)
_IDIOMS = ("24/7", "24/365", "50/50", "9/11", "20/20")
_YEAR = re.compile(r"19\d\d|20(?!00)[0-3]\d")
_LAST_DAY_OF_A_MONTH = 31
# This many characters before a fraction are searched for a word that announces a date.
_DATE_WORD_REACH = 20
_BEFORE_A_DATE = re.compile(
    r"\b(?:on|due|until|since|dated?|deadline|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    r"(?: is| by)?[:,]? \Z",
    re.IGNORECASE,
)
# This is a root or a fraction that is not worked out here. None of its digits is its value.
_FORMULA = re.compile(
    r"\\(?:frac|sqrt(?:\[\d\])?)\s?(?:\{(?:[^{}]|\{[^{}]{0,40}\}){0,80}\}){1,2}|(?:√|\\sqrt )\d+"
)
# This character takes the place of a formula whose value is not known.
_UNKNOWN = "\ufffc"
_NUMBER_OR_UNKNOWN = re.compile(f"{_NUMBER.pattern}|{_UNKNOWN}")

_SPACED_GROUPS = re.compile(r"(?<![\d.,])(?<!\d )[1-9]\d{0,2}(?: \d{3})+(?!\d)")
_SCALES = {"thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_SCALED = re.compile(rf"{_START}({_PLAIN})\s({'|'.join(_SCALES)})s?\b")
_RATING = re.compile(rf"{_START}(?<!/)({_PLAIN}) ?/ ?(?:5|10|20|100)(?![.,]?\d|/)")
_ABOUT_RATINGS = re.compile(
    r"\b(?:scor(?:e|es|ed)|rat(?:e|ed|ing)|graded?|stars?)\b", re.IGNORECASE
)


def numbers_in(text: str) -> list[Decimal]:
    """Return the numbers in order, with NaN for a formula whose value is not worked out.

    1,234 is over a thousand, 1.234 is a little over one, and 12,50 is twelve and a half.
    """
    found = _NUMBER_OR_UNKNOWN.finditer(_in_decimals(text))
    return [_decimal(each) if each["digits"] else Decimal("NaN") for each in found]


def readings(text: str, first: bool) -> list[Decimal]:
    """Return the first or the last number, followed by what else a person could take it for.

    "12 500" is one number or two, "1.5 million" is also 1500000, and a rating of 8/10 is also 8.
    """
    versions = [text, _SPACED_GROUPS.sub(_joined, text), _SCALED.sub(_scaled, text)]
    if first or _ABOUT_RATINGS.search(text):
        versions.append(_RATING.sub(r"\1", text))
    picked = []
    for version in dict.fromkeys(versions):
        if numbers := numbers_in(version):
            picked.append(numbers[0] if first else numbers[-1])
    return picked


def numbers_anywhere(text: str) -> set[Decimal]:
    """Return every reading, also those inside a word, a fraction or a row of a table."""
    without_group_spaces = re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", text)
    versions = [text, without_group_spaces, _in_decimals(text), _SCALED.sub(_scaled, text)]
    # In a row such as "pens,3,250", the commas separate cells.
    for row in re.findall(r"[^\W\d],\d[\d,.]*", text):
        versions.append(row.replace(",", " "))
    numbers: set[Decimal] = set()
    for version in set(versions):
        numbers.update(map(_decimal, _NUMBER.finditer(version.translate(_MINUS))))
    return numbers


def as_number(value: Any) -> Decimal | None:
    """Return the value as a number, if that is all it is, apart from a currency."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        with suppress(InvalidOperation):
            return Decimal(as_text(value))
    if not isinstance(value, str):
        return None
    bare = _CURRENCY.sub("", value.translate(_MINUS)).strip().removeprefix("+")
    # With a leading zero it is a code, such as a postcode.
    if re.match(r"0\d", bare):
        return None
    found = _NUMBER.fullmatch(bare)
    return _decimal(found) if found else None


def as_quantity(value: Any) -> Decimal | None:
    """Work as `as_number` does, and also take a fraction, a power or LaTeX.

    This is for a value that is known to be a number. Elsewhere 3/4 may be a date or a size.
    """
    if not isinstance(value, str):
        return as_number(value)
    if re.search("[A-Za-z]", value) and not re.search(r"[\\^]", value):
        return as_number(value)
    return as_number(_SPACED_GROUPS.sub(_joined, _in_decimals(value)))


def _decimal(found: re.Match[str]) -> Decimal:
    digits = found["digits"]
    has_european_marks = re.search(r",\d{1,2}$|^0,|\..*\.", digits)
    if has_european_marks:
        digits = digits.replace(".", "").replace(",", ".")
    number = Decimal(re.sub(f"[{_GROUP_MARKS}]", "", digits))
    return number.copy_negate() if found["sign"] else number


def _in_decimals(text: str) -> str:
    """Rewrite LaTeX, powers and fractions as plain decimals."""
    text = text.translate(_MINUS).replace(_UNKNOWN, " ")
    for pattern, plain in _LATEX:
        text = re.sub(pattern, plain, text)
    text = _SPACED_GROUPS.sub(_joined_if_certain, text)
    text = _RAISED_TEN.sub(lambda found: f"10^{found[1].translate(_SUPERSCRIPTS)}", text)
    text = _POWER.sub(_power, text)
    text = _ONE_SIGN_FRACTION.sub(_as_latex, text)
    # Two signs cancel out.
    text = text.replace(r"-\frac{-", r"\frac{")
    text = _LATEX_FRACTION.sub(_fraction, text)
    text = _FORMULA.sub(_formula, text)
    text = _SLASH_FRACTION.sub(_slash_fraction, text)
    return _PART_OF_A_WORD.sub(" ", text)


def _written(number: Decimal) -> str:
    """Write a result so that it cannot run into the text that follows it."""
    return f"{number:f} "


def _value(digits: str) -> Decimal:
    found = _NUMBER.search(digits)
    assert found is not None
    return _decimal(found)


def _joined(groups: re.Match[str]) -> str:
    return groups[0].replace(" ", "\u2009")


def _joined_if_certain(groups: re.Match[str]) -> str:
    """Read "12 000" as one number, since no number of a list starts with a zero."""
    return _joined(groups) if " 0" in groups[0] else groups[0]


def _scaled(found: re.Match[str]) -> str:
    return _written(_value(found[1]).scaleb(_SCALES[found[2]]))


def _power(found: re.Match[str]) -> str:
    power = _PRECISE.power(Decimal(found["base"]), int(found["exponent"].strip("{}()")))
    return _written(_PRECISE.multiply(_value(found["factor"] or "1"), power))


def _as_latex(sign: re.Match[str]) -> str:
    above, below = unicodedata.normalize("NFKC", sign[0]).split("⁄")
    return rf"\frac{{{above}}}{{{below}}}"


def _fraction(found: re.Match[str]) -> str:
    below = _value(found["below"])
    if not below:
        return _UNKNOWN
    value = _PRECISE.divide(_value(found["above"]), below)
    if not found["whole"]:
        return _written(value)
    if 0 < value < 1:
        return _written(_PRECISE.add(Decimal(found["whole"]), value))
    return f"{found['whole']} {_written(value)}"


def _slash_fraction(found: re.Match[str]) -> str:
    """Leave alone what only looks like a fraction: 24/7, 2024/25, "on 3/4"."""
    above = found["above"]
    below = found["below"]
    if f"{above}/{below}" in _IDIOMS or _YEAR.fullmatch(above) or _YEAR.fullmatch(below):
        return found[0]
    before = found.string[max(0, found.start() - _DATE_WORD_REACH) : found.start()]
    if _BEFORE_A_DATE.search(before) and max(_value(above), _value(below)) <= _LAST_DAY_OF_A_MONTH:
        return found[0]
    return _fraction(found)


def _formula(found: re.Match[str]) -> str:
    return _UNKNOWN if re.search(r"\d", found[0]) else " "

"""Small helpers for the words that we print."""

import difflib
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

# Control characters but for tab and newline, direction overrides, and what XML or UTF-8 refuses.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Spell out characters that would act on a terminal instead of showing."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """Replace half surrogate pairs, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def shorten(text: str, width: int = 60) -> str:
    """Put a text on one line, and cut it to `width` characters."""
    line = " ".join(text[: width * 20].split())
    return line if len(line) <= width else line[: width - 3] + "..."


def count(number: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun, such as "1 case" or "2 cases"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def points(difference: float, sign: bool = True) -> str:
    """Write a difference of scores in hundredths."""
    value = round(100 * difference, 6)
    if value == 0:
        return "0"
    # A small end of an interval must not look like 0.
    digits = ".1g" if abs(value) < 0.95 else ".0f"
    return f"{value:+{digits}}" if sign else f"{abs(value):{digits}}"


def rough_tokens(text: str) -> int:
    """Estimate the tokens in a text, at about four bytes each."""
    return (len(text.encode()) + 3) // 4


def listing(words: Sequence[str], most: int = 6, last: str = "and") -> str:
    """Join words as "a, b and c", and count those beyond the first `most`."""
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    if len(words) > 1:
        return f"{', '.join(words[:-1])} {last} {words[-1]}"
    return "".join(words)


@lru_cache(maxsize=1024)
def closest(word: str, choices: tuple[str, ...], cutoff: float = 0.6) -> str | None:
    """Return the choice that is most like the word, if any is at least `cutoff` alike."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the fix for an unknown name: the nearest known one, or else all of them."""
    known = tuple(choices)
    if near := closest(word, known):
        return f"Did you mean '{near}'?"
    return f"Use {listing(known, 14, 'or')}." if known else "There are none."

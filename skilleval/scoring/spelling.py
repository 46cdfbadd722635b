"""Compare texts without regard to their case, spacing or typography."""

import re
import unicodedata

import regex

# This maps characters of the keyboard to the typographic ones that a reader takes for it.
_LOOK_ALIKES = {
    "'": "‘’‚‛ʼ",
    '"': "“”„‟",
    " ": "\u00a0\u2007\u2009\u200a\u202f",
    "-": "\u2010\u2011",
}
_TO_KEYBOARD = str.maketrans(
    {other: plain for plain, others in _LOOK_ALIKES.items() for other in others}
)
# This matches a part of a pattern that is not literal text, or else one character that is.
_PATTERN_PART = re.compile(
    r"\\[pPNgL][{<][^}>]*[}>]|\\x\w\w|\\u\w{4}|\\U\w{8}|\\[0-9A-Za-z]"  # an escape
    r"|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]"  # a set
    r"|\(\?(?:[\w-]*[:)]|P?<\w+>|#[^)]*\))|\{[\d,]*\}"  # flags, a name, a comment, a count
    r"|\\?(?P<literal>.)",
    re.DOTALL,
)


def fold(text: str) -> str:
    """Remove differences of case, typography and spacing."""
    plain = unicodedata.normalize("NFKC", text).casefold().translate(_TO_KEYBOARD)
    return " ".join(plain.split())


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


def nfc(text: str) -> str:
    """Return the text trimmed, with one encoding of accents and of line ends."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n")).strip()


def stands_in(value: str, text: str) -> bool:
    """Tell whether a folded text holds the value, as whole words if its script uses spaces."""
    before = r"(?<![a-z0-9])" if value[:1].isascii() else ""
    after = r"(?![a-z0-9])" if value[-1:].isascii() else ""
    return bool(re.search(before + re.escape(value) + after, text))

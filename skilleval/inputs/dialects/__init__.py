"""Translate other languages' regular expressions into those of the `regex` metric."""

from collections.abc import Callable

from skilleval.core.patterns import compile_pattern
from skilleval.core.text import shorten


class Untranslatable(ValueError):
    """A pattern is not valid in its own language, or no pattern of ours means the same."""


def checked(translate: Callable[[], str], language: str, pattern: str) -> str:
    """Return a translation that compiles, or raise Untranslatable with the reason."""
    try:
        translated = translate()
        compile_pattern(translated)
    except (ValueError, RecursionError, OverflowError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        message = f"the {language} pattern '{shorten(pattern)}' cannot be used: {reason}"
        raise Untranslatable(message) from None
    return translated

"""Make a user's or a model's text safe to put in HTML."""

from html import escape

from skilleval.core.text import visible


def escaped(text: str) -> str:
    return escape(visible(text))

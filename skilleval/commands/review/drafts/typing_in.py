"""Edit a case's prompt, reference and assertions line by line, with no editor."""

from collections.abc import Callable
from typing import Any

from skilleval.core.text import visible
from skilleval.core.values import as_text
from skilleval.inputs.published_shapes import ASSERTIONS, EXPECTED, PROMPTS
from skilleval.inputs.templates import as_list

# It asks a question, and returns the line that was typed, or None after Ctrl-D.
Ask = Callable[[str], str | None]

HOW = "Enter keeps a text as it is, and - removes an assertion."
_REMOVE = "-"
# An assertion that is a mapping has its sentence under one of these keys.
_TEXT_KEYS = ("text", "value", "description")


def typed_in(entry: dict[str, Any], ask: Ask) -> dict[str, Any]:
    """Return the entry with what the person types in place of its texts."""
    new = dict(entry)
    for key in (*PROMPTS, "input", *EXPECTED, "expected"):
        if isinstance(entry.get(key), str | int | float):
            new[key] = ask(_question(key, entry[key])) or entry[key]
    key = next((key for key in ASSERTIONS if key in entry), "assertions")
    old = as_list(entry.get(key))
    assertions = []
    for assertion in old:
        text_key = _text_key(assertion)
        reply = ask(_question("assertion", assertion[text_key] if text_key else assertion))
        if not reply:
            assertions.append(assertion)
        elif reply != _REMOVE:
            assertions.append(assertion | {text_key: reply} if text_key else reply)
    while reply := ask("Another assertion, or Enter if there is none:"):
        assertions.append(_new_assertion(reply, key))
    if assertions != old:
        new[key] = assertions
    return new


def _question(label: str, value: Any) -> str:
    return f"{label}: {visible(as_text(value))}\n>"


def _text_key(assertion: Any) -> str | None:
    if not isinstance(assertion, dict):
        return None
    return next((key for key in _TEXT_KEYS if isinstance(assertion.get(key), str)), None)


def _new_assertion(sentence: str, key: str) -> Any:
    # Under promptfoo's key, every assertion has a type.
    return {"type": "llm-rubric", "value": sentence} if key == "assert" else sentence

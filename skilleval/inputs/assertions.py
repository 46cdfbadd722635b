"""Assertions as people publish them, in one form."""

import re
from dataclasses import dataclass, field
from typing import Any

from skilleval.core.text import shorten
from skilleval.core.values import as_text

_JUDGED = ("", "semantic", "llm-rubric", "llm", "judge", "rubric", "behavior", "qualitative")
_TEXT_KEYS = ("text", "description", "assertion", "expectation", "criterion", "value", "name")
# Their type to our metric and its options.
_TYPED: dict[str, tuple[str, dict[str, Any]]] = {
    "equals": ("exact", {}),
    "contains": ("contains", {}),
    "contains-phrase": ("contains", {}),
    "contains-all": ("contains", {}),
    "contains-any": ("contains", {"mode": "any"}),
    "icontains": ("contains", {"ignore_case": True}),
    "icontains-all": ("contains", {"ignore_case": True}),
    "icontains-any": ("contains", {"ignore_case": True, "mode": "any"}),
    "regex": ("regex", {}),
    "contains-pattern": ("regex", {}),
    "matches": ("regex", {}),
    "starts-with": ("regex", {}),
    "is-json": ("json_schema", {}),
    "contains-json": ("json_schema", {"find": True}),
}
_SUBJECT = r"(?:the )?(?:(?:agent|assistant|model|claude|it) )?(?:should |must |correctly )?"
_NOT = r"(?P<no>(?:did |does |do )?not |didn't |doesn't |never )?"
_LOADS = r"(?:reads?|(?:load|select|trigger|open|consult)(?:s|ed)?|(?:activate|invoke|use)[sd]?)"
_LOADED = r"(?:loaded|activated|invoked|selected|triggered|used|read)"


@dataclass
class Assertions:
    items: list[dict[str, Any]] = field(default_factory=list)
    # What they say of the skill's firing, which stays out of the score.
    should_trigger: bool | None = None
    # The checks that we cannot run, by name.
    unchecked: list[str] = field(default_factory=list)


def read_assertions(given: Any, skill: str = "") -> Assertions:
    found = Assertions()
    for entry in given if isinstance(given, list) else [given]:
        item = entry if isinstance(entry, dict) else {"text": entry}
        kind = as_text(item.get("type") or "").strip().lower().replace("_", "-")
        text = next(
            (as_text(item[key]) for key in _TEXT_KEYS if item.get(key) is not None), ""
        ).strip()
        weight = item.get("weight", 1)
        if kind in _JUDGED and not item.keys() & {"pattern", "phrase"}:
            read = {"text": text} if text else None
            if firing := _about_firing(text, skill):
                fires, whole = firing
                found.should_trigger = found.should_trigger if fires is None else fires
                found.unchecked += [] if whole else [shorten(text, 80)]
                continue
        else:
            read = _typed(kind or ("regex" if "pattern" in item else "contains"), item)
        if read is None or "transform" in item or not isinstance(weight, int | float) or weight < 0:
            found.unchecked.append(
                shorten(f"{item['type']}: {text}" if kind else as_text(entry), 80)
            )
        elif weight:
            found.items.append(read | ({} if weight == 1 else {"weight": weight}))
    return found


def _typed(kind: str, item: dict[str, Any]) -> dict[str, Any] | None:
    if (name := kind.removeprefix("not-")) not in _TYPED:
        return None
    check, options = _TYPED[name]
    value = next((item[key] for key in ("value", "phrase", "pattern") if key in item), None)
    if isinstance(value, str) and (value.startswith("file://") or re.search(r"\{\{.*\}\}", value)):
        return None
    if check == "json_schema":
        if not isinstance(value, dict | None):
            return None
        options = options | {"schema": value or {}}
    elif value is None:
        return None
    elif check == "regex":
        pattern = as_text(value)
        options = {"pattern": rf"\A{re.escape(pattern)}" if name == "starts-with" else pattern}
    elif isinstance(value, str) and name.endswith(("-all", "-any")):
        options = options | {"value": [part.strip() for part in value.split(",")]}
    else:
        options = options | {"value": value if isinstance(value, dict | list) else as_text(value)}
    label = item.get("text") or f"{kind} {shorten(as_text(value)) if value else ''}"
    return {
        "text": as_text(label).strip(),
        "check": check,
        "options": options,
        "negate": name != kind,
    }


def _about_firing(text: str, skill: str) -> tuple[bool | None, bool] | None:
    """None unless it is about a skill's loading, which no baseline could earn.

    Else whether ours should fire (None if it is about another), and whether it says no more.
    """
    named = "[ -]".join(map(re.escape, re.split("[ -]", skill))) if skill else "(?!)"
    # A name of one word, such as pdf, is the skill only where "skill" follows.
    alone = rf"`?{named}`?(?![\w'-])" if re.search("[ -]", skill) else "(?!)"
    called = rf"(?:`?{named}`? )?skill(?: files?)?(?![\w'-])"
    ours = rf"(?:the |this |any )?(?:\S*SKILL\.md|{called}|{alone})"
    target = rf"(?:{ours}|(?:the )?(?P<other>\S+) skill(?![\w'-]))"
    forms = (
        rf"{_SUBJECT}{_NOT}{_LOADS} {target}",
        rf"{target} (?:is |was |should |does )?{_NOT}(?:be )?(?:{_LOADED}|fire[sd]?|triggers?)\b",
        rf"{target} (?P<no>stays silent|stays out)",
    )
    found = next(filter(None, (re.match(form, text, re.IGNORECASE) for form in forms)), None)
    if found is None:
        return None
    if found["other"]:
        return None, False
    more = re.match(r" (and|to|then) ", text[found.end() :])
    return not found["no"], not more

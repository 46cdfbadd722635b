"""Bring assertions, as people publish them, into one form."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skilleval.core.inputs import MetricSpec
from skilleval.core.schema import record
from skilleval.core.scripts import TRANSFORM
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.call_assertions import CALL_KEYS, is_about_calls, read_call_check
from skilleval.inputs.findings import Findings
from skilleval.inputs.loading import LoadingStatement, loading_statement
from skilleval.inputs.unused import is_empty, meant_key
from skilleval.inputs.validate import Checker

_JUDGED = ("", "semantic", "llm-rubric", "llm", "judge", "rubric", "behavior", "qualitative")
# The keys that may hold the requirement for a judge, the likeliest first.
_REQUIREMENTS = ("check", "assertion", "expectation", "criterion", "criteria", "requirement")
_TEXT_KEYS = (*_REQUIREMENTS, "text", "value", "description", "name")
_LABEL_WIDTH = 80
_TEMPLATE = re.compile(r"^(?>.*?\{\{).*\}\}|^(?>.*?\{%).*%\}", re.MULTILINE)
_VALUE_KEYS = ("value", "phrase", "pattern")
KEYS = ("type", "weight", "turn", *_TEXT_KEYS, *_VALUE_KEYS)
# Without one of these keys, a check would test something else than its author meant.
_MODIFIERS = frozenset(
    {"transform", "contextTransform", "rubricPrompt", "negate", "not", "invert", "expected"}
    | {"file", "path", "target", "flags", "ignore_case", "case_sensitive", "case_insensitive"}
)
# This maps the type of a published check to our metric and its options.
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
# It takes a name and a metric as it was written. It returns None once it has reported an error.
ReadMetric = Callable[[str, Any], MetricSpec | None]


@dataclass
class ParsedAssertions:
    items: list[dict[str, Any]] = field(default_factory=list)
    # What they say of loading the skill, which does not count toward the score, and their words.
    should_trigger: bool | None = None
    about_loading: list[str] = field(default_factory=list)
    # The checks that we cannot run, by name.
    unchecked: list[str] = field(default_factory=list)
    # The keys that took no effect.
    unused: list[str] = field(default_factory=list)


def read_assertions(
    given: Any, skill: str = "", read_metric: ReadMetric | None = None
) -> ParsedAssertions:
    found = ParsedAssertions()
    entries = given if isinstance(given, list) else [given]
    for written in entries:
        entry, transform = _without_transform(written)
        first_new = len(found.items)
        if read_metric and _holds_a_metric(entry):
            _read_with_metric(entry, read_metric, found)
        else:
            _read_one(entry, skill, found)
        for item in found.items[first_new:]:
            item.update(transform)
    return found


def _without_transform(entry: Any) -> tuple[Any, dict[str, Any]]:
    """Split off a `transform` that is a list of scripts. Any other leaves its check unrun."""
    if not isinstance(entry, dict) or "turn" in entry:
        return entry, {}
    if not isinstance(entry.get("transform"), list):
        return entry, {}
    rest = dict(entry)
    findings = Findings(Path())
    given = {"transform": rest.pop("transform")}
    transform = Checker(record(transform=TRANSFORM)).read(given, "an assertion", findings)
    return (entry, {}) if findings.errors else (rest, transform)


def alters_a_check(key: str) -> bool:
    """Tell whether a check would test something else than was meant, if this key had no effect."""
    return key in _MODIFIERS or bool(meant_key(key, KEYS))


def _holds_a_metric(entry: Any) -> bool:
    # In promptfoo's assertions, `metric` is a label, and so never a mapping.
    if not isinstance(entry, dict) or "type" in entry:
        return False
    return isinstance(entry.get("metric"), dict) and "type" in entry["metric"]


def _read_with_metric(
    entry: dict[str, Any], read_metric: ReadMetric, found: ParsedAssertions
) -> None:
    """Read an assertion such as `{text: It saves a plan., metric: {type: file, path: plan.md}}`."""
    text = as_text(entry.get("text") or shorten(as_text(entry["metric"]), _LABEL_WIDTH)).strip()
    spec = read_metric(text, entry["metric"])
    if spec is None:
        return
    negate = entry.get("negate", False)
    required = entry.get("required", False)
    unused = _keys_beyond(entry, {"text", "metric", "negate", "required", "weight", "turn"})
    if required and "weight" in entry:
        unused.append("weight")
    unused += [key for key in ("weight", "strata", "turn") if key in entry["metric"]]
    check = None
    if not unused and isinstance(negate, bool) and isinstance(required, bool):
        check = {"text": text, "check": spec.type, "options": dict(spec.options), "negate": negate}
        if required:
            check["required"] = True
    _add(check, entry, text, found)
    found.unused += unused


def _add(
    check: dict[str, Any] | None, item: dict[str, Any], label: str, found: ParsedAssertions
) -> None:
    """Add a check with the item's weight and turn, or its label to those that cannot be run."""
    weight = item.get("weight", 1)
    turn = item.get("turn")
    weighable = isinstance(weight, int | float) and weight >= 0
    is_placed = turn is None or (type(turn) is int and turn >= 1)
    if check is None or not weighable or not is_placed:
        found.unchecked.append(shorten(label, _LABEL_WIDTH))
        return
    if turn:
        check |= {"text": f"{check['text']} (turn {turn})", "turn": turn}
    if weight == 1:
        found.items.append(check)
    elif weight:
        found.items.append(check | {"weight": weight})


def negated(entry: Any) -> dict[str, Any]:
    """Return the assertion that holds where this one fails."""
    item = entry if isinstance(entry, dict) else {"text": entry}
    kind = _kind_of(item)
    if kind.startswith("not-"):
        return item | {"type": kind.removeprefix("not-")}
    return item | {"type": f"not-{kind or 'behavior'}"}


def _read_one(entry: Any, skill: str, found: ParsedAssertions) -> None:
    item = entry if isinstance(entry, dict) else {"text": entry}
    kind = _kind_of(item)
    is_negated = kind.startswith("not-")
    text_key = _text_key(item, kind)
    text = as_text(item[text_key]).strip() if text_key else ""
    used = {"type", "weight", "turn"}

    if is_about_calls(kind):
        check = None if _is_unrendered(as_text(item)) else read_call_check(kind, item)
        used |= item.keys() if check else {*CALL_KEYS, "name", "text", "value"}
        text = text or as_text({key: item[key] for key in item if key != "type"})
    elif kind.removeprefix("not-") not in _JUDGED or item.keys() & {"pattern", "phrase"}:
        value_key = next((key for key in _VALUE_KEYS if key in item), "")
        used |= {value_key, "text"}
        check = _typed(kind, item.get(value_key), item.get("text"))
    elif statement := loading_statement(text, skill):
        _note_loading(statement, text, is_negated, found)
        found.unused += _keys_beyond(item, {"type", text_key})
        return
    else:
        used.add(text_key)
        check = _judged(kind, text)

    unused = _keys_beyond(item, used)
    # A name is only a label where another key, which we do not know, holds the requirement.
    only_label = text_key == "name" and "name" in used and bool(set(unused) - {"id"})
    altered = any(map(alters_a_check, unused))
    if only_label or altered:
        check = None
    label = f"{item['type']}: {text}" if item.get("type") else as_text(entry)
    _add(check, item, label, found)
    found.unused += unused


def _keys_beyond(item: dict[str, Any], used: set[str]) -> list[str]:
    return [key for key, value in item.items() if key not in used and not is_empty(value)]


def _kind_of(item: dict[str, Any]) -> str:
    """Return an assertion's type in one spelling. It is empty for a plain sentence."""
    if kind := as_text(item.get("type") or "").strip():
        return kind.lower().replace("_", "-")
    if "pattern" in item:
        return "regex"
    return "contains" if "phrase" in item else ""


def _text_key(item: dict[str, Any], kind: str) -> str:
    """Return the key that holds the requirement and not a label. It is empty if none does."""
    keys = [key for key in _TEXT_KEYS if not is_empty(item.get(key))]
    if "value" in keys and kind.endswith("llm-rubric"):
        return "value"
    for key in keys:
        if not _is_bare(key, item[key], kind):
            return key
    return next((key for key in keys if key != "check"), "")


def _is_bare(key: str, value: Any, kind: str) -> bool:
    """Tell whether the value is no sentence, as in `check: manual` or `value: 42`."""
    if key not in ("check", "value"):
        return False
    if not isinstance(value, str):
        return True
    if key == "check":
        return value.lower() in (*_JUDGED, *_TYPED, "manual")
    return not kind and value.isascii() and " " not in value


def _note_loading(
    statement: LoadingStatement, text: str, is_negated: bool, found: ParsedAssertions
) -> None:
    label = shorten(text, _LABEL_WIDTH)
    if statement.loads is None:
        found.unchecked.append(label)
        return
    loads = not statement.loads if is_negated else statement.loads
    contradicts = found.should_trigger not in (None, loads)
    found.should_trigger = loads
    found.about_loading.append(label)
    if contradicts or not statement.asks_nothing_else:
        found.unchecked.append(label)


def _is_unrendered(value: Any) -> bool:
    """Tell whether a value still holds a file reference or a template of promptfoo's."""
    if isinstance(value, list):
        return any(map(_is_unrendered, value))
    if not isinstance(value, str):
        return False
    return value.startswith("file://") or bool(_TEMPLATE.search(value))


def _judged(kind: str, text: str) -> dict[str, Any] | None:
    """Return the check for a judge, or None if it cannot be run."""
    if not text or (kind.endswith("llm-rubric") and _is_unrendered(text)):
        return None
    if kind.startswith("not-"):
        return {"text": f"It avoids this forbidden behaviour: {text}"}
    return {"text": text}


def _typed(kind: str, value: Any, label: Any) -> dict[str, Any] | None:
    """Return the check for one of our metrics, or None if it cannot be run."""
    name = kind.removeprefix("not-")
    if name not in _TYPED or _is_unrendered(value):
        return None
    metric, fixed_options = _TYPED[name]
    options = _options_from(value, name, metric)
    if options is None:
        return None
    if not label:
        label = f"{kind} {shorten(as_text(value))}" if value else kind
    return {
        "text": as_text(label).strip(),
        "check": metric,
        "options": fixed_options | options,
        "negate": name != kind,
    }


def _options_from(value: Any, name: str, metric: str) -> dict[str, Any] | None:
    """Return the metric's options for a published value, or None if the value does not fit."""
    if metric == "json_schema":
        return {"schema": value or {}} if isinstance(value, dict | None) else None
    if value is None:
        return None
    if name == "starts-with":
        return {"pattern": rf"\A{re.escape(as_text(value))}"}
    if metric == "regex":
        return {"pattern": as_text(value)}
    if isinstance(value, str) and name.endswith(("-all", "-any")):
        return {"value": [part.strip() for part in value.split(",")]}
    if isinstance(value, dict | list):
        return {"value": value}
    return {"value": as_text(value)}

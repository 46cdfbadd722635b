"""Translate the assertions of one test, with their sets, weights, thresholds and transforms."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.assertions import alters_a_check, read_assertions
from skilleval.inputs.limits import MAX_CASES
from skilleval.inputs.promptfoo.assertion_types import JUDGED, ON_TEXT, SCRIPTS, text_metric
from skilleval.inputs.promptfoo.scripts import Scripts
from skilleval.inputs.references import FILE, CannotRun, References
from skilleval.inputs.templates import SKILL_MARK, Variables, as_list
from skilleval.inputs.unused import UnusedKeys, is_empty

_LABEL_WIDTH = 60
_DEEPEST_SET = 3


@dataclass
class Checks:
    """A test's assertions in our own format."""

    items: list[Any] = field(default_factory=list)
    # Each is an `assertions` metric with a threshold.
    sets: list[dict[str, Any]] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    # These give no score: the `skill-used` assertions, and sentences on loading the skill.
    skill_used: list[dict[str, Any]] = field(default_factory=list)
    on_loading: list[Any] = field(default_factory=list)

    @contextmanager
    def reading(self, given: Any) -> Iterator[None]:
        """Leave out the assertion that the block reads, if it cannot be run."""
        try:
            yield
        except CannotRun as reason:
            self.unchecked.append(f"{_label(given)}: {reason}")

    def metrics(self, threshold: float | None) -> dict[str, Any]:
        """Return the case's own metrics. It needs none unless there is a threshold."""
        if threshold and self.items:
            return {"passes": {"type": "assertions", "items": self.items, "threshold": threshold}}
        metrics = {f"set_{number}": each for number, each in enumerate(self.sets, 1)}
        if metrics and self.items:
            weight = sum(item.get("weight", 1) for item in self.items)
            metrics["checks"] = {"type": "assertions", "items": self.items, "weight": weight}
        return metrics


def number_in(owner: dict[str, Any], key: str, usual: float | None = None) -> float | None:
    if is_empty(owner.get(key)):
        return usual
    try:
        number = float(owner[key])
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number) or number < 0:
        raise CannotRun(f"its `{key}` is no number from 0 up")
    return number


def share_in(owner: dict[str, Any]) -> float | None:
    """Return the threshold of a test or a set. That of 0 lets anything pass, so it is dropped."""
    threshold = number_in(owner, "threshold")
    if threshold and threshold > 1:
        raise CannotRun("its `threshold` is over 1, which no share reaches")
    return threshold or None


@dataclass
class CheckReader:
    """Reads the assertions of one test, with one set of its variables."""

    config: dict[str, Any]
    files: References
    scripts: Scripts
    unused: UnusedKeys
    variables: Variables
    # The code that every answer passes through first.
    transforms: list[Any]
    skill_name: str
    _count: int = 0

    def read(self, assertions: list[Any], under_threshold: bool, depth: int = 0) -> Checks:
        """Under a threshold promptfoo adds up plain scores, whatever the thresholds within say."""
        checks = Checks()
        for given in assertions:
            with checks.reading(given):
                for each in self._resolved(given):
                    with checks.reading(each):
                        self._add(each, checks, under_threshold, depth)
        _number_like_texts([*checks.items, *(i for each in checks.sets for i in each["items"])])
        return checks

    def _resolved(self, given: Any) -> list[Any]:
        """Follow a reference to a file, or to another place in the configuration."""
        if isinstance(given, str) and given.startswith(FILE):
            if assertions := as_list(self.files.data(given)):
                return assertions
            raise CannotRun("it is empty")
        if not isinstance(given, dict) or "$ref" not in given:
            return [given]
        name, _, pointer = as_text(given["$ref"]).partition("#")
        found: Any = self.files.data(name) if name else self.config
        for key in pointer.split("/")[1:]:
            if not isinstance(found, dict) or key not in found:
                raise CannotRun("it leads nowhere")
            found = found[key]
        beside = {key: value for key, value in given.items() if key != "$ref"}
        return [found | beside] if isinstance(found, dict) else as_list(found)

    def _add(self, given: Any, checks: Checks, under_threshold: bool, depth: int) -> None:
        self.variables.expansion.add(0)
        self._count += 1
        if self._count > MAX_CASES or depth > _DEEPEST_SET:
            raise CannotRun("its sets are too large or too deep")
        item = dict(given) if isinstance(given, dict) else {"text": given}
        kind = as_text(item.get("type") or "").strip().lower().replace("_", "-")
        name = kind.removeprefix("not-")
        weight = number_in(item, "weight", 1)
        if name == "skill-used":
            checks.skill_used.append({"type": kind, "value": self._value(item.get("value"))})
        elif not weight:
            self.unused.add("weight: 0", "assertions, which then count for nothing")
        elif kind == "assert-set":
            self._add_set(item, weight, checks, under_threshold, depth)
        elif name in (*ON_TEXT, *SCRIPTS) and "pattern" not in item and "phrase" not in item:
            checks.items.append(self._typed(item, kind, under_threshold) | {"weight": weight})
        else:
            self._add_shared(item, kind, weight, checks)

    def _add_set(
        self, item: dict[str, Any], weight: float, checks: Checks, under_threshold: bool, depth: int
    ) -> None:
        threshold = None if under_threshold else share_in(item)
        assertions = as_list(item.get("assert"))
        if not assertions:
            raise CannotRun("it has no `assert`")
        inner = self.read(assertions, under_threshold or bool(threshold), depth + 1)
        self._name_unused(item, {"assert", "threshold"})
        if threshold and (inner.unchecked or inner.skill_used or inner.on_loading):
            raise CannotRun("its threshold counts on a check that gives no score here")
        checks.unchecked += inner.unchecked
        checks.skill_used += inner.skill_used
        checks.on_loading += inner.on_loading
        if threshold and inner.items:
            metric = {"type": "assertions", "items": inner.items, "threshold": threshold}
            checks.sets.append(metric | {"weight": weight})
            return
        total = sum(each["weight"] for each in [*inner.items, *inner.sets])
        for each in [*inner.items, *inner.sets]:
            each["weight"] *= weight / total
        checks.items += inner.items
        checks.sets += inner.sets

    def _typed(self, item: dict[str, Any], kind: str, under_threshold: bool) -> dict[str, Any]:
        name = kind.removeprefix("not-")
        steps = self._steps(item)
        value = self._value(item.get("value"), is_code=name in SCRIPTS)
        label = f"{kind} {shorten(as_text(value))}" if value else kind
        used = {"value", "text", "turn", "transform"}
        check: dict[str, Any] = {}
        if name in SCRIPTS:
            used |= {"config", "threshold", "metric"}
            label = as_text(item.get("metric") or " ".join(label.split()))
            script = self.scripts.read(value, name, self.variables, item.get("config"))
            check["metric"] = {"type": "script", **script}
            threshold = number_in(item, "threshold")
            if threshold is not None and (name != kind or not under_threshold):
                check["metric"]["threshold"] = threshold
            if name != kind:
                check["metric"]["negate"] = True
            # A script takes the transformed value as it is, which may be an object.
            owner = check["metric"]
        else:
            check["metric"] = text_metric(name, value)
            check["negate"] = name != kind
            owner = check
        if steps:
            owner["transform"] = steps
        if "turn" in item:
            check["turn"] = item["turn"]
        self._name_unused(item, used)
        return check | {"text": as_text(item.get("text") or label).strip()}

    def _add_shared(self, item: dict[str, Any], kind: str, weight: float, checks: Checks) -> None:
        """Add a judged assertion, or one on tool calls. The reader of all evals knows those."""
        name = kind.removeprefix("not-")
        steps = self._steps(item)
        item.pop("transform", None)
        if "value" in item:
            item["value"] = self._value(item["value"], is_nested=name.startswith("trajectory:"))
        parts = [item]
        if name in JUDGED and name != "llm-rubric":
            rubric = {"type": kind.replace(name, "llm-rubric")}
            values = [as_text(each) for each in as_list(item.get("value"))]
            parts = [item | rubric | {"value": JUDGED[name].format(each)} for each in values]
        if not parts:
            raise CannotRun("it has no value")
        for part in parts:
            whole = part | {"transform": steps} if steps else dict(part)
            parsed = read_assertions([whole], self.skill_name)
            if parsed.items:
                checks.items.append(whole | {"weight": weight / len(parts)})
            elif parsed.about_loading:
                checks.on_loading.append(part)
            else:
                checks.unchecked.append(_label(part))

    def _steps(self, item: dict[str, Any]) -> list[dict[str, Any]]:
        codes = [*self.transforms, *as_list(item.get("transform"))]
        return [self.scripts.read(code, "javascript", self.variables) for code in codes]

    def _value(self, value: Any, is_code: bool = False, is_nested: bool = False) -> Any:
        if isinstance(value, list):
            return [self._value(each, is_nested=is_nested) for each in value]
        if isinstance(value, dict) and is_nested:
            return {key: self._value(each, is_nested=True) for key, each in value.items()}
        if not isinstance(value, str) or (is_code and value.startswith(FILE)):
            return value
        if value.startswith(FILE):
            if value.endswith((".json", ".yaml", ".yml")):
                return self.files.data(value)
            return self.files.variable(value)
        text = self.variables.render(value)
        if SKILL_MARK in text:
            raise CannotRun("it quotes the skill, so it would change along with it")
        return text

    def _name_unused(self, item: dict[str, Any], used: set[str]) -> None:
        rest = [key for key in item if key not in {"type", "weight", *used}]
        rest = [key for key in rest if not is_empty(item[key])]
        for key in rest:
            self.unused.add(key, "assertions", known=("type", "value", "weight", "threshold"))
        if altering := [key for key in rest if alters_a_check(key)]:
            raise CannotRun(f"`{altering[0]}` would have no effect")


def _label(given: Any) -> str:
    if not isinstance(given, dict) or "type" not in given:
        return shorten(as_text(given), _LABEL_WIDTH)
    value = " ".join(as_text(given.get("value") or "").split())
    return shorten(f"{given['type']}: {value}" if value else as_text(given["type"]), _LABEL_WIDTH)


def _number_like_texts(items: list[dict[str, Any]]) -> None:
    """Reports tell checks apart by their texts, and long ones may start alike."""
    seen: set[str] = set()
    for place, item in enumerate(items, 1):
        if isinstance(item.get("metric"), dict):
            if item["text"] in seen:
                item["text"] += f" ({place})"
            seen.add(item["text"])

"""Make sure that a converted suite is the suite that it was made from."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from skilleval.commands.convert.keys import left_out_of
from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.records import replace
from skilleval.core.values import as_text, digest
from skilleval.inputs.templates import as_list

# These say where a suite comes from, and bear on no request and no score.
_OF_THE_FILE = ("path", "hash", "version", "written_for", "cases")


def differences(old: Suite, new: Suite) -> Iterator[str]:
    """Name each part of the suite that is not the same in both."""
    for name in _differing(_plain_suite(old), _plain_suite(new)):
        if name not in _OF_THE_FILE:
            yield f"the suite's `{name}`"
    if [case.id for case in old.cases] != [case.id for case in new.cases]:
        yield "the list of cases"
        return
    for before, after in zip(old.cases, new.cases, strict=True):
        names = _differing(_plain_case(before, old), _plain_case(after, new))
        if list(before.files) != list(after.files):
            names.append("files")
        yield from (f"`{name}` of case '{before.id}'" for name in dict.fromkeys(names))


def _differing(old: Any, new: Any) -> list[str]:
    names = [each.name for each in fields(old)]
    return [name for name in names if _differs(getattr(old, name), getattr(new, name))]


def _differs(old: Any, new: Any) -> bool:
    # A hash takes a tuple for a list, and equality takes 1 for 1.0. Either is the same to a run.
    return bool(old != new) and digest(old) != digest(new)


def _plain_suite(suite: Suite) -> Suite:
    environment = suite.environment and replace(suite.environment, path="", line=None)
    metrics = tuple(map(_plain_metric, suite.metrics))
    return replace(suite, cases=(), metrics=metrics, environment=environment)


def _plain_case(case: Case, suite: Suite) -> Case:
    metrics = tuple(map(_plain_metric, suite.metrics_of(case)))
    return replace(case, metrics=metrics, unchecked=tuple(left_out_of(case, suite)))


def _plain_assertion(item: dict[str, Any]) -> dict[str, Any]:
    """Spell out what the reader of published assertions leaves to the metric."""
    item = {"negate": False, **item}
    if item.get("check") != "contains" or "value" not in item["options"]:
        return item
    texts = [as_text(each) for each in as_list(item["options"]["value"])]
    return item | {"options": {**item["options"], "value": texts}}


def _plain_metric(spec: MetricSpec) -> MetricSpec:
    if spec.type != "assertions":
        return spec
    items = [_plain_assertion(item) for item in spec.options["items"]]
    return replace(spec, options={**spec.options, "items": items})

"""Read the `metrics` of a suite or a case."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, MetricSpec
from skilleval.core.schema import Schema
from skilleval.inputs.assertions import KEYS, read_assertions
from skilleval.inputs.findings import Findings
from skilleval.inputs.schemas import metric_head, metric_schema
from skilleval.inputs.tree import line_of, typed
from skilleval.inputs.unused import UnusedKeys
from skilleval.inputs.validate import Checker, is_blank


class MetricRules(Protocol):
    """What the reader must know about metric types. The methods raise InputError."""

    @property
    def schemas(self) -> Mapping[str, Schema]: ...

    def metric(self, spec: MetricSpec) -> object: ...

    def applies(self, spec: MetricSpec, case: Case) -> bool: ...

    def check_against(self, spec: MetricSpec, cases: Sequence[Case]) -> None: ...


class MetricReader:
    def __init__(self, rules: MetricRules) -> None:
        self._rules = rules
        self._head = Checker(metric_head(rules.schemas))
        self._by_type = {
            kind: Checker(metric_schema(kind, options)) for kind, options in rules.schemas.items()
        }

    def read(self, tree: Any, findings: Findings, line: int | None) -> tuple[MetricSpec, ...]:
        specs = (
            self._one(name, tree[name], findings, line_of(tree, name) or line) for name in tree
        )
        return tuple(spec for spec in specs if spec)

    def _one(self, name: str, tree: Any, findings: Findings, line: int | None) -> MetricSpec | None:
        what, errors = f"metric '{name}'", len(findings.errors)
        if name == "score":
            message = "A metric cannot be named 'score': that is the weighted mean of all."
            findings.error(line, message, "Rename it.")
        if isinstance(tree, str) or tree is None:
            kind = "exact" if is_blank(tree) else tree
            findings.error(line, f"Metric '{name}' has no `type`.", f"Write {{type: {kind}}}.")
            return None
        if "type" not in (head := self._head.read(tree, what, findings, line)):
            return None
        options = self._by_type[head["type"]].read(tree, what, findings, line)
        if len(findings.errors) > errors:
            return None
        kind, weight = options.pop("type"), options.pop("weight", 1.0)
        if kind == "assertions":
            options["items"] = _assertion_items(tree["items"], name, findings, line)
        spec = MetricSpec(name, kind, weight, tuple(options.pop("strata", ())), options)
        return spec if self.builds(spec, findings, line) else None

    def builds(self, spec: MetricSpec, findings: Findings, line: int | None) -> bool:
        try:
            self._rules.metric(spec)
        except InputError as error:
            for problem in error.problems:
                findings.error(line, f"Metric '{spec.name}': {problem}")
            return False
        return True


def _assertion_items(
    tree: Any, name: str, findings: Findings, line: int | None
) -> list[dict[str, Any]]:
    read = read_assertions(typed(tree))
    for text in read.unchecked:
        findings.error(line, f"Metric '{name}' has a check that cannot be run: {text}.")
    for text in read.firing:
        message = f"Metric '{name}' leaves out a check on loading the skill: {text}"
        findings.warn(
            line,
            message,
            "Give the cases `should_trigger`, and run `trigger`.",
            kind="trigger_check_in_metric",
        )
    unused = UnusedKeys()
    for key in read.unused:
        unused.add(key, f"the items of metric '{name}'", line, KEYS)
    unused.warn(findings)
    return read.items

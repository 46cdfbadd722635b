"""The types of metric that a suite can name: built in, passed from Python, or installed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import MetricSpec
from skilleval.core.plugins import METRICS
from skilleval.core.schema import Schema
from skilleval.scoring.behaviour import CodeTests, Routing
from skilleval.scoring.fields import Completeness, FieldAccuracy, Groundedness
from skilleval.scoring.judged import AssertionsMetric, Rubric
from skilleval.scoring.metric import Metric
from skilleval.scoring.outcomes import File, Reward, ToolUsed
from skilleval.scoring.python_function import PythonFunction
from skilleval.scoring.structure import JsonSchema, JsonValid
from skilleval.scoring.text import Abstention, Contains, Exact, Numeric, Regex
from skilleval.scoring.user_metric import UserMetric
from skilleval.scoring.user_type import UserType
from skilleval.scoring.verifier import Verifier

# To add a built-in metric, derive it from Metric and list it here.
TYPES: Mapping[str, type[Metric]] = {
    "exact": Exact,
    "contains": Contains,
    "regex": Regex,
    "numeric": Numeric,
    "json_valid": JsonValid,
    "json_schema": JsonSchema,
    "field_accuracy": FieldAccuracy,
    "completeness": Completeness,
    "groundedness": Groundedness,
    "abstention": Abstention,
    "python": PythonFunction,
    "assertions": AssertionsMetric,
    "rubric": Rubric,
    "code_tests": CodeTests,
    "file": File,
    "tool_used": ToolUsed,
    "verifier": Verifier,
    "reward": Reward,
}
# A suite cannot name `routing`. The `trigger` command sets it.
BUILT_IN: Mapping[str, type[Metric]] = {**TYPES, "routing": Routing}


def runs_user_code(spec: MetricSpec) -> bool:
    """Tell whether a metric is Python that a user wrote, which may read any file."""
    return spec.type == "python" or spec.type not in BUILT_IN


class MetricCatalog:
    """Finds a type by its name. Installed packages are searched last, since that is slow."""

    def __init__(self, passed: Mapping[str, Any]) -> None:
        """Take the classes and instances of `Settings.metrics`."""
        self._passed = passed
        self._user_types: dict[str, UserType] = {}

    def names(self, with_installed: bool) -> list[str]:
        names = [*TYPES, *self._passed]
        if with_installed:
            names += [name for name in METRICS.names() if name not in BUILT_IN]
        return list(dict.fromkeys(names))

    def options_of(self, name: str) -> Schema:
        if self._is_built_in(name):
            return BUILT_IN[name].OPTIONS
        return self._user_type(name).options

    def build(self, spec: MetricSpec, folder: Path) -> Metric:
        if self._is_built_in(spec.type):
            return BUILT_IN[spec.type](spec.options, folder)
        return UserMetric(self._user_type(spec.type), spec.options, folder)

    def user_versions(self) -> list[str]:
        """Return a mark of the code of each type in use that is not built in."""
        return sorted(each.version for each in self._user_types.values())

    def user_classes(self) -> list[type]:
        """Return the class of each type in use that is not built in."""
        return [each.kind for each in self._user_types.values()]

    def _is_built_in(self, name: str) -> bool:
        if name in BUILT_IN and name in self._passed:
            raise InputError(
                f"`Settings.metrics` uses the name '{name}', which belongs to a built-in metric. "
                "Give yours another name."
            )
        return name in BUILT_IN

    def _user_type(self, name: str) -> UserType:
        if name not in self._user_types:
            self._user_types[name] = self._load(name)
        return self._user_types[name]

    def _load(self, name: str) -> UserType:
        if name in self._passed:
            return UserType(name, self._passed[name])
        if name in METRICS:
            return UserType(name, METRICS.load(name), package=METRICS.version(name))
        raise InputError(
            f"There is no metric of the type '{name}'. Install the package that registers it, "
            "or pass its class in `Settings.metrics`."
        )

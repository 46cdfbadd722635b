"""The metric types, and a transcript's weighted score."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from skilleval.core.inputs import Case, MetricSpec, Suite
from skilleval.core.protocols import Metric
from skilleval.core.schema import Schema
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import digest
from skilleval.scoring.behaviour import CodeTests, Routing
from skilleval.scoring.custom import PythonFunction
from skilleval.scoring.fields import Completeness, FieldAccuracy, Groundedness, check_field_names
from skilleval.scoring.judged import AssertionsMetric, Rubric
from skilleval.scoring.outcomes import File, Reward, ToolUsed, Verifier
from skilleval.scoring.rule import Rule, Services
from skilleval.scoring.structure import JsonSchema, JsonValid
from skilleval.scoring.text import Abstention, Contains, Exact, Numeric, Regex

TYPES: Mapping[str, type[Rule]] = {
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
# Not for suites: `trigger` sets it.
_OWN: Mapping[str, type[Rule]] = {**TYPES, "routing": Routing}


class Scorer:
    """Builds each metric of one suite once."""

    def __init__(self, folder: Path, at_home: Callable[..., Score] | None = None) -> None:
        """`at_home` scores users' functions on the machine that has whatever they read."""
        self._at_home = at_home
        self.schemas: Mapping[str, Schema] = {name: kind.OPTIONS for name, kind in TYPES.items()}
        self.folder = folder
        self._built: dict[str, Rule] = {}
        # By name, the spec last asked for and its hash: most trials ask for the same.
        self._last: dict[str, tuple[MetricSpec, str]] = {}

    def metric(self, spec: MetricSpec) -> Rule:
        if self._last.get(spec.name, (None,))[0] is not spec:
            self._last[spec.name] = spec, digest(spec.type, spec.options)
        key = self._last[spec.name][1]
        if key not in self._built:
            self._built[key] = _OWN[spec.type](spec.options, self.folder)
        return self._built[key]

    def applies(self, spec: MetricSpec, case: Case) -> bool:
        return self.metric(spec).applies(case)

    def check_against(self, spec: MetricSpec, cases: Sequence[Case]) -> None:
        check_field_names(spec, cases)

    def metrics_in(self, suite: Suite) -> list[Rule]:
        specs = {id(spec): spec for case in suite.cases for spec in suite.metrics_of(case)}
        return [self.metric(spec) for spec in specs.values()]

    def load_code(self) -> None:
        """Import the user's functions now, so that a broken one costs nothing."""
        for metric in self._built.values():
            if isinstance(metric, PythonFunction):
                _ = metric.function

    def file_hashes(self) -> dict[str, str]:
        paths = sorted({path for metric in self._built.values() for path in metric.files})
        return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}

    async def score(
        self,
        specs: Sequence[MetricSpec],
        case: Case,
        transcript: Transcript | None,
        services: Services,
    ) -> dict[str, Score]:
        """The scores of the metrics that apply. With no transcript, all are unscored."""
        scores = {}
        for spec in specs:
            metric = self.metric(spec)
            metric.services = services
            if not metric.applies(case):
                continue
            if transcript is None:
                scores[spec.name] = Score(None)
            elif (
                lost := {"context_overflow", "step_limit"} & set(transcript.flags)
            ) and metric.needs_answer:
                # There is no answer, so even "does not contain" must not pass.
                scores[spec.name] = Score(0.0, f"there is no answer ({lost.pop()})")
            elif self._at_home and isinstance(metric, PythonFunction):
                scores[spec.name] = self._at_home(spec, case, transcript)
            else:
                scores[spec.name] = await _guarded(metric, case, transcript)
        return scores


async def _guarded(metric: Metric, case: Case, transcript: Transcript) -> Score:
    """No answer, however odd, may end a run."""
    try:
        return await metric.score(case, transcript)
    except (ArithmeticError, ValueError, TypeError, RecursionError) as error:
        return Score(None, f"the answer could not be read: {error!a}"[:200])


def weighted(specs: Sequence[MetricSpec], scores: Mapping[str, Score]) -> float | None:
    """None if a metric that counts is unscored: the rest alone would be another measure."""
    total = weights = 0.0
    for spec in specs:
        if spec.weight and spec.name in scores:
            if (value := scores[spec.name].value) is None:
                return None
            total, weights = total + spec.weight * value, weights + spec.weight
    return total / weights if weights else None

"""A plan: the spend of a run, and its power."""

from dataclasses import dataclass

from skilleval.analysis.report import REPORT_FORMAT
from skilleval.core.errors import Notice
from skilleval.core.manifest import Manifest
from skilleval.experiment.costs import Spend
from skilleval.stats.power import Variance, cases_for_effect, cases_to_rule_out, smallest_effect


@dataclass(frozen=True)
class Plan:
    format: int
    warnings: tuple[Notice, ...]
    model: str
    arms: tuple[str, ...]
    cases: int
    units: int
    repeats: int
    margin: float
    calls: Spend
    variance: Variance
    variance_from: str
    # Each at 80% power. None where no effect, or no number of cases, would do.
    detectable_effect: float | None
    with_twice_the_cases: float | None
    with_twice_the_repeats: float | None
    effect: float
    cases_needed: int | None
    cases_to_rule_out_a_drop: int | None


SHAPES = (Plan,)


def with_power(
    manifest: Manifest, spend: Spend, effect: float, noise: Variance, source: str
) -> Plan:
    assert manifest.parameters is not None
    question = manifest.question
    units = manifest.suite.units
    repeats = manifest.parameters.repeats
    threshold = question.alpha / len(question.pairs)
    return Plan(
        format=REPORT_FORMAT,
        warnings=manifest.warnings,
        model=manifest.parameters.model,
        arms=tuple(arm.name for arm in manifest.arms),
        cases=len(manifest.suite.cases),
        units=units,
        repeats=repeats,
        margin=question.margin,
        calls=spend,
        variance=noise,
        variance_from=source,
        detectable_effect=smallest_effect(units, repeats, noise, threshold),
        with_twice_the_cases=smallest_effect(2 * units, repeats, noise, threshold),
        with_twice_the_repeats=smallest_effect(units, 2 * repeats, noise, threshold),
        effect=effect,
        cases_needed=cases_for_effect(effect, repeats, noise, threshold),
        cases_to_rule_out_a_drop=cases_to_rule_out(
            noise.of_case(repeats), question.margin, question.alpha
        ),
    )

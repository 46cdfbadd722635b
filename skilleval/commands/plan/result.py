"""A plan: the spend of a run, and its power."""

from msgspec import Struct

from skilleval.analysis.report import FEW_CASES, REPORT_FORMAT
from skilleval.commands.plan.designs import Planned
from skilleval.commands.plan.rounds import Outlook, outlook_of
from skilleval.core.errors import Notice
from skilleval.experiment.costs import Spend
from skilleval.stats.power import Variance, cases_for_effect, cases_to_rule_out, smallest_effect


class Plan(Struct, frozen=True):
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
    # This is what was planned: compare, gate, ablate or trim.
    command: str = "compare"
    # A small suite can show a smaller effect on its own cases than in general.
    detectable_on_these_cases: float | None = None
    # This is there where the command tests for a drop by rounds. `calls` are then the most.
    rounds: Outlook | None = None


SHAPES = (Plan,)


def with_power(
    command: str,
    planned: Planned,
    effect: float,
    noise: Variance,
    source: str,
    caveats: tuple[Notice, ...],
) -> Plan:
    manifest = planned.manifest
    assert manifest.parameters is not None
    question = manifest.question
    units = manifest.suite.units
    repeats = manifest.parameters.repeats
    threshold = question.alpha
    if command in ("ablate", "trim"):
        threshold /= max(1, len(question.pairs))
    on_these_cases = None
    if units < FEW_CASES and repeats > 1 and noise.within:
        on_these_cases = smallest_effect(units * repeats, 1, Variance(0, noise.within), threshold)
    test = planned.drop_test
    return Plan(
        format=REPORT_FORMAT,
        warnings=(*manifest.warnings, *caveats),
        model=manifest.parameters.model,
        arms=tuple(arm.name for arm in manifest.arms),
        cases=len(manifest.suite.cases),
        units=units,
        repeats=repeats,
        margin=question.margin,
        calls=planned.spend,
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
        command=command,
        detectable_on_these_cases=on_these_cases,
        rounds=outlook_of(test, manifest, noise) if test else None,
    )

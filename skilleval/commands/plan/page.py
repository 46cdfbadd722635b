"""Lay out the page of a plan."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.plan.result import Plan
from skilleval.core.text import count, points
from skilleval.experiment.results import from_json
from skilleval.render.blocks import Answer, Block, Bullets, Note, Title
from skilleval.render.figures import dollars, suite_size
from skilleval.render.page import Page

# Repeats are advised if they bring this share of what as many new cases would bring.
_NEARLY_AS_GOOD = 0.75


def page(result: Mapping[str, Any], full: bool) -> Page:
    return Page(list(_blocks(from_json(result, Plan))))


def _blocks(plan: Plan) -> Iterator[Block]:
    size = suite_size(plan.cases, plan.units)
    yield Title(f"{plan.model}: {len(plan.arms)} arms x {size} x {count(plan.repeats, 'repeat')}")
    yield from _cost(plan)
    yield from _power(plan)
    yield Answer("More cases, or more repeats?", _advice(plan))
    yield Note(
        "These figures depend on how much the gain varies: a variance of "
        f"{plan.variance.between:.2g} between cases, and {plan.variance.within:.2g} between "
        f"repeats. That is from {plan.variance_from}."
    )
    for warning in plan.warnings:
        yield Note(warning, "Warning:")


def _cost(plan: Plan) -> Iterator[Block]:
    question = "What will it cost?"
    calls = plan.calls
    text = f"{count(calls.total, 'call')}: {calls.cached:,} cached, {calls.to_make:,} to make."
    if not calls.to_make:
        yield Answer(question, text)
        return
    price = "at an unknown price" if calls.cost is None else f"or {dollars(calls.cost)}"
    text += f" About {calls.input_tokens:,} tokens in and {calls.output_tokens:,} out, {price}."
    yield Answer(question, text)
    basis = f"Estimated {calls.basis}."
    if calls.cost is None:
        basis += " Give --input-price and --output-price to see a price."
    yield Note(basis)


def _power(plan: Plan) -> Iterator[Block]:
    if plan.detectable_effect:
        text = f"It would detect {_gain(plan.detectable_effect)} in 80% of runs."
    else:
        text = "Nothing reliably: the suite is too small."
    yield Answer("What can it detect?", text)
    margin = points(plan.margin, sign=False)
    yield Bullets(
        [
            f"Detecting a gain of {points(plan.effect, sign=False)} points needs "
            f"{_cases(plan.cases_needed)}.",
            f"Ruling out a drop of {margin} points needs {_cases(plan.cases_to_rule_out_a_drop)}.",
        ]
    )


def _advice(plan: Plan) -> str:
    with_cases = _gain(plan.with_twice_the_cases)
    if not plan.variance.within:
        return f"More cases: twice as many would detect {with_cases}. Repeats showed no noise."
    lead = "More cases"
    if _repeats_do_nearly_as_well(plan):
        lead = "Repeats do nearly as well, and spare you writing cases"
    return (
        f"{lead}: twice the cases would detect {with_cases}, and twice the repeats "
        f"{_gain(plan.with_twice_the_repeats)}."
    )


def _repeats_do_nearly_as_well(plan: Plan) -> bool:
    if not (plan.detectable_effect and plan.with_twice_the_cases and plan.with_twice_the_repeats):
        return False
    from_cases = plan.detectable_effect - plan.with_twice_the_cases
    from_repeats = plan.detectable_effect - plan.with_twice_the_repeats
    return from_cases > 0 and from_repeats >= _NEARLY_AS_GOOD * from_cases


def _gain(size: float | None) -> str:
    if not size:
        return "nothing reliably"
    return f"a gain of {points(size, sign=False)} points"


def _cases(number: int | None) -> str:
    return f"about {number:,} cases" if number else "more cases than a suite can hold"

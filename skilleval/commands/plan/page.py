"""The page of a plan."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.plan.result import Plan
from skilleval.core.text import count, points
from skilleval.experiment.results import from_json
from skilleval.render.blocks import Answer, Block, Bullets, Note, Title
from skilleval.render.figures import dollars
from skilleval.render.page import Page


def _effect(size: float | None) -> str:
    return f"{points(size, sign=False)} points" if size else "no effect at all"


def _cases(number: int | None) -> str:
    return f"about {number:,} cases" if number else "more cases than a suite can hold"


def page(result: Mapping[str, Any], full: bool) -> Page:
    return Page(list(_plan(from_json(result, Plan))))


def _plan(plan: Plan) -> Iterator[Block]:
    calls, size = plan.calls, count(plan.cases, "case")
    size += f" ({plan.units:,} with each group as one)" * (plan.units != plan.cases)
    yield Title(f"{plan.model}: {len(plan.arms)} arms x {size} x {count(plan.repeats, 'repeat')}")
    text = f"{count(calls.total, 'call')}: {calls.cached:,} cached, {calls.to_make:,} to make."
    if calls.to_make:
        price = "at an unknown price" if calls.cost is None else f"or {dollars(calls.cost)}"
        text += f" About {calls.input_tokens:,} tokens in and {calls.output_tokens:,} out, {price}."
    yield Answer("What will it cost?", text)
    if calls.to_make:
        unknown = " --input-price and --output-price would price it." * (calls.cost is None)
        yield Note(f"Estimated {calls.basis}.{unknown}")

    found = f"A gain of {_effect(plan.detectable_effect)}, 80% of the time."
    too_small = "Nothing reliably: the suite is too small."
    yield Answer("What can it detect?", found if plan.detectable_effect else too_small)
    margin = points(plan.margin, sign=False)
    yield Bullets(
        [
            f"A gain of {_effect(plan.effect)} takes {_cases(plan.cases_needed)}.",
            f"Ruling out a drop of {margin} points takes {_cases(plan.cases_to_rule_out_a_drop)}.",
        ]
    )
    yield Answer("More cases, or more repeats?", _advice(plan))
    yield Note(
        f"The variance ({plan.variance.between:.2g} between cases, {plan.variance.within:.2g} "
        f"within) is from {plan.variance_from}."
    )
    yield from (Note(text, "Warning:") for text in plan.warnings)


def _advice(plan: Plan) -> str:
    now, cases, repeats = (
        plan.detectable_effect,
        plan.with_twice_the_cases,
        plan.with_twice_the_repeats,
    )
    if not plan.variance.within:
        return f"More cases: twice as many would detect {_effect(cases)}. Repeats showed no noise."
    close = now and cases and repeats and now > cases and now - repeats >= 0.75 * (now - cases)
    lead = "Repeats do nearly as well, and need no writing" if close else "More cases"
    return (
        f"{lead}: twice the cases would detect {_effect(cases)}, and twice the repeats "
        f"{_effect(repeats)}."
    )

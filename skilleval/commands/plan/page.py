"""Lay out the page of a plan."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.plan.result import Plan
from skilleval.core.text import count, points
from skilleval.experiment.costs import Spend, price_in_words
from skilleval.experiment.results import from_json
from skilleval.render.blocks import Answer, Block, Bullets, Note, Title
from skilleval.render.figures import dollars, suite_size
from skilleval.render.page import Page

# A range is wide if its top is so many times its bottom.
_WIDE_RANGE = 5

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
    spend = plan.calls
    text = f"{count(spend.total, 'trial')}: {spend.cached:,} cached, {spend.to_make:,} to run"
    model_calls = spend.to_make + spend.later_calls
    if not (model_calls or spend.judge_calls):
        yield Answer(question, f"{text}.")
        return
    yield Answer(question, f"{text}, {price_in_words(spend)}.")
    parts = []
    if model_calls:
        parts.append(_model_part(spend, model_calls))
    if spend.judge_calls:
        parts.append(_judge_part(spend))
    yield Bullets(parts)
    note = f"Estimated {spend.basis}."
    if spend.cost_range is None:
        note += " Give --input-price and --output-price to see a price."
    elif spend.cost_range[1] > _WIDE_RANGE * spend.cost_range[0]:
        note += " A small run, such as `compare --repeats 1`, narrows the range."
    yield Note(note)


def _model_part(spend: Spend, calls: int) -> str:
    text = f"The model: {_use(calls, spend.input_tokens, spend.output_tokens)}"
    if spend.reasoning_tokens:
        text += f", of which {spend.reasoning_tokens:,} are thinking"
    return f"{text}."


def _judge_part(spend: Spend) -> str:
    use = _use(spend.judge_calls, spend.judge_input_tokens, spend.judge_output_tokens)
    if spend.judge_cost is None:
        return f"The judge: {use}."
    return f"The judge: {use}. That is {dollars(spend.judge_cost)} of the cost."


def _use(calls: int, input_tokens: int, output_tokens: int) -> str:
    return (
        f"about {count(calls, 'call')}, with {input_tokens:,} tokens in and {output_tokens:,} out"
    )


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

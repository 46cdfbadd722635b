"""Tell the user what a command will cost, and ask first if that is much."""

from skilleval.core.errors import Declined
from skilleval.core.manifest import Manifest
from skilleval.core.settings import Settings
from skilleval.core.text import count
from skilleval.experiment.costs import estimate_spend
from skilleval.experiment.spending.assumed import AUTHORING
from skilleval.experiment.spending.spend import Spend, price_in_words
from skilleval.models.budget import cost_of
from skilleval.render.figures import by_other_models
from skilleval.runs.context import RunContext

# A model without a price is held against the threshold at these, in dollars for a million tokens.
_STAND_IN_PRICES = (3, 15)
# On a terminal, a run stops once it has cost so many times the top of its estimate.
_ROOM_OVER_THE_ESTIMATE = 2
_HOW_TO_SKIP = "--yes or --max-cost answers this in advance, and --ask-above sets when it is asked."


def is_answered(settings: Settings) -> bool:
    """Tell whether the user has agreed to the spend in advance, or nothing can be spent."""
    return settings.yes or settings.max_cost is not None or settings.offline


def would_ask(context: RunContext) -> bool:
    """Tell whether a large enough estimate would lead to a question."""
    return context.observer.can_ask() and not is_answered(context.settings)


def announce(context: RunContext, spend: Spend, *, at_most: bool = False) -> None:
    """Say what the calls will cost, and go on to `ask_to_spend`."""
    if spend.calls and not context.settings.offline:
        context.observer.say(_estimate_in_words(spend, at_most))
    ask_to_spend(context, spend)


def announce_run(context: RunContext, manifest: Manifest, uncached: int) -> None:
    """Announce the whole grid of a command that has not told its own estimate."""
    if context.is_announced or context.settings.offline:
        return
    # An estimate follows every cached trial, which would double the time of a free rerun.
    if uncached or _may_call_after_a_cached_start(manifest):
        announce(context, estimate_spend(context, manifest, uncached=uncached))


def ask_to_spend(context: RunContext, spend: Spend) -> None:
    """Ask a user at a terminal about a large spend, and raise Declined unless they agree.

    The caller has shown the estimate. It is the dear end of its range that counts.
    """
    context.is_announced = True
    settings = context.settings
    if spend.cost is not None and settings.max_cost is not None and spend.cost > settings.max_cost:
        context.observer.say(
            f"That is more than --max-cost ${settings.max_cost:g}, so the run may stop before its "
            "end. The same command then goes on from there."
        )
    if not would_ask(context):
        return
    question = question_about(spend, settings.ask_above)
    if question and not context.observer.ask(question):
        raise Declined(f"Nothing was run, and nothing was spent. {_HOW_TO_SKIP}")
    if spend.calls and spend.cost_range:
        _, most = spend.cost_range
        allowed = max(settings.ask_above, _ROOM_OVER_THE_ESTIMATE * most)
        context.budget.surprise_at = (context.budget.spent or 0) + allowed


def question_about(spend: Spend, threshold: float) -> str | None:
    """Return what to ask, or None if the spend is too small for that."""
    if spend.cost_range:
        _, most = spend.cost_range
        if most <= threshold:
            return None
        return f"That may be more than ${threshold:g}. Go on?"
    guess = _at_stand_in_prices(spend)
    if guess <= threshold:
        return None
    input_price, output_price = _STAND_IN_PRICES
    return (
        f"At ${input_price} and ${output_price} for a million tokens in and out, that would be "
        f"about ${guess:,.2f}. Go on?"
    )


def _at_stand_in_prices(spend: Spend) -> float:
    input_tokens = spend.input_tokens + spend.judge_input_tokens + spend.user_input_tokens
    output_tokens = spend.output_tokens + spend.judge_output_tokens + spend.user_output_tokens
    _, usual_call, _ = AUTHORING
    others = spend.other_calls * cost_of(*usual_call, _STAND_IN_PRICES)
    return cost_of(input_tokens, output_tokens, _STAND_IN_PRICES) + others


def _estimate_in_words(spend: Spend, at_most: bool) -> str:
    amount = count(spend.calls, "call")
    if at_most:
        amount = f"up to about {amount}"
    elif spend.calls != spend.to_make:
        amount = f"about {amount}"
    amount += by_other_models(spend.judge_calls, spend.user_calls)
    return f"Estimate: {amount}, {price_in_words(spend)}."


def _may_call_after_a_cached_start(manifest: Manifest) -> bool:
    """Tell whether a trial can need more than its first reply: a grade, or further steps."""
    assert manifest.parameters is not None
    suite = manifest.suite
    if any(case.is_conversation for case in suite.cases):
        return True
    has_tools = suite.has_mocks or suite.mcp_servers or any(arm.skills for arm in manifest.arms)
    return bool(manifest.parameters.judge or suite.workspace or suite.environment or has_tools)

"""Estimate what a run will cost, with no call to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.analysis.scores import Scores
from skilleval.core.manifest import Manifest
from skilleval.core.text import count, rough_tokens
from skilleval.core.trials import Trial
from skilleval.experiment.spending.spend import Spend as Spend
from skilleval.experiment.spending.spend import price_in_words as price_in_words
from skilleval.models.budget import cost_of
from skilleval.runs.context import RunContext
from skilleval.runs.trial import Job, jobs_of, whole_grid
from skilleval.stats.power import Variance

# Stands in where no model is named: nothing is cached for it, and it has no price.
NO_MODEL = "(no model named)"
ASSUMED_NOISE = Variance(between=0.03, within=0.35)
# The tokens of an answer, and those that frame each message.
_ASSUMED_ANSWER = 200
_FRAMING = 4
# Tokens in and out, for a call to an extractor or an editor.
_ASSUMED_AUTHORING = (2500, 400)


@dataclass(frozen=True)
class CostEstimate:
    """What a command of many stages is expected to need."""

    format: int
    text: str
    trials: int
    cached: int
    # To an extractor or an editor.
    other_calls: int
    cost: float | None
    # For `evolve`: the chance that validation confirms an edit of 10 points.
    power: float | None = None


def estimate_spend(
    context: RunContext, manifest: Manifest, jobs: Sequence[Job] | None = None
) -> Spend:
    """Estimate the first call of each trial. Cached calls show how far off a rough count is."""
    if jobs is None:
        jobs = jobs_of(manifest, whole_grid(manifest))
    sizes_to_make = []
    answer_sizes = []
    # The input tokens of the cached calls: by our rough count, and by the provider's.
    guessed = 0
    counted = 0
    for request in context.openings(jobs):
        size = sum(rough_tokens(message.content) + _FRAMING for message in request.messages)
        reply = context.model.cache.peek(request)
        if reply is None:
            sizes_to_make.append(size)
        elif reply.usage.input_tokens and reply.usage.output_tokens is not None:
            guessed += size
            counted += reply.usage.input_tokens
            answer_sizes.append(reply.usage.output_tokens)
    if answer_sizes:
        answer = fmean(answer_sizes)
        basis = "from the token counts of cached calls"
    else:
        answer = min(_ASSUMED_ANSWER, context.settings.max_tokens or _ASSUMED_ANSWER)
        basis = f"assuming 4 bytes a token, and {answer:.0f} tokens an answer"
    correction = counted / guessed if guessed else 1
    input_tokens = round(sum(sizes_to_make) * correction)
    output_tokens = round(answer * len(sizes_to_make))
    cost = None
    if not sizes_to_make:
        cost = 0.0
    elif context.model.name != NO_MODEL:
        cost = _cost(input_tokens, output_tokens, context.model.prices())
    return Spend(
        total=len(jobs),
        cached=len(jobs) - len(sizes_to_make),
        to_make=len(sizes_to_make),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=cost,
        basis=basis,
        cost_range=None if cost is None else (cost / 2, cost * 3),
    )


def _cost(
    input_tokens: int, output_tokens: int, prices: tuple[float, float] | None
) -> float | None:
    if prices is None:
        return None
    return cost_of(input_tokens, output_tokens, prices)


def makes_more_calls(context: RunContext, manifest: Manifest) -> bool:
    """Tell whether a trial may need calls beyond its first: later steps, or a judge's."""
    suite = manifest.suite
    if suite.workspace or suite.environment or context.capabilities.has_own_workspace:
        return True
    is_judged = manifest.parameters is not None and manifest.parameters.judge is not None
    return is_judged or any(arm.skills for arm in manifest.arms)


class CostEstimator:
    """Adds up the stages of a command."""

    def __init__(self) -> None:
        self._trials = 0
        self._cached = 0
        self._calls = 0
        self._costs: list[float | None] = []
        self._has_more_calls = False

    def add_run(self, context: RunContext, manifest: Manifest, times: int = 1) -> None:
        spend = estimate_spend(context, manifest)
        self._trials += times * spend.total
        self._cached += spend.cached
        self._costs.append(spend.cost and times * spend.cost)
        self._has_more_calls |= makes_more_calls(context, manifest)

    def add_calls(self, calls: int, prices: tuple[float, float] | None) -> None:
        self._calls += calls
        input_tokens, output_tokens = _ASSUMED_AUTHORING
        self._costs.append(_cost(calls * input_tokens, calls * output_tokens, prices))

    def told(self, what: str, about: bool = False) -> CostEstimate:
        """Return the total, with a sentence on it. With `about`, the trials are an upper guess."""
        cost = None if None in self._costs else sum(filter(None, self._costs))
        amount = count(self._trials, "trial")
        if about:
            amount = f"If every epoch is busy, about {amount}"
        else:
            amount += f" ({self._cached:,} cached)"
        if self._calls:
            amount += f" and about {self._calls:,} other calls"
        text = f"Plan: {what}. {amount}, {_price_text(cost)}."
        if self._has_more_calls:
            text += " Later steps and any judge come on top."
        return CostEstimate(REPORT_FORMAT, text, self._trials, self._cached, self._calls, cost)


def _price_text(cost: float | None) -> str:
    if cost is None:
        return "at an unknown price"
    return f"for about ${max(cost, 0.01):,.2f}" if cost else "for free"


def variance_of(report: Report, manifest: Manifest, trials: Sequence[Trial]) -> Variance | None:
    """Return the variance of the first comparison's differences, if the run can tell it."""
    if not report.headline or report.headline[0].cases < 2:
        return None
    if report.noise:
        return Variance(report.noise[0].between_cases, report.noise[0].within_cases)
    # One repeat cannot split it. Counted as between cases, it promises nothing from repeats.
    differences = Scores(manifest.suite.cases, trials).paired(*report.pairs[0]).differences
    return Variance(float(differences.var(ddof=1)), 0.0)

"""Estimate what a run will cost, with no call to a model."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.analysis.scores import Scores
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.core.trials import Trial
from skilleval.experiment.spending.assumed import AUTHORING, JUDGEMENT, LEVELS, assumed_thinking
from skilleval.experiment.spending.sizes import Sizes
from skilleval.experiment.spending.spend import Spend as Spend
from skilleval.experiment.spending.spend import price_in_words as price_in_words
from skilleval.models.budget import cost_of
from skilleval.models.stack import ModelStack
from skilleval.runs.context import RunContext
from skilleval.runs.trial import Job, jobs_of, whole_grid
from skilleval.scoring.scorer import Scorer
from skilleval.stats.power import Variance

# Stands in where no model is named: nothing is cached for it, and it has no price.
NO_MODEL = "(no model named)"
ASSUMED_NOISE = Variance(between=0.03, within=0.35)


class CostEstimate(Struct, frozen=True):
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
    # The least and the most that it is likely to cost.
    cost_range: tuple[float, float] | None = None


def estimate_spend(
    context: RunContext,
    manifest: Manifest,
    jobs: Sequence[Job] | None = None,
    uncached: int | None = None,
) -> Spend:
    """Estimate all the calls of some trials on the manifest's suite, by default of its whole grid.

    It learns from the trials that the cache remembers. One estimate of many jobs is quicker than
    the sum of many estimates, and knows which of the jobs share a grade. A caller that has counted
    the jobs whose first call is not cached gives that as `uncached`, which may save a search.
    """
    # A run that is wholly cached makes no estimate.
    from skilleval.experiment.spending.forecast import Forecast
    from skilleval.experiment.spending.rehearsal import Rehearsal, Rehearsed
    from skilleval.experiment.spending.sources import sources_for

    if jobs is None:
        jobs = jobs_of(manifest, whole_grid(manifest))
    scorer = Scorer(Path(manifest.suite.path).parent, context.settings.metrics)
    servers = context.tool_runner.servers
    sizes = Sizes(manifest.suite, scorer, context.capabilities.has_own_workspace, servers)
    if uncached == len(jobs):
        rehearsed = [Rehearsed(job, "new") for job in jobs]
    else:
        rehearsed = Rehearsal(context, scorer).follow(jobs)
    sources = sources_for(context, manifest, sizes, rehearsed)
    spend = Forecast(context, manifest, sizes, sources, rehearsed).spend()
    if context.model.name == NO_MODEL:
        user_cost = None if spend.user_calls else 0.0
        return replace(spend, cost=None, cost_range=None, judge_cost=None, user_cost=user_cost)
    return spend


def spend_on_writing(calls: int, prices: tuple[float, float] | None) -> Spend:
    """Estimate calls to a model that writes something, such as an extractor or an editor."""
    if not calls:
        return Spend()
    if prices is None:
        return Spend(cost=None, cost_range=None, other_calls=calls)
    low, usual, high = (calls * cost_of(*tokens, prices) for tokens in AUTHORING)
    return Spend(cost=usual, cost_range=(low, high), other_calls=calls)


def spend_on_judging(prompts: Sequence[int], judge: ModelStack) -> Spend:
    """Estimate calls to a judge, from the rough tokens of each one's prompt."""
    thinking = assumed_thinking(judge)
    written = [len(prompts) * round(JUDGEMENT[level] + thinking[level]) for level in LEVELS]
    spend = Spend(
        judge_calls=len(prompts), judge_input_tokens=sum(prompts), judge_output_tokens=written[1]
    )
    prices = judge.prices()
    if prices is None:
        return replace(spend, cost=None, cost_range=None, judge_cost=None)
    low, usual, high = (cost_of(sum(prompts), tokens, prices) for tokens in written)
    return replace(spend, cost=usual, cost_range=(low, high), judge_cost=usual)


class CostEstimator:
    """Adds up the stages of a command."""

    def __init__(self) -> None:
        self.spend = Spend()
        self._cached = 0

    def add_run(self, context: RunContext, manifest: Manifest, times: int = 1) -> None:
        spend = estimate_spend(context, manifest)
        self._cached += spend.cached
        for _ in range(times):
            self.spend += spend

    def add_calls(self, calls: int, prices: tuple[float, float] | None) -> None:
        self.spend += spend_on_writing(calls, prices)

    def told(self, what: str, about: bool = False) -> CostEstimate:
        """Return the total, with a sentence on it. With `about`, the trials are an upper guess."""
        spend = self.spend
        amount = count(spend.total, "trial")
        if about:
            amount = f"If every epoch is busy, about {amount}"
        else:
            amount += f" ({self._cached:,} cached)"
        if spend.other_calls:
            amount += f" and about {spend.other_calls:,} other calls"
        return CostEstimate(
            format=REPORT_FORMAT,
            text=f"Plan: {what}. {amount}, {price_in_words(spend)}.",
            trials=spend.total,
            cached=self._cached,
            other_calls=spend.other_calls,
            cost=spend.cost,
            cost_range=spend.cost_range,
        )


def variance_of(report: Report, manifest: Manifest, trials: Sequence[Trial]) -> Variance | None:
    """Return the variance of the first comparison's differences, if the run can tell it."""
    if not report.headline or report.headline[0].cases < 2:
        return None
    if report.noise:
        return Variance(report.noise[0].between_cases, report.noise[0].within_cases)
    # One repeat cannot split it. Counted as between cases, it promises nothing from repeats.
    differences = Scores(manifest.suite.cases, trials).paired(*report.pairs[0]).differences
    return Variance(float(differences.var(ddof=1)), 0.0, is_split=False)

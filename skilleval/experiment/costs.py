"""Estimate what a run will cost, with no call to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.analysis.scores import Scores
from skilleval.core.manifest import Manifest
from skilleval.core.text import count, rough_tokens
from skilleval.core.trials import Trial
from skilleval.runs.context import RunContext
from skilleval.runs.trial import jobs_of, whole_grid
from skilleval.stats.power import Variance

# Stands in where no model is named: nothing is cached for it, and it has no price.
NO_MODEL = "(no model named)"
ASSUMED_NOISE = Variance(between=0.03, within=0.35)
_ASSUMED_ANSWER = 200
# Tokens in and out, for a call to an extractor or an editor.
_ASSUMED_AUTHORING = (2500, 400)


@dataclass(frozen=True)
class Spend:
    total: int
    cached: int
    to_make: int
    # Estimates, for the calls to make. None means unknown.
    input_tokens: int
    output_tokens: int
    cost: float | None
    basis: str


@dataclass(frozen=True)
class CostEstimate:
    """The plan of a command of many stages. Its figures are estimates."""

    format: int
    text: str
    trials: int
    cached: int
    # To an extractor or an editor.
    other_calls: int
    cost: float | None
    # For `evolve`: the chance that validation confirms an edit of 10 points.
    power: float | None = None


def estimate_spend(context: RunContext, manifest: Manifest) -> Spend:
    to_make, guessed, counted, answers = list[int](), 0, 0, list[int]()
    jobs = jobs_of(manifest, whole_grid(manifest))
    for request in context.openings(jobs):
        # Each message has a few tokens of framing.
        size = sum(rough_tokens(message.content) + 4 for message in request.messages)
        if (reply := context.model.cache.peek(request)) is None:
            to_make.append(size)
        elif reply.usage.input_tokens and reply.usage.output_tokens is not None:
            guessed, counted = guessed + size, counted + reply.usage.input_tokens
            answers.append(reply.usage.output_tokens)
    answer = (
        fmean(answers) if answers else min(_ASSUMED_ANSWER, context.settings.max_tokens or 10**9)
    )
    given = round(sum(to_make) * (counted / guessed if guessed else 1))
    taken = round(answer * len(to_make))
    prices = (
        (context.model.prices() if context.model.name != NO_MODEL else None) if to_make else (0, 0)
    )
    return Spend(
        total=len(jobs),
        cached=len(jobs) - len(to_make),
        to_make=len(to_make),
        input_tokens=given,
        output_tokens=taken,
        cost=(given * prices[0] + taken * prices[1]) / 1e6 if prices else None,
        basis="from the token counts of cached calls"
        if answers
        else f"assuming 4 bytes a token, and {answer:.0f} tokens an answer",
    )


def makes_more_calls(context: RunContext, manifest: Manifest) -> bool:
    """Tell whether a trial may need calls beyond its first: later steps, or a judge's."""
    suite = manifest.suite
    if suite.workspace or suite.environment or context.settings.agent:
        return True
    is_judged = manifest.parameters is not None and manifest.parameters.judge is not None
    return is_judged or any(arm.skills for arm in manifest.arms)


class CostEstimator:
    """Adds up the stages of a command."""

    def __init__(self) -> None:
        self._trials = self._cached = self._calls = 0
        self._costs: list[float | None] = []
        self._more = False

    def add_run(self, context: RunContext, manifest: Manifest, times: int = 1) -> None:
        spend = estimate_spend(context, manifest)
        self._trials += times * spend.total
        self._cached += spend.cached
        self._costs.append(spend.cost and times * spend.cost)
        self._more |= makes_more_calls(context, manifest)

    def add_calls(self, calls: int, prices: tuple[float, float] | None) -> None:
        self._calls += calls
        given, taken = _ASSUMED_AUTHORING
        self._costs.append(
            calls * (given * prices[0] + taken * prices[1]) / 1e6 if prices else None
        )

    def told(self, what: str, about: bool = False) -> CostEstimate:
        cost = None if None in self._costs else sum(filter(None, self._costs))
        text = f"Plan: {what}. " + "If every epoch is busy, about " * about
        text += count(self._trials, "trial")
        text += f" ({self._cached:,} cached)" * (not about)
        text += f" and about {self._calls:,} other calls" * bool(self._calls)
        price = f"for about ${max(cost, 0.01):,.2f}" if cost else "for free"
        text += f", {'at an unknown price' if cost is None else price}."
        text += " Later steps and any judge come on top." * self._more
        return CostEstimate(REPORT_FORMAT, text, self._trials, self._cached, self._calls, cost)


def variance_of(report: Report, manifest: Manifest, trials: Sequence[Trial]) -> Variance | None:
    if not report.headline or report.headline[0].cases < 2:
        return None
    if report.noise:
        return Variance(report.noise[0].between_cases, report.noise[0].within_cases)
    # One repeat cannot split it. Counted as between cases, it promises nothing from repeats.
    differences = Scores(manifest.suite.cases, trials).paired(*report.pairs[0]).differences
    return Variance(float(differences.var(ddof=1)), 0.0)

"""What a comparison would cost, and what it could find. It calls no model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from skilleval.analysis.analyse import analyse
from skilleval.analysis.plan import Budgeting, Plan, Spend, with_power
from skilleval.analysis.report import REPORT_FORMAT, Report
from skilleval.analysis.scores import Scores
from skilleval.core.errors import InputError
from skilleval.core.manifest import Manifest
from skilleval.core.settings import Settings
from skilleval.core.text import count, rough_tokens
from skilleval.core.trials import Trial
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.runs.trial import jobs_of
from skilleval.stats.power import Variance
from skilleval.studies.arms import DEFAULT_ARMS, arm_names, build_arms
from skilleval.studies.study import design, history_of
from skilleval.studies.subject import Subject

# Stands in where no model is named: nothing is cached for it, and it has no price.
NO_MODEL = "(no model named)"
ASSUMED_NOISE = Variance(between=0.03, within=0.35)
_ASSUMED_ANSWER = 200
# Tokens in and out, for a call to an extractor or an editor.
_ASSUMED_AUTHORING = (2500, 400)


def planning(settings: Settings) -> Settings:
    return settings if settings.model or settings.agent else replace(settings, model=NO_MODEL)


def estimate_spend(lab: Lab, manifest: Manifest) -> Spend:
    to_make, guessed, counted, answers = list[int](), 0, 0, list[int]()
    jobs = jobs_of(manifest, manifest.suite.cases)
    for request in lab.openings(jobs):
        # Each message has a few tokens of framing.
        size = sum(rough_tokens(message.content) + 4 for message in request.messages)
        if (reply := lab.model.cache.peek(request)) is None:
            to_make.append(size)
        elif reply.usage.input_tokens and reply.usage.output_tokens is not None:
            guessed, counted = guessed + size, counted + reply.usage.input_tokens
            answers.append(reply.usage.output_tokens)
    answer = fmean(answers) if answers else min(_ASSUMED_ANSWER, lab.settings.max_tokens or 10**9)
    given = round(sum(to_make) * (counted / guessed if guessed else 1))
    taken = round(answer * len(to_make))
    prices = (lab.model.prices() if lab.model.name != NO_MODEL else None) if to_make else (0, 0)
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


class Outlay:
    """Adds up the stages of a command."""

    def __init__(self) -> None:
        self._trials = self._cached = self._calls = 0
        self._costs: list[float | None] = []
        self._more = False

    def add_run(self, lab: Lab, manifest: Manifest, times: int = 1) -> None:
        spend, suite = estimate_spend(lab, manifest), manifest.suite
        self._trials += times * spend.total
        self._cached += spend.cached
        self._costs.append(spend.cost and times * spend.cost)
        self._more |= bool(suite.workspace or suite.environment or lab.settings.agent)
        self._more |= any(arm.skills for arm in manifest.arms)
        self._more |= bool(manifest.parameters and manifest.parameters.judge)

    def add_calls(self, calls: int, prices: tuple[float, float] | None) -> None:
        self._calls += calls
        given, taken = _ASSUMED_AUTHORING
        self._costs.append(
            calls * (given * prices[0] + taken * prices[1]) / 1e6 if prices else None
        )

    def told(self, what: str, about: bool = False) -> Budgeting:
        cost = None if None in self._costs else sum(filter(None, self._costs))
        text = f"Plan: {what}. " + "If every epoch is busy, about " * about
        text += count(self._trials, "trial")
        text += f" ({self._cached:,} cached)" * (not about)
        text += f" and about {self._calls:,} other calls" * bool(self._calls)
        price = f"for about ${max(cost, 0.01):,.2f}" if cost else "for free"
        text += f", {'at an unknown price' if cost is None else price}."
        text += " Later steps and any judge come on top." * self._more
        return Budgeting(REPORT_FORMAT, text, self._trials, self._cached, self._calls, cost)


def variance_of(report: Report, manifest: Manifest, trials: Sequence[Trial]) -> Variance | None:
    if not report.headline or report.headline[0].cases < 2:
        return None
    if report.noise:
        return Variance(report.noise[0].between_cases, report.noise[0].within_cases)
    # One repeat cannot split it. Counted as between cases, it promises nothing from repeats.
    differences = Scores(manifest.suite.cases, trials).paired(*report.pairs[0]).differences
    return Variance(float(differences.var(ddof=1)), 0.0)


def plan(
    lab: Lab,
    subject: Subject,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    effect: float = 0.1,
    earlier: Path | None = None,
) -> Plan:
    if not 0 < effect <= 1:
        raise InputError(f"--effect is {effect:g}. Give a share: 0.1 is 10 points.")
    names = arm_names(arms)
    pairs = [("skill", name) for name in names if name != "skill"]
    built = build_arms(names, subject.skill, subject.suite, lab.settings)
    manifest = design(lab, subject, "plan", built, pairs)
    many_steps = subject.suite.workspace or subject.suite.environment or lab.settings.agent
    if (
        many_steps
        or any(arm.skills for arm in built)
        or any(m.needs_judge for m in subject.scorer.metrics_in(subject.suite))
    ):
        more = "Only each trial's first call is counted. Later steps and the judge come on top."
        manifest = replace(manifest, warnings=(*manifest.warnings, more))
    if earlier:
        folder = RunFolder.open(earlier)
        saved, trials = folder.manifest(), list(folder.trials())
        noise, source = variance_of(analyse(saved, trials), saved, trials), f"the run {earlier}"
        if noise is None:
            raise InputError(f"--from {earlier} has no comparison to learn from. Name a whole run.")
    else:
        noise, source = history_of(lab, subject).noise(), "your last run of this suite and model"
    if noise is None:
        noise, source = ASSUMED_NOISE, "an assumption: pass/fail scores, and a noisy model"
    return with_power(manifest, estimate_spend(lab, manifest), effect, noise, source)

"""What a comparison would cost, and what it could find. It calls no model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from skilleval.analysis.analyse import analyse
from skilleval.commands.plan.result import with_power
from skilleval.core.errors import InputError, Notice
from skilleval.core.json_types import PlanResult
from skilleval.core.settings import Settings
from skilleval.experiment.arms import DEFAULT_ARMS, arm_names, build_arms
from skilleval.experiment.costs import (
    ASSUMED_NOISE,
    NO_MODEL,
    Spend,
    estimate_spend,
    variance_of,
)
from skilleval.experiment.design import design, history_of
from skilleval.experiment.entry import entry, open_context, optional_path
from skilleval.experiment.results import as_json
from skilleval.experiment.subject import Subject, load_subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder
from skilleval.stats.power import Variance


@entry
def plan(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    arms: str | Sequence[str] = DEFAULT_ARMS,
    sample: int | None = None,
    effect: float = 0.1,
    from_: str | Path | None = None,
    from_run: str | Path | None = None,
) -> PlanResult:
    """Estimate what `compare` would cost, and what it could detect.

    `from_` is the flag --from, and `from_run` is another name for it.
    """
    if not 0 < effect <= 1:
        raise InputError(f"--effect is {effect:g}. Give a share: 0.1 is 10 points.")
    subject = load_subject(skill, suite, settings).sampled(sample, settings.seed)
    if not (settings.model or settings.agent):
        settings = replace(settings, model=NO_MODEL)
    context = open_context(settings)
    names = arm_names(arms)
    built = build_arms(names, subject.skill, subject.suite, settings)
    pairs = [("skill", name) for name in names if name != "skill"]
    manifest = design(context, subject, "plan", built, pairs)
    noise, source = _noise(context, subject, optional_path(from_ or from_run))
    spend = estimate_spend(context, manifest)
    manifest = replace(manifest, warnings=(*manifest.warnings, *_caveats(context, subject, spend)))
    return cast(PlanResult, as_json(with_power(manifest, spend, effect, noise, source)))


def _caveats(context: RunContext, subject: Subject, spend: Spend) -> Iterator[Notice]:
    """Say what the estimate of the cost could not know."""
    if spend.judge_calls and context.judge_stack is None:
        text = "The suite needs a judge. Until --judge-model names one, it is priced as the model."
        yield Notice("no_judge", text)
    if subject.suite.environment and context.judge_stack and spend.to_make:
        text = "If the environment itself asks the judge, those calls come on top."
        yield Notice("low_estimate", text)


def _noise(context: RunContext, subject: Subject, earlier: Path | None) -> tuple[Variance, str]:
    """Return the variance to plan with, and where it comes from."""
    if earlier:
        folder = RunFolder.open(earlier)
        manifest = folder.manifest()
        trials = list(folder.trials())
        noise = variance_of(analyse(manifest, trials), manifest, trials)
        if noise is None:
            raise InputError(f"--from {earlier} has no comparison to learn from. Name a whole run.")
        return noise, f"the run {earlier}"
    if noise := history_of(context, subject).noise():
        return noise, "your last run of this suite and model"
    return ASSUMED_NOISE, "an assumption: pass/fail scores, and a noisy model"

"""A manifest and its trials to a report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skilleval.analysis import cases
from skilleval.analysis.arms import summarise
from skilleval.analysis.comparisons import breakdowns, headline, slices
from skilleval.analysis.diagnoses import diagnose
from skilleval.analysis.report import REPORT_FORMAT, Calls, Controls, Pinned, PromptCache, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.sections import change_results, section_results
from skilleval.analysis.triggers import trigger_rates
from skilleval.analysis.versions import mixed_versions
from skilleval.analysis.warnings import commonest_error, warnings
from skilleval.core.manifest import MOST_UNSCORED, Manifest, Outcome
from skilleval.core.trials import Trial

_KILLED = Outcome(spent=None, stopped="The run did not finish.")


def analyse(manifest: Manifest, trials: Sequence[Trial], run: str | None = None) -> Report:
    question, suite, skill = manifest.question, manifest.suite, manifest.skill
    outcome, parameters = manifest.outcome or _KILLED, manifest.parameters
    trials = sorted(trials, key=lambda trial: (trial.case, trial.repeat))
    scores = Scores(suite.cases, trials)
    order = [spec.name for spec in suite.metrics]
    scores.metrics.sort(key=lambda name: order.index(name) if name in order else len(order))
    by_arm = {arm.name: [t for t in trials if t.arm == arm.name] for arm in manifest.arms}
    arms = {a.name: summarise(a, by_arm[a.name], scores, manifest.started) for a in manifest.arms}
    stopped = outcome.stopped or _too_many_unscored(by_arm)
    if not stopped and question.pairs:
        stopped = mixed_versions(trials)
    if not stopped and trials and all("context_overflow" in trial.flags for trial in trials):
        stopped = "Every prompt of every arm overflowed the context window. Use a larger model."
    not_held = tuple(sorted({control for trial in trials for control in trial.dropped}))
    if parameters:
        controls = Controls(parameters.model, parameters.temperature, question.seed, not_held)
        repeats = parameters.repeats
    else:
        controls = None
        repeats = max((len(row) for name in arms for row in scores.of(name).values()), default=0)
    program = parameters.program if parameters else None
    report = Report(
        format=REPORT_FORMAT,
        command=question.command,
        complete=stopped is None,
        stopped=stopped,
        warnings=(*filter(None, [stopped]), *manifest.warnings, *warnings(arms, trials, program)),
        run=run,
        skill=Pinned(skill.name, skill.hash) if skill else None,
        suite=Pinned(suite.name, suite.hash, suite.version),
        controls=controls,
        cases=len(suite.cases),
        units=suite.units,
        repeats=repeats,
        margin=question.margin,
        calls=Calls(outcome.made, outcome.cached, outcome.retries, outcome.judge),
        spent=outcome.spent,
        seconds=outcome.seconds,
        versions_tried=manifest.versions_tried,
        confirmation=manifest.confirmation,
        pairs=question.pairs,
        arms=arms,
        looks=question.looks,
        prompt_cache=PromptCache(outcome.cached_tokens, outcome.saved)
        if outcome.cached_tokens or outcome.saved
        else None,
    )
    if not stopped and question.command == "trigger":
        rates = {name: trigger_rates(suite, trials, name) for name in arms}
        rows = headline(scores, question)
        return replace(report, trigger=rates["skill"], triggers=rates, comparisons=tuple(rows))
    if stopped or not question.pairs:
        return report
    main, first = headline(scores, question), question.pairs[0]
    report = replace(
        report,
        comparisons=(*main, *breakdowns(scores, question)),
        slices=tuple(slices(scores, question)),
        noise=tuple(filter(None, (cases.noise(scores, row, arms) for row in main))),
        moved=tuple(cases.moved(scores, *first)),
        checks=tuple(cases.checks(scores, list(arms), *first)) if report.small else (),
    )
    return replace(
        report,
        diagnoses=tuple(diagnose(report, suite, scores, trials)),
        sections=section_results(report, scores, manifest),
        changes=change_results(report, scores, manifest),
    )


def _too_many_unscored(by_arm: Mapping[str, Sequence[Trial]]) -> str | None:
    for name, trials in by_arm.items():
        unscored = [trial for trial in trials if trial.score is None]
        if len(unscored) > MOST_UNSCORED * len(trials):
            return (
                f"{len(unscored)} of the {name} arm's {len(trials)} trials are unscored, which is "
                f"over {MOST_UNSCORED:.0%}: {commonest_error(unscored)}."
            )
    return None

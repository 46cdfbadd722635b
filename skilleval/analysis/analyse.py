"""Turn a manifest and its trials into a report."""

from collections.abc import Mapping, Sequence

from skilleval.analysis import cases
from skilleval.analysis.arms import summarise
from skilleval.analysis.comparisons import breakdowns, headline, slices
from skilleval.analysis.diagnoses import diagnose
from skilleval.analysis.loading import never_loaded
from skilleval.analysis.report import (
    REPORT_FORMAT,
    Calls,
    Comparison,
    Controls,
    Pinned,
    PromptCache,
    Report,
    with_stop,
)
from skilleval.analysis.rounds import standing_of
from skilleval.analysis.scores import Scores
from skilleval.analysis.servers import asked_apart
from skilleval.analysis.skill_only import skill_only_checks
from skilleval.analysis.unmatched import unmatched_warnings
from skilleval.analysis.versions import far_apart, mixed_versions, proof_for_these_grades
from skilleval.analysis.warnings import commonest_error, shared_grades, warnings
from skilleval.core.errors import RunStopped
from skilleval.core.left_out import left_out_of
from skilleval.core.manifest import MOST_UNSCORED, Manifest, Outcome, Question, capabilities_in
from skilleval.core.records import replace
from skilleval.core.trials import Trial

# A run that was killed never wrote its outcome.
_KILLED = Outcome(spent=None, stopped="The run did not finish.", stop_kind="unfinished")


def analyse(manifest: Manifest, trials: Sequence[Trial], run: str | None = None) -> Report:
    """Report on each arm, and if the run is complete, compare the pairs of its question."""
    trials = sorted(trials, key=lambda trial: (trial.case, trial.repeat))
    scores = scores_of(manifest, trials)
    report = summary(manifest, trials, scores, run)
    question = manifest.question
    if not report.complete or not question.pairs:
        return report
    main = headline(scores, question)
    if question.rounds and main:
        standing = standing_of(scores, question)
        main[0] = standing.on_these_cases(main[0])
        report = replace(report, on_this_suite=standing.result())
    elif _rests_on_repeats(main, question):
        report = replace(report, warnings=(*report.warnings, *shared_grades(trials)))
    arm, baseline = question.pairs[0]
    noise = [cases.noise(scores, row, report.arms) for row in main]
    checks = cases.checks(scores, list(report.arms), arm, baseline) if report.small else []
    report = replace(
        report,
        comparisons=(*main, *breakdowns(scores, question)),
        slices=tuple(slices(scores, question)),
        noise=tuple(each for each in noise if each),
        moved=tuple(cases.moved(scores, arm, baseline)),
        checks=tuple(checks),
        skill_only_checks=skill_only_checks(manifest),
    )
    return replace(report, diagnoses=tuple(diagnose(report, manifest.suite, scores, trials)))


def _rests_on_repeats(main: Sequence[Comparison], question: Question) -> bool:
    """Tell whether a run's conclusion may be one on these cases, from grades that can be shared."""
    if question.command in ("recheck", "trim"):
        return False
    if question.command == "gate":
        return any(row.verdict == "inconclusive" for row in main)
    return any(row.is_clear_only_here for row in main)


def scores_of(manifest: Manifest, trials: Sequence[Trial]) -> Scores:
    """Arrange a run's trials for pairing, with the metrics in the suite's order."""
    is_seeded = capabilities_in(manifest.parameters).is_seeded
    scores = Scores(manifest.suite.cases, trials, is_seeded)
    order = [spec.name for spec in manifest.suite.metrics]
    scores.metrics.sort(key=lambda name: order.index(name) if name in order else len(order))
    return scores


def summary(manifest: Manifest, trials: Sequence[Trial], scores: Scores, run: str | None) -> Report:
    """Report on each arm and on the run itself, with no comparison."""
    question = manifest.question
    suite = manifest.suite
    parameters = manifest.parameters
    outcome = manifest.outcome or _KILLED
    by_arm = {}
    arms = {}
    for arm in manifest.arms:
        by_arm[arm.name] = [trial for trial in trials if trial.arm == arm.name]
        arms[arm.name] = summarise(arm, by_arm[arm.name], scores, manifest.started)
    if parameters:
        not_held = tuple(sorted({control for trial in trials for control in trial.dropped}))
        controls = Controls(
            parameters.model,
            parameters.temperature,
            question.seed,
            not_held,
            parameters.request_options,
        )
        repeats = parameters.repeats
    else:
        # The trials were imported from a table.
        controls = None
        counts = [len(values) for name in arms for values in scores.of(name).values()]
        repeats = max(counts, default=0)
    prompt_cache = None
    if outcome.cached_tokens or outcome.saved:
        prompt_cache = PromptCache(outcome.cached_tokens, outcome.saved)
    notices = list(manifest.warnings)
    proof = proof_for_these_grades(manifest.judge_proof, trials)
    # A stage starts with no warnings, and this one must not be lost there.
    if proof and proof.is_too_lenient and proof.warning() not in notices:
        notices.append(proof.warning())
    notices += unmatched_warnings(arms, trials, question)
    notices += asked_apart(manifest.suite, trials)
    report = Report(
        format=REPORT_FORMAT,
        command=question.command,
        complete=True,
        stopped=None,
        warnings=(*notices, *warnings(arms, trials, parameters), *far_apart(manifest, trials)),
        run=run,
        skill=Pinned(manifest.skill.name, manifest.skill.hash) if manifest.skill else None,
        suite=Pinned(suite.name, suite.hash, suite.version),
        controls=controls,
        cases=len(suite.cases),
        units=suite.units,
        repeats=repeats,
        margin=question.margin,
        calls=Calls(outcome.made, outcome.cached, outcome.retries, outcome.judge),
        user_calls=outcome.user,
        spent=outcome.spent,
        seconds=outcome.seconds,
        versions_tried=manifest.versions_tried,
        confirmation=manifest.confirmation,
        pairs=question.pairs,
        arms=arms,
        looks=question.looks,
        prompt_cache=prompt_cache,
        stopped_in=outcome.stopped_in,
        judge_proof=proof,
        # Whether a skill is loaded does not depend on the checks of an answer.
        left_out=None if question.command == "trigger" else left_out_of(suite),
        subject=manifest.skill.kind if manifest.skill else "skill",
        parts_left_out=manifest.skill.left_out if manifest.skill else (),
    )
    if outcome.stopped:
        return with_stop(report, outcome.stopped, outcome.stop_kind or "fault")
    if stop := _why_no_verdict(manifest, trials, by_arm):
        return with_stop(report, str(stop), stop.kind)
    return report


def _why_no_verdict(
    manifest: Manifest, trials: Sequence[Trial], by_arm: Mapping[str, Sequence[Trial]]
) -> RunStopped | None:
    """Find a reason why a run that came to its end still supports no verdict."""
    for name, of_arm in by_arm.items():
        unscored = [trial for trial in of_arm if trial.score is None]
        if len(unscored) > MOST_UNSCORED * len(of_arm):
            reason = (
                f"{len(unscored)} of the {name} arm's {len(of_arm)} trials are unscored, which is "
                f"over {MOST_UNSCORED:.0%}: {commonest_error(unscored)}."
            )
            return RunStopped(reason, "unscored")
    if manifest.question.pairs:
        mismatch = mixed_versions(trials)
        if mismatch:
            return RunStopped(mismatch, "mixed_versions")
    if trials and all("context_overflow" in trial.flags for trial in trials):
        reason = "Every prompt of every arm overflowed the context window. Use a larger model."
        return RunStopped(reason, "truncated")
    return never_loaded(manifest, by_arm)

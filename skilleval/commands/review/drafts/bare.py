"""Find how the model did on a case without the skill, or have it try."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from skilleval.commands.review.drafts.result import BareResult
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, Suite
from skilleval.core.manifest import Manifest
from skilleval.core.trials import BARE_ARM, Trial
from skilleval.experiment import skill_history
from skilleval.experiment.arms import arm_with
from skilleval.experiment.design import design_stage
from skilleval.experiment.measuring import conditions_of
from skilleval.experiment.results import as_json
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.inputs.discover import skill_file
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder, project_runs
from skilleval.scoring.scorer import Scorer

# The mean of weighted full marks may fall short of 1 by a rounding error.
_FULL_MARKS = 1 - 1e-9


def run_bare(context: RunContext, subject: Subject, cases: Sequence[Case]) -> str | None:
    """Run the bare arm on the seeds that `compare` gives it. Return why it stopped, if it did."""
    arm = arm_with(BARE_ARM, "", subject.suite)
    manifest = design_stage(context, subject, "drafts", [arm], cases=cases)
    # The estimate of an earlier proof or run does not cover this one.
    context.is_announced = False
    # It gives no verdict, so it is not conducted, which would count it as a try of the skill.
    stage = Experiment(context, subject, context.settings.out).run(manifest)
    stage.folder.write_report(as_json(stage.report))
    return stage.report.stopped


def stored_bare_results(skill: Path | None, suite: Suite, scorer: Scorer) -> dict[str, BareResult]:
    """Return the newest result for each draft that a run had exactly as it is now."""
    conditions = conditions_of(suite)
    wanted = {case.id for case in suite.cases if case.drafted}
    results: dict[str, BareResult] = {}
    for folder in _runs_of(skill, suite):
        if not wanted:
            break
        with suppress(InputError):  # A damaged run is no evidence.
            manifest = folder.manifest()
            if _can_be_used(manifest, scorer):
                then = conditions_of(manifest.suite)
                same = {name for name in wanted if then.get(name) == conditions[name]}
                results |= dict(_results_in(folder, manifest, same))
                wanted -= results.keys()
    return results


def _runs_of(skill: Path | None, suite: Suite) -> list[RunFolder]:
    """List the suite's runs, newest first: this project's, and those in the skill's history."""
    folders = project_runs()
    if skill:
        saved = (entry.run() for entry in skill_history.entries_of(skill_file(skill)))
        folders += [RunFolder(Path(path)) for path in saved if path]
    own = {}
    for folder in folders:
        for run in folder.with_stages():
            heading = run.heading()
            if heading and heading.suite.name == suite.name:
                own[run.path.resolve()] = run
    return sorted(own.values(), key=RunFolder.started, reverse=True)


def _can_be_used(manifest: Manifest, scorer: Scorer) -> bool:
    """Tell whether a run has a bare arm, whose scores were made as they would be today."""
    if manifest.parameters is None or all(arm.name != BARE_ARM for arm in manifest.arms):
        return False
    if manifest.judge_proof and manifest.judge_proof.is_too_lenient:
        return False
    has_same_files = set(scorer.file_hashes().values()) <= set(manifest.metric_files.values())
    return has_same_files and set(scorer.user_versions()) <= set(manifest.metric_versions or ())


def _results_in(
    folder: RunFolder, manifest: Manifest, cases: set[str]
) -> Iterator[tuple[str, BareResult]]:
    assert manifest.parameters is not None
    by_case: dict[str, list[Trial]] = defaultdict(list)
    for trial in folder.trials() if cases else ():
        if trial.arm == BARE_ARM and trial.case in cases:
            by_case[trial.case].append(trial)
    for case, trials in by_case.items():
        scores = [trial.score for trial in trials if trial.score is not None and not trial.blank]
        if scores:
            result = BareResult(
                model=manifest.parameters.model,
                judge=manifest.parameters.judge,
                run=str(folder.path),
                trials=len(scores),
                passed=sum(score >= _FULL_MARKS for score in scores),
                score=fmean(scores),
                left_out=len(trials) - len(scores),
            )
            yield case, result

"""Add a finished comparison to its skill's history, and find the change since the last one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from skilleval.analysis.difference import difference, with_difference
from skilleval.analysis.history import Point
from skilleval.analysis.measurement import (
    HARMLESS_SETTINGS,
    Measurement,
    obstacles,
    shared_cases,
    versions_in,
)
from skilleval.analysis.report import Report, extended
from skilleval.commands.compare.result import CompareReport, SinceLastRun
from skilleval.core.errors import InputError, Notice
from skilleval.core.manifest import Manifest, Question
from skilleval.core.model_spec import SIMULATED_USER
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Trial
from skilleval.core.values import digest
from skilleval.experiment import skill_history
from skilleval.experiment.costs import variance_of
from skilleval.experiment.design import history_of
from skilleval.experiment.measuring import measure
from skilleval.experiment.skill_history import HISTORY_FORMAT, Entry
from skilleval.experiment.subject import Subject
from skilleval.render.figures import percent
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder, project_runs
from skilleval.runs.index import history_home

# `plan` uses a run's variance. Fewer cases would put a rough one in place of a better one.
_FEWEST_CASES_FOR_NOISE = 10
_POINTS_IN_A_REPORT = 50


def record_comparison(
    context: RunContext,
    subject: Subject,
    manifest: Manifest,
    trials: Sequence[Trial],
    report: Report,
) -> CompareReport:
    """Remember a comparison of a skill with its baselines, which may be a stage of another command.

    Return its report, with the skill's history and the change since the last run. The caller
    stores that. A run that is not complete leaves no trace.
    """
    record_noise(context, subject, manifest, trials, report)
    result = extended(report, CompareReport)
    if not report.complete or not report.headline:
        return result
    measurement = measure(manifest, trials)
    entry = _entry(manifest, report, measurement)
    of_skill = skill_history.entries_of(Path(entry.skill_path))
    earlier = [each for each in of_skill if each.series == entry.series]
    if earlier and earlier[-1].results == entry.results:
        entry = skill_history.in_place_of(entry, earlier.pop())
    points = [each.point for each in (*earlier, entry)]
    result = replace(
        result,
        since_last_run=_since_last_run(earlier, measurement, manifest.question),
        history=tuple(points[-_POINTS_IN_A_REPORT:]),
    )
    try:
        skill_history.save(entry, measurement)
    except OSError as error:
        text = (
            f"This run is not in the skill's history, because {history_home()} cannot be written: "
            f"{error.strerror}. Set SKILLEVAL_HOME to a folder that can."
        )
        return replace(result, warnings=(*result.warnings, Notice("no_history", text)))
    return result


def record_noise(
    context: RunContext,
    subject: Subject,
    manifest: Manifest,
    trials: Sequence[Trial],
    report: Report,
) -> None:
    if report.units < _FEWEST_CASES_FOR_NOISE:
        return
    if noise := variance_of(report, manifest, trials):
        history_of(context, subject).record_noise(noise)


def record_saved_runs(skill_path: Path) -> None:
    """Start a skill's history from the project's run folders, if it has none.

    Those may come from an older release or from another machine, or the project may have moved.
    """
    if skill_history.entries_of(skill_path):
        return
    last_results: dict[tuple[str, str], Entry] = {}
    for entry, measurement in saved_runs(skill_path):
        last = last_results.get(entry.series)
        is_a_repeat = last is not None and last.results == entry.results
        kept = skill_history.in_place_of(entry, last) if last and is_a_repeat else entry
        last_results[entry.series] = kept
        with suppress(OSError):
            skill_history.save(kept, measurement)


def saved_runs(skill_path: Path) -> Iterator[tuple[Entry, Measurement]]:
    """Yield the skill's finished comparisons among the project's run folders, oldest first."""
    # A manifest's paths lead from where its run was started, so that must be the working folder.
    for folder in reversed(project_runs(started_in=Path.cwd())):
        heading = folder.heading()
        if heading is None or heading.question.command != "compare" or heading.skill is None:
            continue
        if Path(heading.skill.path).resolve() == skill_path.resolve():
            with suppress(InputError):
                yield from _read_run(folder)


def _read_run(folder: RunFolder) -> Iterator[tuple[Entry, Measurement]]:
    report = folder.report(CompareReport)
    manifest = folder.manifest()
    if report is None or not report.headline or report.versus or manifest.parameters is None:
        return
    measurement = measure(manifest, list(folder.trials()))
    if report.complete and measurement.trials:
        yield _entry(manifest, replace(report, run=str(folder.path)), measurement), measurement


def _entry(manifest: Manifest, report: Report, measurement: Measurement) -> Entry:
    assert manifest.skill is not None
    assert manifest.parameters is not None
    main = report.headline[0]
    score = report.arms[SKILL_ARM].score
    conditions = _conditions(measurement)
    answers = [
        (trial.case, trial.seed, trial.answer_hash, trial.score, trial.assertions)
        for trial in measurement.trials
    ]
    point = Point(
        started=manifest.started,
        version=measurement.skill_hash,
        score=main.arm_score if score is None else score,
        baseline=main.baseline,
        baseline_score=report.arms[main.baseline].score,
        cases=report.cases,
        repeats=report.repeats,
        conditions=conditions,
    )
    return Entry(
        format=HISTORY_FORMAT,
        skill=manifest.skill.name,
        skill_path=str(Path(manifest.skill.path).resolve()),
        suite=manifest.suite.name,
        suite_path=str(Path(manifest.suite.path).resolve()),
        model=manifest.parameters.model,
        point=point,
        results=digest(measurement.skill_hash, conditions, answers),
        folder=str(Path(report.run or "").resolve()),
        folder_started=manifest.started,
    )


def _conditions(measurement: Measurement) -> str:
    """Hash all but the skill that bears on a run's score."""
    settings = {
        flag: value for flag, value in measurement.settings.items() if flag not in HARMLESS_SETTINGS
    }
    return digest(
        settings,
        measurement.suite_parts,
        measurement.metric_files,
        measurement.metric_versions or (),
        sorted(case.definition for case in measurement.cases),
        versions_in(measurement, "model"),
        versions_in(measurement, "judge"),
        measurement.identities,
        *versions_in(measurement, SIMULATED_USER),
    )


def _since_last_run(
    earlier: Sequence[Entry], now: Measurement, question: Question
) -> SinceLastRun | None:
    last = next(_newest_first(earlier), None)
    if last is None:
        return None
    last_entry, last_measurement = last
    entry, before = _to_compare_with(earlier, now) or last
    passed_over = None
    if entry is not last_entry:
        passed_over = _why_passed_over(last_entry, last_measurement, now)
    return with_difference(
        difference(before, now, question),
        SinceLastRun,
        run=entry.run(),
        started=entry.point.started,
        score=entry.point.score,
        passed_over=passed_over,
    )


def _newest_first(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Measurement]]:
    for entry in reversed(entries):
        if measurement := skill_history.measurement_of(entry):
            yield entry, measurement


def _to_compare_with(
    earlier: Sequence[Entry], now: Measurement
) -> tuple[Entry, Measurement] | None:
    """Choose a run of the version before the last edit, or with none, a run of this version.

    Otherwise a second look at an edit, with more repeats, would hide what the edit did.
    """
    of_others = [entry for entry in earlier if entry.point.version != now.skill_hash]
    return _fullest_of_last_version(of_others, now) or _fullest_of_last_version(earlier, now)


def _fullest_of_last_version(
    entries: Sequence[Entry], now: Measurement
) -> tuple[Entry, Measurement] | None:
    """Find the newest version with a comparable run, and its run with the most trials in common."""
    chosen = None
    most_shared = 0
    for entry, before in _newest_first(entries):
        if chosen and entry.point.version != chosen[0].point.version:
            break
        if any(obstacles(before, now)):
            continue
        repeats = min(entry.point.repeats, int(now.settings["--repeats"]))
        shared = len(shared_cases(before, now)) * repeats
        if shared > most_shared:
            chosen = (entry, before)
            most_shared = shared
    return chosen


def _why_passed_over(last: Entry, measurement: Measurement, now: Measurement) -> str:
    if reason := next(obstacles(measurement, now), None):
        return f"The very last run is not comparable: {reason}"
    score = percent(last.point.score)
    if last.point.version == now.skill_hash:
        return f"The very last run was of this same version, and scored {score}."
    return f"The very last run scored {score}, but had fewer cases or repeats in common."

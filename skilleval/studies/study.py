"""What every study does with its arms and its question: run them, analyse, and store the report."""

import time
from collections.abc import Sequence
from dataclasses import replace

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.core.manifest import RUN_FORMAT, Manifest, Parameters, Question
from skilleval.core.trials import Arm, Trial
from skilleval.core.version import VERSION
from skilleval.runs.history import History
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.subject import Subject


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the finished work was stored."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def history_of(lab: Lab, subject: Subject) -> History:
    return History(lab.store, subject.skill, subject.suite, lab.model.name)


def design(
    lab: Lab,
    subject: Subject,
    command: str,
    arms: Sequence[Arm],
    pairs: Sequence[tuple[str, str]],
    confirm: bool = False,
) -> Manifest:
    settings, history = lab.settings, history_of(lab, subject)
    lab.hide(subject.secret, subject.skill)
    # Offline, no seed is fresh, so the last confirmation is replayed.
    confirmation = max(1, history.confirmations() + (not settings.offline)) if confirm else 0
    judged = any(metric.needs_judge for metric in subject.scorer.metrics_in(subject.suite))
    warnings = [*subject.warnings, *filter(None, [history.suite_warning()])]
    if (
        judged
        and (judge := lab.judge_stack)
        and judge.name.split("/")[-1] == lab.model.name.split("/")[-1]
    ):
        warnings.append(
            "The judge is the model under test, and may favour its own habits. Name another."
        )
    return Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question(command, tuple(pairs), settings.margin, settings.seed),
        skill=subject.skill,
        suite=subject.suite,
        arms=tuple(arms),
        parameters=Parameters(
            model=lab.model.name,
            endpoint=lab.model.endpoint,
            temperature=settings.temperature,
            max_tokens=settings.max_tokens,
            repeats=settings.repeats,
            salt=f"confirm:{subject.skill.hash}:{confirmation}" if confirm else "",
            judge=settings.judge_model if judged else None,
            max_steps=settings.max_steps,
            tool_protocol=settings.tool_protocol,
            program=lab.model.program,
        ),
        metric_files=subject.scorer.file_hashes(),
        versions_tried=len(history.versions_tried()),
        confirmation=confirmation,
        warnings=tuple(warnings),
    )


def on_fresh_seeds(manifest: Manifest, salt: str, repeats: int | None = None) -> Manifest:
    old = manifest.parameters
    assert old is not None
    new = replace(old, salt=old.salt + salt, repeats=repeats or old.repeats)
    return replace(manifest, parameters=new)


def run_stage(
    lab: Lab, subject: Subject, parent: Run, manifest: Manifest, name: str
) -> tuple[Report, list[Trial]]:
    """A later stage, as a child run. If it is incomplete, so is the parent."""
    manifest = replace(manifest, started=time.time(), warnings=(), outcome=None)
    run = Run(lab, manifest, subject.scorer, parent.folder.stage(name))
    run.execute(manifest.suite.cases)
    report = report_of(run)
    run.folder.write_report(report)
    if report.stopped:
        parent.stopped = f"In the stage {name}: {report.stopped}"
        parent.interrupted = run.interrupted
    return report, run.trials


def report_of(run: Run) -> Report:
    return analyse(run.finish(), run.trials, str(run.folder.path))


def conclude(lab: Lab, subject: Subject, run: Run, report: Report) -> Report:
    run.folder.write_report(report)
    if run.interrupted:
        raise Interrupted(report)
    if report.complete:
        history_of(lab, subject).record(report.confirmation)
        run.folder.add_keys(lab.store.take_used())
    return report

"""A command of many stages, whose own run comes last. Each stage is a child run."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import Report
from skilleval.analysis.warnings import commonest_error
from skilleval.core.errors import RunStopped
from skilleval.core.inputs import Case
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Arm, Trial
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.study import Interrupted, design, on_fresh_seeds, report_of
from skilleval.studies.subject import Subject


@dataclass(frozen=True)
class Stage:
    report: Report
    trials: list[Trial]
    folder: RunFolder


def staged(
    lab: Lab,
    subject: Subject,
    command: str,
    arms: Sequence[Arm],
    pairs: Sequence[tuple[str, str]] = (),
    *,
    cases: Sequence[Case] | None = None,
    salt: str = "",
    repeats: int | None = None,
) -> Manifest:
    manifest = on_fresh_seeds(design(lab, subject, command, arms, pairs), salt, repeats)
    suite = subject.suite if cases is None else replace(subject.suite, cases=tuple(cases))
    return replace(manifest, suite=suite, warnings=(), versions_tried=1)


class Campaign:
    def __init__(self, lab: Lab, subject: Subject, command: str) -> None:
        self._lab, self._before = lab, lab.tally()
        # Stands until the last run replaces it, so that a kill leaves a run folder.
        self.manifest = replace(design(lab, subject, command, (), ()), versions_tried=1)
        for warning in self.manifest.warnings:
            lab.observer.warn(warning)
        self.folder = RunFolder.create(lab.settings.out, f"{command}-{subject.skill.name}")
        self.folder.write_manifest(self.manifest)

    def warn(self, text: str) -> None:
        if text not in self.manifest.warnings:
            self.manifest = replace(self.manifest, warnings=(*self.manifest.warnings, text))

    def stage(
        self, lab: Lab, subject: Subject, manifest: Manifest, name: str, where: str = ""
    ) -> Stage:
        """Raises where it is incomplete."""
        manifest, lenient = replace(manifest, started=time.time()), not manifest.question.pairs
        run = Run(lab, manifest, subject.scorer, self.folder.stage(name), lenient=lenient)
        run.execute(manifest.suite.cases)
        run.folder.write_report(report := report_of(run))
        if run.interrupted:
            raise KeyboardInterrupt
        lost = [trial for trial in run.trials if trial.score is None]
        if lenient and not run.stopped and len(lost) < len(run.trials):
            if lost:
                self.warn(f"Some trials were unscored, and left out: {commonest_error(lost)}.")
        elif report.stopped:
            raise RunStopped(f"{where or f'In the stage {name}'}: {report.stopped}")
        return Stage(report, run.trials, run.folder)

    def last(self, subject: Subject, manifest: Manifest) -> Stage:
        """The run that the report is about. Its calls are those of the whole command."""
        manifest = replace(manifest, warnings=self.manifest.warnings)
        run = Run(self._lab, manifest, subject.scorer, self.folder, since=self._before)
        run.execute(manifest.suite.cases)
        report = report_of(run)
        if run.interrupted:
            self.folder.write_report(report)
            raise Interrupted(report)
        return Stage(report, run.trials, self.folder)

    def without_a_run(self, stopped: str | None = None) -> Report:
        outcome = replace(self._lab.outcome_since(self._before), stopped=stopped)
        manifest = replace(self.manifest, outcome=outcome)
        with suppress(*[OSError] * bool(stopped)):
            self.folder.add_keys(self._lab.store.take_used())
            self.folder.write_manifest(manifest)
        return analyse(manifest, [], str(self.folder.path))

    def conduct(self, work: Callable[[], Report]) -> Report:
        """A stop at any stage ends in an incomplete report."""
        try:
            report = work()
        except RunStopped as stop:
            report = self.without_a_run(str(stop))
        except Interrupted:
            raise
        except KeyboardInterrupt:
            self.folder.write_report(report := self.without_a_run("The run was interrupted."))
            raise Interrupted(report) from None
        self.folder.write_report(report)
        return report

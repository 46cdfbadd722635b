"""Carry out a command: its own run, and any stages before or after it, in one run folder."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from skilleval.analysis.analyse import analyse, scores_of
from skilleval.analysis.report import Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.warnings import commonest_error
from skilleval.core.errors import Interrupted, Notice, RunStopped
from skilleval.core.manifest import Manifest
from skilleval.core.protocols import Scheduler
from skilleval.core.records import replace
from skilleval.core.trials import Trial
from skilleval.experiment.consent import announce_run
from skilleval.experiment.design import design, history_of
from skilleval.experiment.results import as_json
from skilleval.experiment.schedulers import FixedGrid
from skilleval.experiment.spending.past_usage import record_usage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder
from skilleval.runs.pool import execute
from skilleval.runs.runner import Run, interruption, stopped_by

R = TypeVar("R", bound=Report)
# Turns a run's manifest, its trials and the path of its folder into a report.
Analyser = Callable[[Manifest, Sequence[Trial], str | None], Report]


@dataclass(frozen=True)
class Stage:
    """A run that has ended."""

    manifest: Manifest
    report: Report
    trials: list[Trial]
    folder: RunFolder

    @cached_property
    def scores(self) -> Scores:
        return scores_of(self.manifest, self.trials)


class Experiment:
    """A command gives `conduct` a function that calls `run` once, and `stage` as often as it needs.

    The command's report is about its own run, and counts the calls of all its stages.
    """

    def __init__(self, context: RunContext, subject: Subject, out: str | Path | None) -> None:
        self.context = context
        self.subject = subject
        self._out = out
        self._before = context.tally()
        self._run: Run | None = None
        self._analyser: Analyser = analyse
        # These two are set by `reserve`.
        self._placeholder: Manifest | None = None
        self._folder: RunFolder | None = None
        self._later_warnings: list[Notice] = []

    def reserve(self, command: str) -> None:
        """Make the run folder now, for a command whose stages come before its own run."""
        self.context.set_up(self.subject.suite)
        manifest = replace(design(self.context, self.subject, command, (), ()), versions_tried=1)
        for warning in manifest.warnings:
            self.context.observer.warn(warning)
        self._folder = RunFolder.create(self._out, f"{command}-{self.subject.skill.name}")
        # It stands until the command's own run replaces it, so that a kill leaves a run folder.
        self._folder.write_manifest(manifest)
        self._placeholder = manifest

    @property
    def folder(self) -> RunFolder:
        folder = self._run.folder if self._run else self._folder
        assert folder is not None, "call `run` or `reserve` first"
        return folder

    @property
    def manifest(self) -> Manifest:
        """The manifest of the command's own run, with every warning so far."""
        manifest = self._run.manifest if self._run else self._placeholder
        assert manifest is not None, "call `run` or `reserve` first"
        new = [warning for warning in self._later_warnings if warning not in manifest.warnings]
        return replace(manifest, warnings=(*manifest.warnings, *dict.fromkeys(new)))

    def warn(self, kind: str, text: str) -> None:
        """Add a warning to the command's report."""
        self._later_warnings.append(Notice(kind, text))

    def run(
        self,
        manifest: Manifest,
        scheduler: Scheduler | None = None,
        analyser: Analyser = analyse,
    ) -> Stage:
        """Carry out the command's own run. Its report may be incomplete."""
        if self._placeholder:
            manifest = replace(manifest, warnings=self.manifest.warnings)
        out = self._folder or self._out
        run = Run(
            self.context,
            manifest,
            self.subject.scorer,
            out,
            since=self._before,
            before_start=partial(self._before_spending, manifest),
        )
        self._run = run
        self._analyser = analyser
        execute(self.context, {run: scheduler or FixedGrid()})
        record_usage(self.context, run.manifest, self.subject.scorer, run.trials)
        _pass_on_interruption(run)
        report = self.report()
        return Stage(run.manifest, report, run.trials, run.folder)

    def _before_spending(self, manifest: Manifest, uncached: int) -> None:
        if uncached:
            for warning in manifest.warnings:
                self.context.observer.warn(warning)
        announce_run(self.context, manifest, uncached)

    def stage(
        self,
        name: str,
        manifest: Manifest,
        scheduler: Scheduler | None = None,
        analyser: Analyser = analyse,
        *,
        context: RunContext | None = None,
        subject: Subject | None = None,
        where: str = "",
    ) -> Stage:
        """Carry out a child run, in stages/NAME. If it is incomplete, the whole command stops.

        It may have another model's `context`, or another `subject`. `where` opens its errors.
        """
        manifest = replace(manifest, started=time.time(), warnings=(), outcome=None)
        # A stage that compares nothing only gathers trials, and can do without some.
        lenient = not manifest.question.pairs
        scorer = (subject or self.subject).scorer
        out = self.folder.stage(name)
        run = Run(context or self.context, manifest, scorer, out, lenient=lenient)
        execute(self.context, {run: scheduler or FixedGrid()})
        record_usage(context or self.context, run.manifest, scorer, run.trials)
        report = analyser(run.finish(), run.trials, str(run.folder.path))
        run.folder.write_report(as_json(report))
        _pass_on_interruption(run)
        lost = [trial for trial in run.trials if trial.score is None]
        if lenient and run.stop is None and len(lost) < len(run.trials):
            if lost:
                text = f"Some trials were unscored, and left out: {commonest_error(lost)}."
                self.warn("unscored", text)
        elif report.stopped:
            place = where or f"In the stage {name}"
            raise RunStopped(f"{place}: {report.stopped}", report.stop_kind, name)
        return Stage(run.manifest, report, run.trials, run.folder)

    def report(self, stop: RunStopped | None = None) -> Report:
        """Report on the command as it stands. Call it again after stages, which make calls."""
        manifest = self.manifest
        path = str(self.folder.path)
        if run := self._run:
            run.manifest = manifest
            run.stop = run.stop or stop
            return self._analyser(run.finish(), run.trials, path)
        outcome = stopped_by(self.context.outcome_since(self._before), stop)
        manifest = replace(manifest, outcome=outcome)
        try:
            self.folder.add_keys(self.context.store.take_used())
            self.folder.write_manifest(manifest)
        except OSError:
            # A command that a full disk stopped must still get to say so.
            if stop is None:
                raise
        return analyse(manifest, [], path)

    def conduct(self, work: Callable[[], Report]) -> Report:
        """Do the command's work and store its report. A stop ends in an incomplete report."""
        return self.conduct_with(work, lambda report: report)

    def conduct_with(self, work: Callable[[], R], when_stopped: Callable[[Report], R]) -> R:
        """Conduct a command that has something of its own to add to an incomplete report."""
        try:
            report = work()
        except (RunStopped, KeyboardInterrupt) as error:
            if self._run is None and self._folder is None:
                raise  # Nothing has begun, so there is nothing to report on.
            stop = error if isinstance(error, RunStopped) else interruption()
            report = when_stopped(self.report(stop))
        result = as_json(report)
        self.folder.write_report(result)
        if report.stop_kind == "interrupted":
            raise Interrupted(result)
        if report.complete and self._placeholder is None:
            history_of(self.context, self.subject).record(report.confirmation)
            self.folder.add_keys(self.context.store.take_used())
        return report


def _pass_on_interruption(run: Run) -> None:
    if run.stop and run.stop.kind == "interrupted":
        raise KeyboardInterrupt

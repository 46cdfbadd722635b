"""Compare each skill of a collection on its own cases, all in one pool of calls."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import FEW_CASES, Report
from skilleval.cache.store import CacheFailed
from skilleval.commands.audit.advice import awaiting_confirmation, row_of, with_confirmation
from skilleval.commands.audit.plan import Planned, note_trials_needed
from skilleval.commands.audit.result import SkillRow
from skilleval.commands.compare.command import early_stopping
from skilleval.commands.compare.recording import record_comparison
from skilleval.core.errors import Declined, Notice, RunStopped
from skilleval.core.manifest import Manifest
from skilleval.core.protocols import Scheduler
from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.experiment.consent import announce
from skilleval.experiment.costs import Spend, estimate_spend
from skilleval.experiment.design import history_of, on_fresh_seeds
from skilleval.experiment.results import as_json
from skilleval.experiment.schedulers import FixedGrid
from skilleval.experiment.spending.past_usage import record_usage
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder
from skilleval.runs.pool import execute
from skilleval.runs.runner import Run, interruption
from skilleval.runs.trial import jobs_of, whole_grid
from skilleval.stats.looks import FEWEST_LOOKS

# No skill's own stage can end in this, since its name holds no dot.
_CONFIRMATION = ".confirmation"


class AuditRun:
    def __init__(self, context: RunContext, folder: RunFolder, stops_early: bool) -> None:
        # This is what ended all of the runs, if anything did.
        self.stop: RunStopped | None = None
        self._context = context
        self._folder = folder
        self._stops_early = stops_early
        self._rows: dict[str, SkillRow] = {}
        # These runs gave no verdict.
        self._incomplete: list[Report] = []

    def rows_of(self, plans: Sequence[Planned]) -> list[SkillRow]:
        """Run the comparisons, and then again on fresh seeds for the skills to be retired."""
        self._compare(plans)
        if suspects := [plan for plan in plans if self._rows[plan.stage].action == "retire"]:
            self._confirm(suspects)
        self._remember(plans)
        return list(self._rows.values())

    def unfinished(self) -> RunStopped | None:
        """Say why some skills have no result, if any has none."""
        if not self._incomplete:
            return None
        if stop := self._shortage():
            return stop
        names = [(report.skill or report.suite).name for report in self._incomplete]
        return RunStopped(f"The run of {listing(names)} gave no verdict.")

    def _compare(self, plans: Sequence[Planned]) -> None:
        context = self._context
        runs = [self._new_run(plan, plan.stage, plan.manifest) for plan in plans]
        self._execute({run: self._scheduler(plan) for plan, run in zip(plans, runs, strict=True)})
        for plan, run in zip(plans, runs, strict=True):
            report = self._report_on(plan, run)
            report = record_comparison(context, plan.subject, run.manifest, run.trials, report)
            run.folder.write_report(as_json(report))
            if report.complete:
                # An audit that a full disk stopped must still get to say so.
                with suppress(CacheFailed):
                    note_trials_needed(context, plan, run.trials)
            self._rows[plan.stage] = row_of(run.manifest, run.trials, report, plan.stage)

    def _remember(self, plans: Sequence[Planned]) -> None:
        """Count the runs with --confirm only at the end, so that a resumed one keeps its seeds."""
        if self.stop or self._shortage():
            return
        with suppress(CacheFailed):
            for plan in plans:
                if self._rows[plan.stage].complete:
                    history_of(self._context, plan.subject).record(plan.manifest.confirmation)

    def _shortage(self) -> RunStopped | None:
        """Return the stop that held for every later call, such as a budget that was used up."""
        for report in self._incomplete:
            if report.stop_kind in ("budget", "not_cached"):
                return RunStopped(str(report.stopped), report.stop_kind)
        return None

    def _scheduler(self, plan: Planned) -> Scheduler:
        units = plan.subject.suite.units
        # A small suite needs all of its cases, so with one repeat it has nothing to save.
        can_save = units >= FEW_CASES or self._context.settings.repeats > 1
        if self._stops_early and can_save and units >= FEWEST_LOOKS:
            return early_stopping(self._context, plan.subject)
        return FixedGrid()

    def _confirm(self, plans: Sequence[Planned]) -> None:
        manifests = [_confirmation_of(plan.manifest) for plan in plans]
        if self.stop is None:
            self._announce_confirmations(manifests)
        if self.stop:
            for plan in plans:
                self._rows[plan.stage] = awaiting_confirmation(
                    self._rows[plan.stage], str(self.stop)
                )
            return
        runs = [
            self._new_run(plan, plan.stage + _CONFIRMATION, manifest)
            for plan, manifest in zip(plans, manifests, strict=True)
        ]
        # A judge that erred on an answer must not repeat itself from the cache.
        self._execute({run: FixedGrid(regrades=True) for run in runs})
        for plan, run in zip(plans, runs, strict=True):
            report = self._report_on(plan, run)
            run.folder.write_report(as_json(report))
            row = with_confirmation(self._rows[plan.stage], report, plan.stage + _CONFIRMATION)
            self._rows[plan.stage] = row
            if row.confirmed is False:
                self._add_to_report(plan.stage, Notice("not_confirmed", row.reason))

    def _announce_confirmations(self, manifests: Sequence[Manifest]) -> None:
        context = self._context
        try:
            spend = sum((self._spend_on_confirming(manifest) for manifest in manifests), Spend())
            if spend.calls and not context.settings.offline:
                skills = count(len(manifests), "skill")
                context.observer.say(
                    f"Running {skills} again on fresh seeds, before any is retired."
                )
            announce(context, spend)
        except Declined:
            self.stop = RunStopped("You chose not to pay for the fresh trials.", "budget")
        except KeyboardInterrupt:
            self.stop = interruption()

    def _spend_on_confirming(self, manifest: Manifest) -> Spend:
        batch = replace(whole_grid(manifest), regrades=True)
        return estimate_spend(self._context, manifest, jobs_of(manifest, batch))

    def _add_to_report(self, stage: str, warning: Notice) -> None:
        """Keep a skill's own report from standing against what the fresh trials showed."""
        folder = RunFolder(self._folder.stage(stage))
        stored = folder.report(dict[str, Any])
        assert stored is not None
        stored["warnings"].insert(0, warning)
        stored["warning_kinds"].insert(0, warning.kind)
        folder.write_report(stored)

    def _new_run(self, plan: Planned, stage: str, manifest: Manifest) -> Run:
        out = self._folder.stage(stage)
        return Run(self._context, manifest, plan.subject.scorer, out, shares_the_pool=True)

    def _execute(self, runs: dict[Run, Scheduler]) -> None:
        self.stop = execute(self._context, runs)
        # The entries of all the runs lie mixed, so the audit's own folder lists them.
        self._folder.add_keys(self._context.store.take_used())

    def _report_on(self, plan: Planned, run: Run) -> Report:
        record_usage(self._context, run.manifest, plan.subject.scorer, run.trials)
        report = analyse(run.finish(), run.trials, str(run.folder.path))
        if not report.complete:
            self._incomplete.append(report)
        return report


def _confirmation_of(manifest: Manifest) -> Manifest:
    """Design the first comparison again, on seeds of its own. A rerun gets the same ones."""
    pair = manifest.question.pairs[0]
    arms = tuple(arm for arm in manifest.arms if arm.name in pair)
    question = replace(manifest.question, pairs=(pair,))
    fresh = on_fresh_seeds(manifest, "retire")
    return replace(fresh, arms=arms, question=question, warnings=(), versions_tried=1)

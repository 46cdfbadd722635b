"""One run: the trials that its scheduler asks for, and the folder in which they are stored."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from skilleval.core.errors import FailureKind, NoMoreCalls, RunStopped
from skilleval.core.manifest import MOST_UNSCORED, Manifest, Outcome
from skilleval.core.protocols import Batch, Scheduler
from skilleval.core.records import replace
from skilleval.core.trials import Evidence, Trial
from skilleval.models.meter import Meter, metering
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder
from skilleval.runs.trial import Job, jobs_of, run_trial, whole_grid
from skilleval.scoring.copies import Copies
from skilleval.scoring.scorer import Scorer


class TooManyFailures(RunStopped):
    """So many of a run's calls failed that it can give no verdict."""


def interruption() -> RunStopped:
    return RunStopped("The run was interrupted.", "interrupted")


def stopped_by(outcome: Outcome, stop: RunStopped | None) -> Outcome:
    """Record in an outcome why its run ended early, if it did."""
    if stop is None:
        return outcome
    return replace(
        outcome,
        stopped=str(stop),
        stop_kind=stop.kind,
        stopped_in=stop.stage,
        interrupted=stop.kind == "interrupted",
    )


class Run:
    def __init__(
        self,
        context: RunContext,
        manifest: Manifest,
        scorer: Scorer,
        out: str | Path | RunFolder | None,
        since: Outcome | None = None,
        lenient: bool = False,
        before_start: Callable[[int], None] | None = None,
        shares_the_pool: bool = False,
    ) -> None:
        """Get ready. Whatever can fail for free fails here, before a run at `out` is replaced.

        Calls are counted from the tally `since`. A `lenient` run gives no verdict, so it goes on
        past calls that are refused for good. `before_start` is given the number of new trials, and
        has the last chance to call the run off. A run that `shares_the_pool` with others counts
        its own calls.
        """
        self.manifest = manifest
        self.trials: list[Trial] = []
        # Why it ended early.
        self.stop: RunStopped | None = None
        self._context = context
        self._scorer = scorer
        self._lenient = lenient
        self._before = since or context.tally()
        self._meter = Meter() if shares_the_pool else None
        self._lost: Counter[str] = Counter()
        self._copies = Copies(manifest.skill, manifest.suite)
        self.uncached = context.ready_for(manifest, scorer)
        if listings := context.tool_runner.servers.listings(manifest.suite.mcp_servers):
            self.manifest = replace(manifest, mcp_listings=listings)
        self._cluster = None
        if context.settings.ray:
            from skilleval.runs.cluster import Cluster

            self._cluster = Cluster(context, manifest, scorer)
        if before_start:
            before_start(self.uncached)
        self.folder = out if isinstance(out, RunFolder) else self._new_folder(out)
        self.folder.write_manifest(self.manifest)

    def _new_folder(self, out: str | Path | None) -> RunFolder:
        settings = self._context.settings
        label = (self.manifest.skill or self.manifest.suite).name
        cannot_finish = settings.offline and self.uncached and not self.manifest.suite.environment
        if cannot_finish and out and out == settings.out and Path(out, "report.json").exists():
            # It must not take the place of a run that did finish.
            return RunFolder.create(None, label)
        return RunFolder.create(out, label)

    def next_batch(self, scheduler: Scheduler) -> Batch | None:
        """Ask the scheduler for more trials. Return None once it is done."""
        step = scheduler.next_batch(self.manifest, self.trials)
        if isinstance(step, Batch):
            return step
        self.manifest = step.manifest
        return None

    def finish(self) -> Manifest:
        """Store the manifest with the outcome so far, and return it."""
        versions = {trial.model_version for trial in self.trials if trial.model_version}
        outcome = self._context.outcome_since(self._before)
        if self._meter:
            outcome = Outcome(**asdict(self._meter), seconds=outcome.seconds)
        outcome = replace(outcome, model_versions=tuple(sorted(versions)))
        self.manifest = replace(self.manifest, outcome=stopped_by(outcome, self.stop))
        try:
            self.folder.add_keys(self._context.store.take_used())
            self.folder.write_manifest(self.manifest)
        except OSError as error:
            self.stop = self.stop or self._unwritable(error)
            self.manifest = replace(self.manifest, outcome=stopped_by(outcome, self.stop))
        return self.manifest

    def _unwritable(self, error: OSError) -> RunStopped:
        cause = f"{self.folder.path} cannot be written: {error.strerror}."
        return RunStopped(f"{cause} Free some space, or name another --out.")

    def prepare(self, batch: Batch) -> tuple[list[Job], int]:
        """Return a batch's trials, and how many of them are not cached."""
        jobs = jobs_of(self.manifest, batch)
        uncached = self.uncached
        if batch != whole_grid(self.manifest):
            uncached = self._context.ready_for_jobs(jobs, self.manifest)
        self._count_repeats(batch.repeats.stop)
        return jobs, uncached

    def _count_repeats(self, repeats: int) -> None:
        """Keep the manifest true in a run that adds repeats as it goes."""
        parameters = self.manifest.parameters
        if parameters and repeats > parameters.repeats:
            self.manifest = replace(self.manifest, parameters=replace(parameters, repeats=repeats))

    async def carry_out(self, job: Job, slot: int) -> None:
        """Run one trial and store it. Once no call may be made, only cached trials go on."""
        # A cached trial never waits, and would leave no opening for a Ctrl-C.
        await asyncio.sleep(0)
        try:
            with metering(self._meter):
                trial, evidence = await self._trial(job, slot)
        except NoMoreCalls as stop:
            self.stop = stop
            return
        trial = self._store(job, trial, evidence)
        self.trials.append(trial)
        self._context.observer.advance(trial.cached, self._context.budget.spent)
        if failure := _failed_call(job, trial, evidence):
            self._note_lost(trial, *failure)

    async def _trial(self, job: Job, slot: int) -> tuple[Trial, Evidence | None]:
        assert self._context.setups.prepared(job.case), "the run's manifest lacks this case"
        job = self._context.prepared(job)
        if self._cluster:
            return await self._cluster.run_trial(job, slot)
        return await run_trial(job, self._context.agent, self._scorer, self._context)

    def _store(self, job: Job, trial: Trial, evidence: Evidence | None) -> Trial:
        """Write a trial to the run folder, and return it with its transcript's place."""
        try:
            if evidence:
                copied = self._copies.find(job.case, evidence.transcript.answer)
                stored, offset = self.folder.add_evidence(evidence)
                trial = replace(trial, transcript=stored, offset=offset, copied=copied)
            self.folder.add_trials([trial])
        except OSError as error:
            raise self._unwritable(error) from error
        return trial

    def _note_lost(self, trial: Trial, kind: FailureKind | None, cause: str) -> None:
        """Stop once no verdict is possible, since more calls would only cost money."""
        if self._lenient and kind != "gave_up":
            return
        assert self.manifest.parameters is not None
        rounds = self.manifest.question.rounds
        repeats = rounds.most if rounds else self.manifest.parameters.repeats
        # Arms that each run on a few of the cases stand or fall together.
        partial = {arm.name: len(arm.cases) for arm in self.manifest.arms if arm.cases}
        if trial.arm in partial:
            owner = "run"
            planned = sum(partial.values()) * repeats
        else:
            owner = f"{trial.arm} arm"
            planned = len(self.manifest.suite.cases) * repeats
        self._lost[owner] += 1
        if self._lost[owner] > MOST_UNSCORED * planned:
            raise TooManyFailures(
                f"Calls failed in over {MOST_UNSCORED:.0%} of the {owner}'s {planned} "
                f"trials, last on case '{trial.case}': {cause.rstrip('.')}."
            )


def _failed_call(
    job: Job, trial: Trial, evidence: Evidence | None
) -> tuple[FailureKind | None, str] | None:
    """Return the kind and the cause of a failed call that left the trial without a score."""
    if evidence is None:
        return trial.error_kind, str(trial.error)
    for spec in job.metrics:
        score = evidence.scores.get(spec.name)
        # A metric of weight 0 takes no score away when it fails.
        if spec.weight and score and score.judge_failure:
            return score.judge_failure, f"metric '{spec.name}': {score.evidence}"
    return None

"""The one runner: it schedules a manifest's trials and stores them."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skilleval.core.errors import NoMoreCalls, RunStopped
from skilleval.core.inputs import Case
from skilleval.core.manifest import MOST_UNSCORED, Manifest, Outcome
from skilleval.core.trials import Evidence, Trial
from skilleval.models.retry import GAVE_UP
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.runs.loop import run_async
from skilleval.runs.trial import Job, jobs_of, run_trial
from skilleval.scoring.copies import Copies
from skilleval.scoring.judged import judge_failed
from skilleval.scoring.scorer import Scorer
from skilleval.stats.special import load_meanwhile


class Run:
    def __init__(
        self,
        lab: Lab,
        manifest: Manifest,
        scorer: Scorer,
        out: str | Path | RunFolder | None,
        since: Outcome | None = None,
        lenient: bool = False,
    ) -> None:
        """Whatever can fail for free fails here, before an earlier run at `out` is replaced.

        A `lenient` run gives no verdict, so it goes on past calls that are refused for good.
        """
        self._lenient = lenient
        self.manifest = manifest
        self.trials: list[Trial] = []
        self.stopped: str | None = None
        self.interrupted = False
        self._lab, self._scorer = lab, scorer
        self._before = since or lab.tally()
        self._lost: Counter[str] = Counter()
        self._copies = Copies(manifest.skill, manifest.suite)
        self._uncached = lab.ready_for(manifest, scorer)
        self._cluster = None
        if lab.settings.ray:
            from skilleval.runs.cluster import Cluster

            self._cluster = Cluster(lab, manifest, scorer)
        for warning in manifest.warnings if self._uncached else ():
            lab.observer.warn(warning)
        doomed = lab.settings.offline and self._uncached and not manifest.suite.environment
        if doomed and out is not None and out == lab.settings.out:
            # It cannot finish, so it must not take the place of a run that did.
            out = None if Path(str(out), "report.json").exists() else out
        label = (manifest.skill or manifest.suite).name
        self.folder = out if isinstance(out, RunFolder) else RunFolder.create(out, label)
        self.folder.write_manifest(manifest)

    def execute(self, cases: Sequence[Case]) -> None:
        """Run these of the manifest's cases. A stop or a Ctrl-C is recorded, not raised."""
        jobs = jobs_of(self.manifest, cases)
        whole = len(cases) == len(self.manifest.suite.cases)
        if self._uncached and not self.trials:
            load_meanwhile()
        try:
            self._lab.observer.start(len(jobs), self._uncached if whole else self._prepare(jobs))
            run_async(self._work_through(jobs))
        except RunStopped as stop:
            self.stopped = str(stop)
        except KeyboardInterrupt:
            self.stopped, self.interrupted = "The run was interrupted.", True
        finally:
            self.folder.close()
            self._lab.observer.finish()

    def finish(self) -> Manifest:
        outcome = replace(
            self._lab.outcome_since(self._before),
            stopped=self.stopped,
            interrupted=self.interrupted,
            model_versions=tuple(sorted({t.model_version for t in self.trials if t.model_version})),
        )
        self.manifest = replace(self.manifest, outcome=outcome)
        try:
            self.folder.add_keys(self._lab.store.take_used())
            self.folder.write_manifest(self.manifest)
        except OSError as error:
            stopped = self.stopped = self.stopped or self._unwritable(error)
            self.manifest = replace(self.manifest, outcome=replace(outcome, stopped=stopped))
        return self.manifest

    def _unwritable(self, error: OSError) -> str:
        cause = f"{self.folder.path} cannot be written: {error.strerror}."
        return f"{cause} Free some space, or name another --out."

    def _prepare(self, jobs: Sequence[Job]) -> int:
        return self._lab.model.prepare(self._lab.openings(jobs))

    async def _work_through(self, jobs: Sequence[Job]) -> None:
        queue, concurrency = iter(jobs), self._lab.settings.concurrency
        workers = [asyncio.create_task(self._work(queue, n)) for n in range(concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _work(self, queue: Iterator[Job], slot: int) -> None:
        for job in queue:
            # A cached trial never waits, and would leave no opening for a Ctrl-C.
            await asyncio.sleep(0)
            try:
                trial, evidence = await self._carry_out(job, slot)
            except NoMoreCalls as stop:
                self.stopped = str(stop)
                continue
            try:
                if evidence:
                    copied = self._copies.find(job.case, evidence.transcript.answer)
                    stored, offset = self.folder.add_evidence(evidence)
                    trial = replace(trial, transcript=stored, offset=offset, copied=copied)
                self.folder.add_trials([trial])
            except OSError as error:
                raise RunStopped(self._unwritable(error)) from error
            self.trials.append(trial)
            self._lab.observer.advance(trial.cached, self._lab.budget.spent)
            if cause := _why_lost(job, trial, evidence):
                self._note_lost(trial, cause)

    async def _carry_out(self, job: Job, slot: int) -> tuple[Trial, Evidence | None]:
        if self._cluster:
            return await self._cluster.run_trial(job, slot)
        return await run_trial(job, self._lab.agent, self._scorer, self._lab)

    def _note_lost(self, trial: Trial, cause: str) -> None:
        """Stop once no verdict is possible: more calls would only cost."""
        if self._lenient and GAVE_UP not in cause:
            return
        assert self.manifest.parameters is not None
        planned = len(self.manifest.suite.cases) * self.manifest.parameters.repeats
        self._lost[trial.arm] += 1
        if self._lost[trial.arm] > MOST_UNSCORED * planned:
            raise RunStopped(
                f"Calls failed in over {MOST_UNSCORED:.0%} of the {trial.arm} arm's {planned} "
                f"trials, last on case '{trial.case}': {cause.rstrip('.')}."
            )


def _why_lost(job: Job, trial: Trial, evidence: Evidence | None) -> str | None:
    """Name the failed call that left the trial without a score, if there is one."""
    if evidence is None:
        return str(trial.error)
    for spec in job.metrics:
        score = evidence.scores.get(spec.name)
        # A metric of weight 0 takes no score away when it fails.
        if spec.weight and score and judge_failed(score):
            return f"metric '{spec.name}': {score.evidence}"
    return None

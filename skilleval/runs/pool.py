"""The one pool of calls. It carries out the batches of one run, or of many runs side by side."""

from collections import Counter
from collections.abc import Iterator, Mapping

from skilleval.core.errors import RunStopped
from skilleval.core.protocols import Scheduler
from skilleval.runs.context import RunContext
from skilleval.runs.loop import run_async, run_together
from skilleval.runs.runner import Run, TooManyFailures, interruption
from skilleval.runs.trial import Job


def execute(context: RunContext, runs: Mapping[Run, Scheduler]) -> RunStopped | None:
    """Run batches until every scheduler is done. A stop or a Ctrl-C is recorded, not raised.

    Each pass holds the next batch of every run that has one, in the order given. Return the stop
    that ended them all, if there was one.
    """
    pool = _Pool(context, runs)
    stop = None
    try:
        pool.run_passes()
    except RunStopped as error:
        stop = error
    except KeyboardInterrupt:
        stop = interruption()
    finally:
        for run in runs:
            run.folder.close()
    if stop:
        pool.stop_the_unfinished(stop)
    return stop


class _Pool:
    def __init__(self, context: RunContext, runs: Mapping[Run, Scheduler]) -> None:
        self._context = context
        self._is_shared = len(runs) > 1
        # A run leaves these when its scheduler is done, or when it fails on its own.
        self._open = dict(runs)
        # Each run has so many trials left in this pass.
        self._left: Counter[Run] = Counter()

    def run_passes(self) -> None:
        while True:
            jobs: list[tuple[Run, Job]] = []
            uncached = 0
            label = ""
            for run, scheduler in list(self._open.items()):
                batch = None if run.stop else run.next_batch(scheduler)
                if batch is None:
                    del self._open[run]
                    continue
                of_run, new = run.prepare(batch)
                jobs += [(run, job) for job in of_run]
                uncached += new
                label = batch.label
            if not self._open:
                return
            self._left = Counter(run for run, _ in jobs)
            try:
                self._context.observer.start(len(jobs), uncached, label)
                run_async(self._work_through(iter(jobs)))
            finally:
                self._context.observer.finish()

    def stop_the_unfinished(self, stop: RunStopped) -> None:
        """Give the stop to the open runs, but for those whose last batch was done before it."""
        for run, scheduler in self._open.items():
            has_ended_a_batch = bool(run.trials) and not self._left[run] and run.stop is None
            if self._is_shared and has_ended_a_batch and run.next_batch(scheduler) is None:
                continue
            run.stop = stop

    async def _work_through(self, queue: Iterator[tuple[Run, Job]]) -> None:
        slots = range(self._context.settings.concurrency)
        await run_together([self._work(queue, slot) for slot in slots])

    async def _work(self, queue: Iterator[tuple[Run, Job]], slot: int) -> None:
        for run, job in queue:
            if run in self._open:
                await self._carry_out(run, job, slot)
            else:
                self._context.observer.advance(True, self._context.budget.spent)
            self._left[run] -= 1
            if not self._left[run]:
                # Hundreds of runs would pass the limit on open files.
                run.folder.close()

    async def _carry_out(self, run: Run, job: Job, slot: int) -> None:
        try:
            await run.carry_out(job, slot)
        except RunStopped as stop:
            concerns_this_run_alone = isinstance(stop, TooManyFailures) or stop.kind == "truncated"
            if not (self._is_shared and concerns_this_run_alone):
                raise
            run.stop = stop
            self._open.pop(run, None)

"""The ways in which a run chooses its trials."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from skilleval.analysis.looks import take_look
from skilleval.analysis.scores import Scores
from skilleval.core.manifest import MOST_UNSCORED, Manifest
from skilleval.core.protocols import Batch, Finished
from skilleval.core.trials import Trial
from skilleval.experiment.sampling import stratified_order
from skilleval.runs.trial import whole_grid
from skilleval.stats.looks import plan_looks


class FixedGrid:
    """Runs every case in every arm, for every repeat, in one batch."""

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        if trials or not (manifest.suite.cases and manifest.arms):
            return Finished(manifest)
        return whole_grid(manifest)


class EarlyStopping:
    """Runs the cases in a few batches, and looks after each whether the headline is settled."""

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        units = stratified_order(manifest.suite.cases, manifest.question.seed)
        planned = plan_looks(len(units))
        cases_run = {trial.case for trial in trials}
        done = sum(unit[0].id in cases_run for unit in units)
        if done:
            cases = tuple(case for unit in units[:done] for case in unit)
            look = planned.index(done) + 1
            question = take_look(Scores(cases, trials), manifest.question, planned, look)
            is_settled = question.looks is not None and question.looks.ended is not None
            if done == len(units) or (is_settled and _enough_are_scored(manifest, trials)):
                suite = replace(manifest.suite, cases=cases)
                return Finished(replace(manifest, question=question, suite=suite))
        size = next(size for size in planned if size > done)
        more = [case for unit in units[done:size] for case in unit]
        return replace(whole_grid(manifest), cases=more)


def _enough_are_scored(manifest: Manifest, trials: Sequence[Trial]) -> bool:
    """Stopping with too many unscored would give no verdict, and later cases may dilute them."""
    unscored = Counter(trial.arm for trial in trials if trial.score is None)
    most = max(unscored.values(), default=0)
    return most <= MOST_UNSCORED * len(trials) / len(manifest.arms)

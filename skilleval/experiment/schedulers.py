"""The ways in which a run chooses its trials."""

from collections import Counter
from collections.abc import Sequence

from skilleval.analysis.analyse import scores_of
from skilleval.analysis.comparisons import breakdowns, headline
from skilleval.analysis.looks import take_look
from skilleval.analysis.scores import Scores
from skilleval.analysis.significance import is_a_sequence
from skilleval.core.manifest import MOST_UNSCORED, Looks, Manifest, Question
from skilleval.core.protocols import Batch, Finished
from skilleval.core.records import replace
from skilleval.core.trials import Trial
from skilleval.experiment.design import with_repeats
from skilleval.experiment.sampling import stratified_order
from skilleval.runs.trial import whole_grid
from skilleval.stats.looks import plan_looks
from skilleval.stats.two_looks import FIRST_SHARE


class FixedGrid:
    """Runs every case in every arm, for every repeat, in one batch."""

    def __init__(self, regrades: bool = False) -> None:
        self._regrades = regrades

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        if trials or not (manifest.suite.cases and manifest.arms):
            return Finished(manifest)
        return replace(whole_grid(manifest), regrades=self._regrades)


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
            # Stopping with too many unscored gives no verdict, and later cases may dilute them.
            if done == len(units) or (is_settled and not arms_with_too_many_unscored(trials)):
                suite = replace(manifest.suite, cases=cases)
                return Finished(replace(manifest, question=question, suite=suite))
        size = next(size for size in planned if size > done)
        more = [case for unit in units[done:size] for case in unit]
        return replace(whole_grid(manifest), cases=more)


class RepeatsWhereNeeded:
    """Runs every case once, and completes the repeats only for comparisons that are still open."""

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        assert manifest.parameters is not None
        cases = manifest.suite.cases
        if not trials:
            return Batch(cases, range(1))
        scores = scores_of(manifest, trials)
        repeated = {arm.name for arm in manifest.arms if scores.has_repeats(arm.name)}
        question = _as_of_look(manifest, is_last=bool(repeated))
        wanted = _arms_in_open_comparisons(scores, question) | arms_with_too_many_unscored(trials)
        if arms := tuple(sorted(wanted - repeated)):
            return Batch(cases, range(1, manifest.parameters.repeats), arms)
        ended = replace(manifest, question=question)
        return Finished(ended if repeated else with_repeats(ended, 1))


def _as_of_look(manifest: Manifest, is_last: bool) -> Question:
    assert manifest.parameters is not None
    question = manifest.question
    units = manifest.suite.units
    repeats = (1, manifest.parameters.repeats)
    looks = Looks((units, units), 1, FIRST_SHARE * question.alpha, "settled", repeats)
    if is_last:
        looks = replace(looks, taken=2, level=question.alpha, ended="last look")
    return replace(question, looks=looks)


def _arms_in_open_comparisons(scores: Scores, question: Question) -> set[str]:
    """Name the arms whose repeats could settle a comparison that matters."""
    arms = set()
    for row in headline(scores, question):
        if row.firmest == "inconclusive":
            arms |= {row.arm, row.baseline}
        is_finished = row.firmest != "inconclusive" or scores.has_repeats(row.baseline)
        is_beaten = is_finished and row.firmest == "better"
        if is_a_sequence(question.pairs) and not is_beaten:
            break
    if _has_a_part_in_doubt(scores, question):
        arms |= set(question.pairs[0])
    return arms


def _has_a_part_in_doubt(scores: Scores, question: Question) -> bool:
    """Tell whether a stratum or a metric goes against the first comparison, and is not settled.

    One repeat cannot show harm on a few cases, so a clear gain overall would hide it.
    """
    if len(scores.strata) < 2 and len(scores.metrics) < 2:
        return False
    first = replace(question, pairs=question.pairs[:1])
    overall = scores.paired(*first.pairs[0]).differences.sum()
    for row in breakdowns(scores, first):
        goes_against = row.delta * overall < 0 and abs(row.delta) > question.margin
        if goes_against and row.firmest == "inconclusive":
            return True
    return False


def arms_with_too_many_unscored(trials: Sequence[Trial]) -> set[str]:
    """Name the arms for which a run that stopped now would give no verdict."""
    totals = Counter(trial.arm for trial in trials)
    unscored = Counter(trial.arm for trial in trials if trial.score is None)
    return {arm for arm, lost in unscored.items() if lost > MOST_UNSCORED * totals[arm]}

"""Test whether one arm lowers the score, by rounds of trials or on a fixed grid."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from skilleval.analysis.analyse import scores_of
from skilleval.analysis.report import FEW_CASES
from skilleval.analysis.rounds import standing_of
from skilleval.analysis.scores import Scores
from skilleval.core.errors import InputError, Notice
from skilleval.core.manifest import Manifest, Question, Rounds
from skilleval.core.options import check_range
from skilleval.core.protocols import Batch, Finished
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count
from skilleval.core.trials import Trial
from skilleval.experiment.costs import estimate_spend
from skilleval.experiment.design import with_repeats
from skilleval.experiment.schedulers import arms_with_too_many_unscored
from skilleval.runs.context import RunContext
from skilleval.runs.trial import Job, jobs_of
from skilleval.tools.skills import scripts_of

USUAL_MAX_TRIALS = 600
_HIGHEST_MAX_TRIALS = 100_000
# A tiny suite runs a few rounds at a time, so that this many trials can run at once.
_SMALLEST_BATCH = 8
# A critical case that seems to have fallen gets so many rounds, whatever the other cases gained.
_ROUNDS_FOR_A_CRITICAL_CASE = 10


def check_max_trials(max_trials: int | None) -> None:
    check_range("--max-trials", max_trials, 2, _HIGHEST_MAX_TRIALS)


def wants_fixed_grid(settings: Settings, max_trials: int | None) -> bool:
    """Tell whether the user chose the number of repeats, and left nothing to be chosen."""
    return settings.has_chosen_repeats and max_trials is None


def always_answers_alike(context: RunContext, manifest: Manifest) -> bool:
    """Tell whether a second repeat is known to give what the first gave.

    Only an embedded model at temperature 0 is known to. A hosted model varies even then, and so may
    whatever runs code, or plays an environment or a user.
    """
    if not (context.model.is_embedded and context.settings.temperature == 0):
        return False
    if any(case.user for case in manifest.suite.cases):
        return False
    skills = [skill for arm in manifest.arms for skill in arm.skills]
    runs_code = any(skill.executor or scripts_of(skill) for skill in skills)
    if manifest.suite.mcp_servers:
        return False
    return not (runs_code or manifest.suite.workspace or manifest.suite.environment)


def round_size(manifest: Manifest) -> int:
    """Count the trials of one round."""
    return len(manifest.suite.cases) * len(manifest.arms)


def sized(context: RunContext, manifest: Manifest, max_trials: int | None) -> Manifest:
    """Choose how a run of two arms tests for a drop, and keep it within `max_trials`.

    A small suite goes by rounds. On a larger one, the interval over a fixed grid is the stronger.
    """
    assert manifest.parameters is not None
    repeats = manifest.parameters.repeats
    most = (max_trials or USUAL_MAX_TRIALS) // round_size(manifest)
    if max_trials and not most:
        raise InputError(
            f"--max-trials {max_trials} is too few: one trial of each of the "
            f"{count(len(manifest.suite.cases), 'case')} in both versions takes "
            f"{round_size(manifest):,}."
        )
    if always_answers_alike(context, manifest):
        return _in_rounds(manifest, Rounds(1, is_exact=True))
    # Few groups of very many cases do not fit the usual limit.
    has_room = max_trials is not None or most >= repeats
    if manifest.suite.units < FEW_CASES and has_room:
        return _in_rounds(manifest, Rounds(most))
    if max_trials:
        return with_repeats(manifest, min(repeats, most))
    return manifest


def _in_rounds(manifest: Manifest, rounds: Rounds) -> Manifest:
    question = replace(manifest.question, rounds=rounds)
    return replace(with_repeats(manifest, 1), question=question)


def most_jobs(manifest: Manifest) -> list[Job]:
    """List every trial that a run may come to."""
    assert manifest.parameters is not None
    rounds = manifest.question.rounds
    repeats = rounds.most if rounds else manifest.parameters.repeats
    return jobs_of(manifest, Batch(manifest.suite.cases, range(repeats)))


def _answers_in(trials: Sequence[Trial]) -> dict[tuple[str, str], set[str]]:
    answers = defaultdict(set)
    for trial in trials:
        if trial.answer_hash:
            answers[trial.arm, trial.case].add(trial.answer_hash)
    return dict(answers)


def _has_a_fallen_critical_case(scores: Scores, question: Question) -> bool:
    for case in scores.cases:
        if case.critical:
            differences = scores.paired(*question.pairs[0], "score", [case]).differences
            if (differences < -question.margin).any():
                return True
    return False


def _ended_with_the_cache(manifest: Manifest, rounds: int) -> Manifest:
    text = f"The cache holds only {count(rounds, 'round')}, and --offline runs no more."
    question = replace(manifest.question, rounds=Rounds(rounds))
    warnings = (*manifest.warnings, Notice("rounds_not_cached", text))
    return replace(manifest, question=question, warnings=warnings)


class RoundByRound:
    """Runs rounds until they settle whether the score dropped, or no longer can."""

    def __init__(
        self,
        context: RunContext,
        fewest_rounds: int,
        spare_trials: Callable[[Scores], int] = lambda scores: 0,
        fails_anyway: Callable[[Scores, Sequence[Trial]], bool] = lambda scores, trials: False,
    ) -> None:
        """Only a drop ends it before `fewest_rounds`, since other rules need repeats to look at.

        It leaves room for `spare_trials`, which a later stage would need if it ended now.
        """
        self._context = context
        self._fewest_rounds = fewest_rounds
        self._spare_trials = spare_trials
        self._fails_anyway = fails_anyway

    def next_batch(self, manifest: Manifest, trials: Sequence[Trial]) -> Batch | Finished:
        rounds = manifest.question.rounds
        assert rounds is not None
        size = round_size(manifest)
        done = len(trials) // size
        left = rounds.most - done
        if done:
            scores = scores_of(manifest, trials)
            if done >= self._fewest_rounds:
                left -= math.ceil(self._spare_trials(scores) / size)
            if left <= 0 or self._is_over(manifest, scores, trials, left):
                return Finished(manifest)
        step = min(left, math.ceil(_SMALLEST_BATCH / size))
        label = f"round {done + step} of at most {rounds.most}" if rounds.most > 1 else ""
        batch = Batch(
            manifest.suite.cases,
            range(done, done + step),
            label=label,
            regrades=step > 1,
            earlier_answers=_answers_in(trials),
        )
        if done >= self._fewest_rounds and self._is_out_of_reach(manifest, batch):
            return Finished(_ended_with_the_cache(manifest, done))
        return batch

    def _is_out_of_reach(self, manifest: Manifest, batch: Batch) -> bool:
        if not self._context.settings.offline:
            return False
        return estimate_spend(self._context, manifest, jobs_of(manifest, batch)).to_make > 0

    def _is_over(
        self, manifest: Manifest, scores: Scores, trials: Sequence[Trial], rounds_left: int
    ) -> bool:
        if arms_with_too_many_unscored(trials):
            # Stopping now would give no verdict, and later rounds may dilute them.
            return False
        standing = standing_of(scores, manifest.question)
        outcome = standing.outcome()
        if outcome == "drop":
            return True
        if standing.rounds < self._fewest_rounds:
            return False
        if self._fails_anyway(scores, trials):
            return True
        if outcome == "no drop":
            has_few_rounds = standing.rounds < _ROUNDS_FOR_A_CRITICAL_CASE
            return not (has_few_rounds and _has_a_fallen_critical_case(scores, manifest.question))
        return standing.is_hopeless(rounds_left)

"""The trajectories that an extractor is shown."""

from collections.abc import Sequence

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.trials import Trial
from skilleval.learning.author import Attempt
from skilleval.learning.distil import Recipe
from skilleval.runs.folder import RunFolder
from skilleval.studies.sample import stratified_order


def attempts_in(
    folder: RunFolder, trials: Sequence[Trial], cases: Sequence[Case], seed: int
) -> list[Attempt]:
    """The scored ones of these cases alone, in an order in which any start is a fair sample."""
    order = [case for unit in stratified_order(cases, seed) for case in unit]
    place = {case.id: n for n, case in enumerate(order)}
    ours = [trial for trial in trials if trial.case in place and trial.score is not None]
    return [
        Attempt(order[place[trial.case]], trial, evidence)
        for trial in sorted(ours, key=lambda trial: (trial.repeat, place[trial.case]))
        if (evidence := folder.evidence(trial))
    ]


def mixes(
    attempts: Sequence[Attempt], ratios: Sequence[float], most: int, recipe: Recipe
) -> list[list[Attempt]]:
    """A pool for each share of successes, all of the largest size that every share allows."""
    won = [attempt for attempt in attempts if recipe.succeeded(attempt)]
    lost = [attempt for attempt in attempts if not recipe.succeeded(attempt)]
    for size in range(min(most, len(attempts)), 0, -1):
        wanted = [round(ratio * size) for ratio in ratios]
        near = all(abs(n / size - ratio) <= 0.05 for n, ratio in zip(wanted, ratios, strict=True))
        if near and max(wanted) <= len(won) and size - min(wanted) <= len(lost):
            return [won[:n] + lost[: size - n] for n in wanted]
    raise InputError(
        f"The pool has {len(won)} successes and {len(lost)} failures, which cannot make that mix. "
        "Change --success-ratio or --success-at, or raise --repeats."
    )

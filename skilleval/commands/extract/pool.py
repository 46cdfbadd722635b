"""The trajectories that an extractor is shown."""

from collections.abc import Sequence

from skilleval.commands.extract.distil import Recipe
from skilleval.core.errors import InputError
from skilleval.experiment.attempts import Attempt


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

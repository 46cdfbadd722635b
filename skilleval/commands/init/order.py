"""What the user asked to have drafted, and how many cases of each stratum that comes to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.inputs.lint import SHARES

NEAR_MISS = "irrelevant"


@dataclass(frozen=True)
class Order:
    cases: int
    sections: tuple[str, ...] = ()
    uncovered: bool = False
    near_misses: bool = False
    transcripts: Path | None = None

    def __post_init__(self) -> None:
        if len(self._flags) > 1:
            raise InputError(f"Give only one of {' and '.join(self._flags)}.")

    @property
    def flag(self) -> str | None:
        """Name the flag that asks for one kind of case, if any was given."""
        return next(iter(self._flags), None)

    @property
    def _flags(self) -> list[str]:
        given = {
            "--sections": bool(self.sections),
            "--uncovered": self.uncovered,
            "--near-misses": self.near_misses,
            "--from-transcripts": self.transcripts is not None,
        }
        return [flag for flag, is_given in given.items() if is_given]


def lacks_near_misses(existing: Sequence[Case]) -> bool:
    return all(case.triggers for case in existing)


def by_stratum(existing: Sequence[Case], cases: int) -> Counter[str]:
    """Share the new cases among the strata, so that old and new together near 50/30/10/10."""
    total = Counter(case.stratum for case in existing)
    quota: Counter[str] = Counter()
    for place in range(1, cases + 1):
        neediest = min(SHARES, key=lambda stratum: (total[stratum] + 0.5) / SHARES[stratum])
        is_last_chance = place == cases and not quota[NEAR_MISS]
        if is_last_chance and existing and lacks_near_misses(existing):
            neediest = NEAR_MISS
        quota[neediest] += 1
        total[neediest] += 1
    return quota

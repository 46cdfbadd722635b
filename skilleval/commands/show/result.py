"""What `show` finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from skilleval.core.inputs import Case
from skilleval.core.trials import Arm, Evidence, Trial


@dataclass(frozen=True)
class ShownCase:
    case: Case
    arms: Sequence[Arm]
    trials: Sequence[Trial]
    # Reads a trial's transcript from the run folder.
    read: Callable[[Trial], Evidence | None]

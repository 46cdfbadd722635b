"""Weigh a flaw of a run, which may have favoured one arm, against the differences between arms."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from skilleval.analysis.report import ArmSummary, Report
from skilleval.core.trials import Trial
from skilleval.stats.signflip import TINY

# A flaw could explain a difference if it may account for this share of it.
_SHARE_OF_DIFFERENCE = 0.5

Arms = Mapping[str, ArmSummary]


def score_lost_in(trials: Sequence[Trial], is_flawed: Callable[[Trial], object]) -> float:
    """Return how much of an arm's score was lost in its flawed trials."""
    losses = [
        1 - trial.score if is_flawed(trial) else 0 for trial in trials if trial.score is not None
    ]
    return fmean(losses) if losses else 0.0


class Bias(Struct, frozen=True):
    # It returns the most by which the flaw may have favoured the first arm over the second.
    favour: Callable[[ArmSummary, ArmSummary], float]

    def could_hide_a_drop(self, report: Report, arm: str, baseline: str) -> bool:
        """Tell whether `arm` might have fallen by over the margin, but for the flaw."""
        ours = report.arms[arm]
        theirs = report.arms[baseline]
        lead = max(0.0, _lead(ours, theirs))
        return self.favour(ours, theirs) - lead > report.margin + TINY

    def could_explain(self, arms: Arms, pair: tuple[str, str], margin: float) -> bool:
        """Tell whether the lower of two arms may owe much of its loss to the flaw."""
        lower, higher = (arms[name] for name in _by_score(arms, pair))
        lead = _lead(higher, lower)
        enough = _SHARE_OF_DIFFERENCE * max(lead, margin)
        return lead > TINY and self.favour(higher, lower) >= enough

    def first_effect(
        self, arms: Arms, pairs: Sequence[tuple[str, str]], margin: float
    ) -> str | None:
        """Say what the flaw could do to the first pair to which it matters, if there is one."""
        for pair in pairs:
            lower, higher = _by_score(arms, pair)
            if self.could_explain(arms, pair, margin):
                return f"could explain why {lower} scores below {higher}"
            narrower_by = self.favour(arms[higher], arms[lower])
            wider_by = self.favour(arms[lower], arms[higher])
            largest_unseen = max(_lead(arms[higher], arms[lower]), margin)
            if max(narrower_by, wider_by) > largest_unseen + TINY:
                return f"could hide a difference between {lower} and {higher}"
        return None


def _by_score(arms: Arms, pair: tuple[str, str]) -> list[str]:
    return sorted(pair, key=lambda name: arms[name].score or 0)


def _lead(arm: ArmSummary, other: ArmSummary) -> float:
    return (arm.score or 0) - (other.score or 0)

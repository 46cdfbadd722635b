"""Choose the case, and the two arms, that have most to tell."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from skilleval.commands.ablate.verdicts import WITHOUT
from skilleval.core.manifest import Manifest
from skilleval.core.trials import SKILL_ARM
from skilleval.runs.folder import RunFolder

# Means that agree to so many places count as equal.
_PLACES = 9


class Choice(Struct, frozen=True):
    """One case's mean scores in the arm under study, and in the arm that it is held against."""

    folder: RunFolder
    case: str
    arm: str
    # It is None in a run that compares nothing.
    baseline: str | None
    # A score is None if the arm has no scored trial of the case.
    arm_score: float | None
    baseline_score: float | None

    @property
    def loss(self) -> float | None:
        """Return how far the arm is below its baseline, if both have a score."""
        if self.arm_score is None or self.baseline_score is None:
            return None
        return round(self.baseline_score - self.arm_score, _PLACES)


def choices_in(folder: RunFolder, repeat: int | None) -> list[Choice]:
    """Return a choice for each case that was tried, and each of the run's main pairs of arms."""
    manifest = folder.manifest()
    tried = set()
    scores: dict[tuple[str, str | None], list[float]] = defaultdict(list)
    for trial in folder.trials():
        if repeat in (None, trial.repeat + 1):
            tried.add(trial.case)
            if trial.score is not None:
                scores[trial.case, trial.arm].append(trial.score)
    means = {key: fmean(values) for key, values in scores.items()}
    return [
        Choice(folder, case, arm, baseline, means.get((case, arm)), means.get((case, baseline)))
        for case in sorted(tried & {case.id for case in manifest.suite.cases})
        for arm, baseline in _pairs(manifest)
    ]


def _pairs(manifest: Manifest) -> list[tuple[str, str | None]]:
    """Return the pairs in which a fall of the first arm is harm done by a skill or a change."""
    names = [arm.name for arm in manifest.arms]
    pairs = manifest.question.pairs
    # A test of triggering is first of all about the skill's own mistakes.
    if not pairs or (manifest.question.command == "trigger" and pairs[0][1] == SKILL_ARM):
        return [(SKILL_ARM if SKILL_ARM in names else names[0], None)]
    _, first_baseline = pairs[0]
    found: list[tuple[str, str | None]] = []
    for arm, baseline in pairs:
        if baseline != first_baseline:
            continue
        if arm.startswith(WITHOUT):
            # A section does harm where the whole skill is below the arm that lacks it.
            found.append((baseline, arm))
        else:
            found.append((arm, baseline))
    return found


def most_telling(choices: Sequence[Choice]) -> Choice | None:
    """Return the largest loss. If there is none, return the lowest score, by the largest gain."""
    losses = [each for each in choices if (each.loss or 0) > 0]
    if losses:
        return max(losses, key=lambda each: each.loss or 0)
    compared = [each for each in choices if each.loss is not None]
    scored = compared or [each for each in choices if each.arm_score is not None]
    if scored:
        return min(scored, key=lambda each: (each.arm_score, each.loss or 0))
    return choices[0] if choices else None

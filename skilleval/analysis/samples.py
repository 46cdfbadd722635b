"""Gather the paired scores on which one comparison rests."""

import numpy as np
from msgspec import Struct

from skilleval.analysis.scores import Paired, Scores
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.stats.signflip import Floats
from skilleval.stats.two_looks import FIRST_SHARE

TAG = "tag:"


class Contrast(Struct, frozen=True):
    """The arms, the metric and the stratum that one comparison is about."""

    arm: str
    baseline: str
    metric: str = "score"
    stratum: str = "all"


class Filling(Struct, frozen=True):
    """The paired scores, with the unscored trials left out or filled in one way."""

    paired: Paired
    # If the run could have stopped after one repeat, these are the units' differences at that look.
    first_look: Floats | None = None


class Sample(Struct, frozen=True):
    contrast: Contrast
    # This stands in for alpha, and is lower where the run took several looks.
    level: float
    seen: Filling
    # Unscored trials are filled in against the arm, and for it. Both are None if there are none.
    worst: Filling | None = None
    best: Filling | None = None
    blank_pairs: int = 0
    is_seeded: bool = True


def labels_of(case: Case) -> list[str]:
    """Name the slices of a suite that a case is in, besides its stratum."""
    origin = "drafted" if case.drafted else "not drafted"
    return [origin, *(TAG + tag for tag in set(case.tags))]


def sample_of(scores: Scores, question: Question, contrast: Contrast) -> Sample:
    arm = contrast.arm
    baseline = contrast.baseline
    metric = contrast.metric
    cases = [
        case for case in scores.cases if contrast.stratum in ("all", case.stratum, *labels_of(case))
    ]
    looks_at_repeats = bool(question.looks and question.looks.repeats)
    # Means of unequal numbers of repeats would not differ symmetrically by luck.
    is_first_look = looks_at_repeats and not all(map(scores.has_repeats, (arm, baseline)))
    level = question.level
    if looks_at_repeats:
        level = FIRST_SHARE * question.alpha if is_first_look else question.alpha

    def filled(fill: float | None) -> Filling:
        paired = scores.paired(arm, baseline, metric, cases, fill, is_first_look)
        if is_first_look or not looks_at_repeats:
            return Filling(paired)
        first = scores.paired(arm, baseline, metric, cases, fill, first_repeat_only=True)
        by_unit = dict(zip(first.units, first.differences, strict=True))
        return Filling(paired, np.array([by_unit.get(unit, 0.0) for unit in paired.units]))

    if not scores.has_unscored(arm, baseline, metric):
        return Sample(contrast, level, filled(None), is_seeded=scores.is_seeded)
    scored_cases = {case.id for case in cases} & scores.of(arm, metric).keys()
    blank_pairs = sum(case in scored_cases for case, _ in scores.blank_pairs(arm, baseline))
    return Sample(
        contrast, level, filled(None), filled(0.0), filled(1.0), blank_pairs, scores.is_seeded
    )

"""Find the parts of a skill that no case was seen to depend on, or to read."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from skilleval.analysis.report import Report
from skilleval.analysis.scores import Scores, scored
from skilleval.core.trials import SKILL_ARM
from skilleval.stats.distributions import normal_quantile
from skilleval.stats.permutation import CaseScores, p_two_sided
from skilleval.stats.signflip import TINY

# A section that no case depends on is taken for covered about this often.
_ALPHA = 0.05


class SectionCoverage(Struct, frozen=True):
    name: str
    # These cases score differently without the section. It is None if that was not measured.
    cases: tuple[str, ...] | None


class Coverage(Struct, frozen=True):
    sections: tuple[SectionCoverage, ...]
    # No trial read these files of the skill.
    unread_files: tuple[str, ...] = ()

    @property
    def uncovered(self) -> list[str]:
        """Name the sections that were measured, and on which no case was seen to depend."""
        return [section.name for section in self.sections if section.cases == ()]

    @property
    def unmeasured(self) -> list[str]:
        return [section.name for section in self.sections if section.cases is None]


def unread_files(report: Report) -> tuple[str, ...]:
    """Name the skill's files that no trial of any arm read."""
    tools = report.arms[SKILL_ARM].tools
    if tools is None:
        return ()
    every = [arm.tools for arm in report.arms.values() if arm.tools]
    read = {path for each in every for path, trials in each.files_read.items() if trials}
    return tuple(path for path in tools.files_read if path not in read)


def scores_by_case(scores: Scores, arm: str) -> dict[str, list[float]]:
    return {case: scored(repeats) for case, repeats in scores.of(arm).items()}


def depending_cases(
    without: Mapping[str, Sequence[float]],
    whole: Mapping[str, Sequence[float]],
    is_exact: bool = False,
) -> tuple[str, ...]:
    """Name the cases that score differently without a section, by more than luck explains.

    The first two arguments hold each case's scores. With `is_exact`, there is no luck.
    """
    both, changes = _changes(without, whole)
    moved = [case for case, change in changes.items() if abs(change) > TINY]
    if is_exact or not moved:
        return tuple(moved)
    if clear := _clear_alone(both, changes):
        return clear
    if p_two_sided(list(both.values())) > _ALPHA / 2:
        return ()
    # No single case is clear, but together they are.
    overall = math.fsum(changes.values())
    return tuple(case for case in moved if changes[case] * overall > 0)


def fallen_cases(
    without: Mapping[str, Sequence[float]],
    whole: Mapping[str, Sequence[float]],
    margin: float,
    is_exact: bool = False,
) -> tuple[str, ...]:
    """Name the cases that each fall by over the margin, and by more than luck explains."""
    both, changes = _changes(without, whole)
    clear = tuple(both) if is_exact else _clear_alone(both, changes)
    return tuple(case for case in clear if changes[case] < -margin - TINY)


def _changes(
    without: Mapping[str, Sequence[float]], whole: Mapping[str, Sequence[float]]
) -> tuple[dict[str, CaseScores], dict[str, float]]:
    """Return the scores of each case that both arms scored, and the change in its mean."""
    both: dict[str, CaseScores] = {}
    for case, values in without.items():
        if values and whole.get(case):
            both[case] = (values, whole[case])
    changes = {case: fmean(ours) - fmean(theirs) for case, (ours, theirs) in both.items()}
    return both, changes


def _clear_alone(both: Mapping[str, CaseScores], changes: Mapping[str, float]) -> tuple[str, ...]:
    variances = {case: _variance_within(scores) for case, scores in both.items()}
    known = {case: variance for case, variance in variances.items() if variance is not None}
    if not known:
        return ()
    usual = fmean(known.values())
    errors_needed = -normal_quantile(_ALPHA / 4 / len(both))
    clear = []
    for case, variance in known.items():
        ours, theirs = both[case]
        # A few repeats of one case may agree by chance, so it gets at least the usual noise.
        error = math.sqrt(max(variance, usual) * (1 / len(ours) + 1 / len(theirs)))
        if abs(changes[case]) > errors_needed * error + TINY:
            clear.append(case)
    return tuple(clear)


def _variance_within(scores: CaseScores) -> float | None:
    """Return the variance between a case's repeats, unless an arm has only one."""
    if min(map(len, scores)) < 2:
        return None
    squares = sum(len(values) * float(np.var(values)) for values in scores)
    return squares / (sum(map(len, scores)) - 2)

"""What happened case by case: noise, the largest moves, and single checks."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import get_args

import numpy as np

from skilleval.analysis.report import ArmSummary, CaseCheck, CheckStatus, Comparison, Move, Noise
from skilleval.analysis.scores import Scores, passes, scored
from skilleval.stats.signflip import TINY

_MOVES_EACH_WAY = 5


def noise(scores: Scores, row: Comparison, arms: Mapping[str, ArmSummary]) -> Noise | None:
    """None without repeats."""
    theirs, rows = scores.of(row.baseline), []
    for case, left in scores.of(row.arm).items():
        pairs = [(value, theirs.get(case, {}).get(repeat)) for repeat, value in left.items()]
        differences = [a - b for a, b in pairs if a is not None and b is not None]
        if len(differences) > 1:
            rows.append(np.array(differences))
    spread = arms[row.baseline].spread
    if len(rows) < 2 or spread is None:
        return None
    within = fmean(each.var(ddof=1) for each in rows)
    # The variance of the cases' means holds a share of the noise within them.
    of_means = float(np.var([each.mean() for each in rows], ddof=1))
    between = max(0.0, of_means - within * fmean(1 / len(each) for each in rows))
    return Noise(row.arm, row.baseline, between, within, row.delta > 2 * spread.half_range + TINY)


def moved(scores: Scores, arm: str, baseline: str) -> list[Move]:
    moves = []
    for case in scores.cases:
        before, after = (scored(scores.of(name).get(case.id, {})) for name in (baseline, arm))
        if before and after:
            moves.append(Move(case.id, case.stratum, fmean(before), fmean(after)))
    moves.sort(key=lambda move: -round(abs(move.change), 9))
    gains = [move for move in moves if move.change > TINY]
    losses = [move for move in moves if move.change < -TINY]
    return gains[:_MOVES_EACH_WAY] + losses[:_MOVES_EACH_WAY]


def checks(scores: Scores, arms: Sequence[str], arm: str, baseline: str) -> list[CaseCheck]:
    found = []
    for case in scores.cases:
        for metric in scores.checks_of(case.id) or ["score"]:
            counts = {name: passes(scores.of(name, metric).get(case.id, {})) for name in arms}
            if counts[arm][1] and counts[baseline][1]:
                before, after = (counts[name][0] / counts[name][1] for name in (baseline, arm))
                found.append(CaseCheck(case.id, metric, _status(before, after), counts))
    return sorted(found, key=lambda check: get_args(CheckStatus).index(check.status))


def _status(before: float, after: float) -> CheckStatus:
    if before == after:
        return "always passes" if after == 1 else "always fails" if after == 0 else "mixed"
    if before <= 0.5 <= after:
        return "fixed"
    return "broken" if after <= 0.5 <= before else "mixed"

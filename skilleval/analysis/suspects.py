"""Single checks that passed and now fail, and their confirmation on fresh seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from skilleval.analysis.scores import Scores, passes, scored
from skilleval.core.inputs import Case
from skilleval.core.manifest import Question
from skilleval.stats.fisher import fisher_fewer
from skilleval.stats.holm import holm

RECHECK_SEEDS = 10


@dataclass(frozen=True)
class Suspect:
    """A check that passed and now fails, as rerun on fresh seeds."""

    case: str
    metric: str
    critical: bool
    # The value that counts as a pass.
    bar: float
    # (passes, scored trials) on the fresh seeds.
    before: tuple[int, int] = (0, 0)
    after: tuple[int, int] = (0, 0)
    p_adjusted: float = 1.0
    confirmed: bool = False


def find_suspects(scores: Scores, question: Question, cases: Sequence[Case]) -> list[Suspect]:
    arm, baseline = question.pairs[0]
    found = []
    for case in cases:
        for metric in scores.checks_of(case.id):
            new, old = (scores.of(name, metric).get(case.id, {}) for name in (arm, baseline))
            after, before = scored(new), scored(old)
            if not after or not before:
                continue
            now, then = passes(new)[0] / len(after), passes(old)[0] / len(before)
            if now <= 0.5 <= then and now < then:
                found.append(Suspect(case.id, metric, case.critical, 1.0))
            elif median(before) - max(after) > question.margin:
                # Partial credit may never reach full marks, and can still be lost.
                bar = (median(before) + max(after)) / 2
                found.append(Suspect(case.id, metric, case.critical, bar))
    return found


def confirm_suspects(
    suspects: Sequence[Suspect], fresh: Scores, question: Question
) -> list[Suspect]:
    """Only the fresh trials count: the first ones were picked for looking bad."""
    counted = []
    for suspect in suspects:
        after, before = (
            passes(fresh.of(arm, suspect.metric).get(suspect.case, {}), suspect.bar)
            for arm in question.pairs[0]
        )
        counted.append(replace(suspect, before=before, after=after))
    adjusted = holm([fisher_fewer(*suspect.after, *suspect.before) for suspect in counted])
    # Half of alpha, as for the one side of the other tests that can fail a gate.
    return [
        replace(suspect, p_adjusted=p, confirmed=p <= question.alpha / 2)
        for suspect, p in zip(counted, adjusted, strict=True)
    ]

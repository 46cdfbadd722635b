"""Compare two descriptions on each kind of query, so that no gain hides a loss on one kind."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from skilleval.analysis.report import Report
from skilleval.commands.trigger.rates import analyse_triggering
from skilleval.commands.trigger.result import QUERY_KINDS, KindScore, QueryKind, TriggerReport
from skilleval.core.inputs import Case
from skilleval.core.manifest import Manifest
from skilleval.core.trials import SKILL_ARM, Trial
from skilleval.stats.signflip import TINY

# One stray repeat is no loss. Half of one query's repeats are.
_LEAST_LOST_QUERIES = 0.5


def kind_scores(
    manifest: Manifest, trials: Sequence[Trial], kinds: Mapping[str, QueryKind], arm: str
) -> tuple[KindScore, ...]:
    """Score an arm and the original on each kind of query that the run has."""
    scores = []
    for kind in QUERY_KINDS:
        cases = [case for case in manifest.suite.cases if kinds[case.id] == kind]
        if not cases:
            continue
        units = len({case.unit for case in cases})
        original = _score(cases, trials, SKILL_ARM)
        proposed = _score(cases, trials, arm)
        # A kind on which nothing was scored may hide any loss.
        loss = 1.0 if original is None or proposed is None else original - proposed
        is_loss = loss > manifest.question.margin and loss * units > _LEAST_LOST_QUERIES - TINY
        scores.append(KindScore(kind, len(cases), original, proposed, is_loss))
    return tuple(scores)


def mean_gain(scores: Sequence[KindScore]) -> float:
    """Return the gain with every kind counted alike, so that always loading gains nothing."""
    gains = [(each.proposed or 0) - (each.original or 0) for each in scores]
    return round(fmean(gains), 12)


def analyse_held_out(
    kinds: Mapping[str, QueryKind], manifest: Manifest, trials: Sequence[Trial], run: str | None
) -> Report:
    """Analyse as `trigger` does, but call no wording better that loses on some kind of query."""
    report = analyse_triggering(manifest, trials, run)
    if not isinstance(report, TriggerReport) or not report.headline:
        return report
    (row,) = report.headline
    has_loss = any(each.is_loss for each in kind_scores(manifest, trials, kinds, row.arm))
    if not has_loss or row.firmest not in ("better", "equivalent"):
        return report
    row = replace(
        row,
        verdict="inconclusive",
        these_cases="inconclusive",
        cases_needed=None,
        held_back_by="loss_on_one_kind",
    )
    return replace(report, comparisons=(row,))


def _score(cases: Sequence[Case], trials: Sequence[Trial], arm: str) -> float | None:
    """Return the share of right choices on these cases, with each unit counted once."""
    unit_of = {case.id: case.unit for case in cases}
    by_unit: dict[str, list[float]] = {}
    for trial in trials:
        if trial.arm == arm and trial.case in unit_of and trial.score is not None:
            by_unit.setdefault(unit_of[trial.case], []).append(trial.score)
    return fmean(map(fmean, by_unit.values())) if by_unit else None

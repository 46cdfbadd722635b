"""Compare two descriptions on each kind of query, so that no gain hides a loss on one kind."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from skilleval.analysis.report import Report
from skilleval.commands.trigger.rates import analyse_triggering
from skilleval.commands.trigger.result import QUERY_KINDS, KindScore, QueryKind, TriggerReport
from skilleval.core.inputs import Case
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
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
        original = _by_unit(cases, trials, SKILL_ARM)
        proposed = _by_unit(cases, trials, arm)
        score = KindScore(
            kind,
            queries=len(cases),
            original=fmean(original.values()) if original else None,
            proposed=fmean(proposed.values()) if proposed else None,
            is_loss=_is_loss(original, proposed, manifest.question.margin),
            unscored=len(original.keys() - proposed.keys()),
        )
        scores.append(score)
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


def _is_loss(original: Mapping[str, float], proposed: Mapping[str, float], margin: float) -> bool:
    """Compare the scores query by query. Where the proposal has none, it may have gone wrong."""
    if not original or not proposed:
        return True
    lost = sum(score - proposed.get(unit, 0.0) for unit, score in original.items())
    return lost / len(original) > margin and lost > _LEAST_LOST_QUERIES - TINY


def _by_unit(cases: Sequence[Case], trials: Sequence[Trial], arm: str) -> dict[str, float]:
    """Return the share of right choices in each unit of these cases that has a scored trial."""
    unit_of = {case.id: case.unit for case in cases}
    scores: dict[str, list[float]] = {}
    for trial in trials:
        if trial.arm == arm and trial.case in unit_of and trial.score is not None:
            scores.setdefault(unit_of[trial.case], []).append(trial.score)
    return {unit: fmean(of_unit) for unit, of_unit in scores.items()}

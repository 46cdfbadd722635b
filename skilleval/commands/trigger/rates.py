"""Work out how often each skill was loaded, from the trials of a `trigger` run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from skilleval.analysis.analyse import scores_of, summary
from skilleval.analysis.comparisons import headline
from skilleval.analysis.report import Comparison, Report, extended
from skilleval.commands.trigger.result import Misrouted, Trigger, TriggerReport
from skilleval.core.inputs import Case, Suite
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.core.trials import Trial
from skilleval.stats.shares import share_interval

NONE = "(none)"
_ANY = "(any)"
# The arms that reword the skill have names that start so.
_WORDINGS = ("description:", "name:")


def wanted_by(case: Case) -> list[str]:
    """Return the skills of which the model should load one in this case."""
    return list(case.metrics[0].options["wanted"]) if case.metrics else []


def analyse_triggering(manifest: Manifest, trials: Sequence[Trial], run: str | None) -> Report:
    """Report the rates of each arm, and compare the arms on how often they chose rightly."""
    trials = sorted(trials, key=lambda trial: (trial.case, trial.repeat))
    scores = scores_of(manifest, trials)
    report = summary(manifest, trials, scores, run)
    if not report.complete:
        return report
    rates = {name: trigger_rates(manifest.suite, trials, name) for name in report.arms}
    rows = [_held_to_both_kinds(row, rates) for row in headline(scores, manifest.question)]
    report = replace(report, comparisons=tuple(rows))
    return extended(report, TriggerReport, trigger=rates["skill"], triggers=rates)


def _held_to_both_kinds(row: Comparison, rates: Mapping[str, Trigger]) -> Comparison:
    """Approve no wording on a suite that "always" or "never" would get wholly right."""
    if not row.arm.startswith(_WORDINGS) or rates[row.arm].has_both_kinds:
        return row
    if row.firmest == "worse":
        return row
    return replace(
        row,
        verdict="inconclusive",
        these_cases="inconclusive",
        cases_needed=None,
        held_back_by="one_kind_of_case",
    )


def trigger_rates(suite: Suite, trials: Sequence[Trial], arm: str) -> Trigger:
    by_case: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.arm == arm and trial.score is not None:
            by_case[trial.case].append(trial)
    cases = [case for case in suite.cases if case.id in by_case]

    # Each of these holds, by unit, the share of each case's repeats in which it happened.
    loaded_as_wanted: dict[str, list[float]] = defaultdict(list)
    loaded_another: dict[str, list[float]] = defaultdict(list)
    loaded_needlessly: dict[str, list[float]] = defaultdict(list)
    for case in cases:
        wanted = set(wanted_by(case))
        if wanted:
            loads = [set(_loaded_in(trial)) for trial in by_case[case.id]]
            loaded_as_wanted[case.unit].append(fmean(bool(names & wanted) for names in loads))
            loaded_another[case.unit].append(fmean(bool(names - wanted) for names in loads))
        else:
            loaded_another[case.unit].append(0.0)
            loaded_needlessly[case.unit].append(1 - _share_right(by_case[case.id]))

    hits = _total(loaded_as_wanted)
    false_triggers = _total(loaded_needlessly)
    recall, recall_ci = _rate(hits, len(loaded_as_wanted))
    precision, precision_ci = None, None
    if any(map(_could_load_wrongly, cases)):
        precision, precision_ci = _rate(hits, hits + false_triggers + _total(loaded_another))
    false_rate, false_rate_ci = _rate(false_triggers, len(loaded_needlessly))
    return Trigger(
        recall=recall,
        precision=precision,
        false_trigger_rate=false_rate,
        recall_ci=recall_ci,
        precision_ci=precision_ci,
        false_trigger_rate_ci=false_rate_ci,
        wrong=_mistakes(cases, by_case),
        confusion=_confusion(cases, by_case),
    )


def _could_load_wrongly(case: Case) -> bool:
    return bool(case.metrics and case.metrics[0].options["unwanted"])


def _loaded_in(trial: Trial) -> Sequence[str]:
    return trial.use.loaded if trial.use else ()


def _share_right(trials: Sequence[Trial]) -> float:
    return fmean(trial.score or 0 for trial in trials)


def _total(shares_by_unit: Mapping[str, Sequence[float]]) -> float:
    """Add up the shares, with each unit counted once."""
    return sum(fmean(shares) for shares in shares_by_unit.values())


def _rate(part: float, whole: float) -> tuple[float | None, tuple[float, float] | None]:
    """Return a rate and its interval, or None for both if there was nothing to count."""
    if not whole:
        return None, None
    return part / whole, share_interval(part, whole)


def _mistakes(
    cases: Sequence[Case], by_case: Mapping[str, Sequence[Trial]]
) -> tuple[Misrouted, ...]:
    """Return the cases in which some repeat went wrong, the worst first."""
    mistakes = []
    for case in cases:
        trials = by_case[case.id]
        right = _share_right(trials)
        if right < 1:
            loaded = tuple(sorted({name for trial in trials for name in _loaded_in(trial)}))
            should_trigger = bool(wanted_by(case))
            mistakes.append(Misrouted(case.id, case.input, should_trigger, loaded, 1 - right))
    return tuple(sorted(mistakes, key=lambda mistake: -mistake.share))


def _confusion(
    cases: Sequence[Case], by_case: Mapping[str, Sequence[Trial]]
) -> dict[str, dict[str, int]]:
    """Count the trials by the skill that they were meant for, and by the one that was loaded."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        row = counts[_meant_for(case)]
        for trial in by_case[case.id]:
            row.update(_loaded_in(trial) or [NONE])
    return {name: dict(counts[name]) for name in sorted(counts)}


def _meant_for(case: Case) -> str:
    wanted = wanted_by(case)
    if not wanted:
        return NONE
    return wanted[0] if len(wanted) == 1 else _ANY

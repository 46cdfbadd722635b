"""When skills fire, from the trials of a `trigger` run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from skilleval.analysis.analyse import scores_of, summary
from skilleval.analysis.comparisons import headline
from skilleval.analysis.report import Report, extended
from skilleval.commands.trigger.result import Misrouted, Trigger, TriggerReport
from skilleval.core.inputs import Case, Suite
from skilleval.core.manifest import Manifest
from skilleval.core.trials import Trial
from skilleval.stats.shares import share_interval

NONE = "(none)"


def wanted_by(case: Case) -> list[str]:
    return list(case.metrics[0].options["wanted"]) if case.metrics else []


def analyse_triggering(manifest: Manifest, trials: Sequence[Trial], run: str | None) -> Report:
    """Report the rates of each arm, and compare the arms on the share that is routed rightly."""
    trials = sorted(trials, key=lambda trial: (trial.case, trial.repeat))
    scores = scores_of(manifest, trials)
    report = summary(manifest, trials, scores, run)
    if not report.complete:
        return report
    rates = {name: trigger_rates(manifest.suite, trials, name) for name in report.arms}
    report = replace(report, comparisons=tuple(headline(scores, manifest.question)))
    return extended(report, TriggerReport, trigger=rates["skill"], triggers=rates)


def trigger_rates(suite: Suite, trials: Sequence[Trial], arm: str) -> Trigger:
    by_case: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.arm == arm and trial.score is not None:
            by_case[trial.case].append(trial)
    # For each unit, how often a skill that should fire did, and how often one that should not.
    hits, false, stolen = (defaultdict[str, list[float]](list) for _ in range(3))
    wrong, confusion = [], defaultdict[str, Counter[str]](Counter)
    for case in (case for case in suite.cases if case.id in by_case):
        rows, wanted = by_case[case.id], wanted_by(case)
        loaded = [trial.use.loaded if trial.use else () for trial in rows]
        right = fmean(trial.score or 0 for trial in rows)
        found = fmean(bool(set(names) & set(wanted)) for names in loaded)
        (hits if wanted else false)[case.unit].append(found if wanted else 1 - right)
        stolen[case.unit].append(
            fmean(bool(wanted and set(names) - set(wanted)) for names in loaded)
        )
        owner = wanted[0] if len(wanted) == 1 else "(any)" if wanted else NONE
        confusion[owner].update(name for names in loaded for name in names or [NONE])
        if right < 1:
            took = tuple(sorted({name for names in loaded for name in names}))
            wrong.append(Misrouted(case.id, case.input, bool(wanted), took, 1 - right))
    hit, fired, taken = (sum(map(fmean, units.values())) for units in (hits, false, stolen))
    parts = [(hit, len(hits)), (hit, hit + fired + taken), (fired, len(false))]
    recall, precision, rate = (part / whole if whole else None for part, whole in parts)
    ends = [share_interval(part, whole) if whole else None for part, whole in parts]
    return Trigger(
        recall=recall,
        precision=precision,
        false_trigger_rate=rate,
        recall_ci=ends[0],
        precision_ci=ends[1],
        false_trigger_rate_ci=ends[2],
        wrong=tuple(sorted(wrong, key=lambda each: -each.share)),
        confusion={name: dict(row) for name, row in sorted(confusion.items())},
    )

"""Find the checks that explain a failed gate, in the words of the suite."""

from collections.abc import Sequence
from statistics import fmean

from skilleval.analysis.report import Report
from skilleval.analysis.scores import Repeats, passes, scored
from skilleval.analysis.suspects import Suspect
from skilleval.commands.gate.file_watch import unwatched
from skilleval.commands.gate.result import FailedCheck, Gate
from skilleval.core.case_names import case_name
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.text import shorten
from skilleval.core.trials import Grade, Trial
from skilleval.experiment.stages import Stage
from skilleval.stats.signflip import TINY

_MOST_KEPT = 100
_LONGEST_TEXT = 400


def with_failed_checks(gate: Gate, run: Stage) -> Gate:
    """Add the checks that are confirmed to have broken, and those that lowered the score."""
    fallen = [suspect for suspect in gate.suspects if suspect.confirmed]
    # Where only a limit or triggering failed, a check that fell by luck would be a false lead.
    if _score_fell(run.report):
        confirmed = {(each.case, each.metric) for each in fallen}
        fallen += [each for each in _fallen(run) if (each.case, each.metric) not in confirmed]
    fallen.sort(key=lambda each: (not each.confirmed, not each.critical, -_fall(each)))
    cases = {case.id: case for case in run.scores.cases}
    described = [_described(each, cases[each.case], run) for each in fallen[:_MOST_KEPT]]
    return replace(gate, failed_checks=tuple(described), failed_check_count=len(fallen))


def _score_fell(report: Report) -> bool:
    if report.on_this_suite and report.on_this_suite.outcome == "drop":
        return True
    return any(row.fell() for row in report.comparisons if row.metric == "score")


def _fallen(run: Stage) -> list[Suspect]:
    """Return every check on which the new version did worse, whether or not that is luck."""
    arm, baseline = run.report.pairs[0]
    found = []
    for case in run.scores.cases:
        for metric in run.scores.checks_of(case.id):
            old = run.scores.of(baseline, metric).get(case.id, {})
            new = run.scores.of(arm, metric).get(case.id, {})
            if not scored(old) or not scored(new):
                continue
            if fmean(scored(new)) >= fmean(scored(old)) - TINY:
                continue
            bar = _bar_between(old, new)
            check = Suspect(case.id, metric, case.critical, bar, passes(old, bar), passes(new, bar))
            if _fall(check) > TINY:
                found.append(check)
    return found


def _bar_between(old: Repeats, new: Repeats) -> float:
    """Return what counts as a pass. With partial credit, that is halfway between the versions."""
    if {*scored(old), *scored(new)} <= {0, 1}:
        return 1.0
    return (fmean(scored(old)) + fmean(scored(new))) / 2


def _fall(check: Suspect) -> float:
    return _rate(*check.before) - _rate(*check.after)


def _rate(passed: int, trials: int) -> float:
    return passed / trials if trials else 0.0


def _described(check: Suspect, case: Case, run: Stage) -> FailedCheck:
    grade = _failing_grade(check, case, run)
    return FailedCheck(
        case=case.id,
        case_name=case_name(case),
        metric=check.metric,
        text=shorten(grade.text, _LONGEST_TEXT),
        evidence=shorten(grade.evidence, _LONGEST_TEXT),
        before=check.before,
        after=check.after,
        bar=check.bar,
        confirmed=check.confirmed,
    )


def _failing_grade(check: Suspect, case: Case, run: Stage) -> Grade:
    """Read how one of the new version's answers failed the check. A trial's row has too little."""
    trial = _failing_trial(check, run.report.pairs[0][0], run.trials)
    with unwatched():
        evidence = run.folder.evidence(trial) if trial else None
    if evidence is None:
        return Grade(check.metric, 0.0, "")
    if score := evidence.scores.get(check.metric):
        return Grade(check.metric, 0.0, score.evidence)
    assertions: list[Grade] = []
    for spec in run.manifest.suite.metrics_of(case):
        if spec.type == "assertions" and spec.name in evidence.scores:
            assertions += evidence.scores[spec.name].grades
    # An assertion is known by its number and its first words, as in "2. Uses a context".
    number, _, _ = check.metric.partition(".")
    return assertions[int(number) - 1]


def _failing_trial(check: Suspect, arm: str, trials: Sequence[Trial]) -> Trial | None:
    failing = []
    for trial in trials:
        if trial.arm != arm or trial.case != check.case:
            continue
        value = trial.metrics.get(check.metric, trial.assertions.get(check.metric))
        if value is not None and value < check.bar - TINY:
            failing.append(trial)
    return min(failing, key=lambda trial: trial.repeat, default=None)

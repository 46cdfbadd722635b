"""Run what a change added to its suite or edited there. It can fail a gate, and earns no pass."""

from dataclasses import replace
from pathlib import Path

from skilleval.analysis.decisions import Gate, Proposed
from skilleval.analysis.gate import Rules
from skilleval.analysis.report import Calls, Report
from skilleval.core.errors import InputError
from skilleval.core.text import count
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.studies.change import Change
from skilleval.studies.gate import GateOptions, gate
from skilleval.studies.study import Interrupted
from skilleval.studies.subject import Subject


def with_proposed(
    lab: Lab, report: Report, proposed: Subject, change: Change, rules: Rules, options: GateOptions
) -> Report:
    """Gate the change again on the `proposed` cases, as a stage, and add that to its report."""
    cases = len(proposed.suite.cases)
    lab.observer.say(f"Running the {count(cases, 'case')} that this change added or edited.")
    out = RunFolder(Path(str(report.run))).stage("proposed")
    try:
        return _joined(report, gate(lab, proposed, change, rules, options, out))
    except InputError as error:
        return not_run(report, cases, f"The change's own cases could not be run: {error}")
    except Interrupted as interruption:
        raise Interrupted(_joined(report, interruption.report)) from None


def not_run(report: Report, cases: int, reason: str) -> Report:
    """Record that the proposed cases were not run. A gate that would have passed is incomplete."""
    assert report.gate is not None
    result = Proposed("not run", cases, (reason,))
    decision = replace(report.gate, proposed=result)
    if decision.blocks or not report.complete:
        return replace(report, gate=decision)
    decision = replace(decision, status="inconclusive", reasons=(reason,))
    warnings = (reason, *report.warnings)
    return replace(report, gate=decision, complete=False, stopped=reason, warnings=warnings)


def _joined(report: Report, stage: Report) -> Report:
    report = _with_spend_of(stage, report)
    assert report.gate is not None
    assert stage.gate is not None
    if not stage.complete:
        reason = f"In the stage proposed: {stage.stopped}"
        return not_run(report, stage.cases, reason)
    if not stage.headline:
        return not_run(report, stage.cases, "No metric applies to the change's own cases.")
    row = stage.headline[0]
    result = Proposed("no drop", stage.cases, (), row.baseline_score, row.arm_score, stage.run)
    if stage.gate.status == "fail":
        result = replace(result, status="fail", reasons=stage.gate.reasons)
    return replace(report, gate=_decided(report.gate, result))


def _decided(decision: Gate, result: Proposed) -> Gate:
    decision = replace(decision, proposed=result)
    if result.status != "fail" or decision.status == "fail":
        return decision
    reason = f"It fails on the cases that this change added or edited. {' '.join(result.reasons)}"
    return replace(
        decision,
        status="fail",
        reasons=(reason,),
        detectable_drop=None,
        harmless_pass_chance=None,
        cases_needed=None,
    )


def _with_spend_of(stage: Report, report: Report) -> Report:
    calls = Calls(
        made=report.calls.made + stage.calls.made,
        cached=report.calls.cached + stage.calls.cached,
        retries=report.calls.retries + stage.calls.retries,
        judge=report.calls.judge + stage.calls.judge,
    )
    spent = None
    if report.spent is not None and stage.spent is not None:
        spent = report.spent + stage.spent
    return replace(report, calls=calls, spent=spent, seconds=report.seconds + stage.seconds)

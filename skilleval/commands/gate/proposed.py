"""Run what a change added to its suite or edited there. It can fail a gate, and earns no pass."""

from pathlib import Path

from skilleval.analysis.report import Calls, with_stop
from skilleval.commands.gate.decision import GateRules
from skilleval.commands.gate.options import GateOptions
from skilleval.commands.gate.result import Gate, GateReport, Proposed
from skilleval.commands.gate.run import gate_change
from skilleval.core.errors import InputError, Interrupted, StopKind
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.change import Change
from skilleval.experiment.results import as_json, from_json
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder


def with_proposed(
    context: RunContext,
    report: GateReport,
    proposed: Subject,
    change: Change,
    rules: GateRules,
    options: GateOptions,
) -> GateReport:
    """Gate the change again on the `proposed` cases, as a stage, and add that to its report."""
    cases = len(proposed.suite.cases)
    context.observer.say(f"Running the {count(cases, 'case')} that this change added or edited.")
    out = RunFolder(Path(str(report.run))).stage("proposed")
    options = replace(options, can_pass=False)
    try:
        return _joined(report, gate_change(context, proposed, change, rules, options, out))
    except InputError as error:
        return not_run(report, cases, f"The change's own cases could not be run: {error}")
    except Interrupted as interruption:
        stage = from_json(interruption.result, GateReport)
        raise Interrupted(as_json(_joined(report, stage))) from None


def not_run(
    report: GateReport, cases: int, reason: str, kind: StopKind = "not_comparable"
) -> GateReport:
    """Record that the proposed cases were not run. A gate that would have passed is incomplete."""
    result = Proposed("not run", cases, (reason,))
    decision = replace(report.gate, proposed=result)
    if decision.blocks or not report.complete:
        return replace(report, gate=decision)
    decision = replace(decision, status="inconclusive", reasons=(reason,))
    return with_stop(replace(report, gate=decision), reason, kind)


def _joined(report: GateReport, stage: GateReport) -> GateReport:
    report = _with_spend_of(stage, report)
    if not stage.complete:
        reason = f"In the stage proposed: {stage.stopped}"
        return not_run(report, stage.cases, reason, stage.stop_kind or "fault")
    if not stage.headline:
        return not_run(report, stage.cases, "No metric applies to the change's own cases.")
    row = stage.headline[0]
    result = Proposed("no drop", stage.cases, (), row.baseline_score, row.arm_score, stage.run)
    if stage.gate.status == "fail":
        result = replace(result, status="fail", reasons=stage.gate.reasons)
    return replace(report, gate=_decided(report.gate, result, stage.gate))


def _decided(decision: Gate, result: Proposed, of_stage: Gate) -> Gate:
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
        claim="on this suite",
        trials_needed=None,
        margin_needed=None,
        coverage=None,
        failed_checks=of_stage.failed_checks,
        failed_check_count=of_stage.failed_check_count,
    )


def _with_spend_of(stage: GateReport, report: GateReport) -> GateReport:
    calls = Calls(
        made=report.calls.made + stage.calls.made,
        cached=report.calls.cached + stage.calls.cached,
        retries=report.calls.retries + stage.calls.retries,
        judge=report.calls.judge + stage.calls.judge,
    )
    spent = None
    if report.spent is not None and stage.spent is not None:
        spent = report.spent + stage.spent
    return replace(
        report,
        calls=calls,
        user_calls=report.user_calls + stage.user_calls,
        spent=spent,
        seconds=report.seconds + stage.seconds,
    )

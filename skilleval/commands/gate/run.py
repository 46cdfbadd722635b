"""May this change of a skill go in?"""

import time
from collections.abc import Sequence
from pathlib import Path

from skilleval.analysis.analyse import analyse
from skilleval.analysis.arms import summarise
from skilleval.analysis.coverage import Coverage
from skilleval.analysis.report import Report, extended
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import find_suspects
from skilleval.commands.gate.coverage import measure_coverage
from skilleval.commands.gate.decision import GateRules, decide
from skilleval.commands.gate.design import GateDesign, announcement, design_gate
from skilleval.commands.gate.failed_checks import with_failed_checks
from skilleval.commands.gate.limits import Finding, Floor, parse_limits
from skilleval.commands.gate.options import GateOptions
from skilleval.commands.gate.plugins import changed_parts, unused_parts
from skilleval.commands.gate.power import with_power
from skilleval.commands.gate.recheck import TRIALS_A_CASE, recheck
from skilleval.commands.gate.result import Gate, GateReport
from skilleval.commands.gate.triggering import check_triggering
from skilleval.core.capabilities import capabilities_of
from skilleval.core.errors import Notice, RunStopped
from skilleval.core.inputs import Skill, Suite, noun_for
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.protocols import Scheduler
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.trials import Trial
from skilleval.core.version import VERSION
from skilleval.experiment.change import Change, changed_files
from skilleval.experiment.instructions import expands_imports
from skilleval.experiment.readable import readable_by
from skilleval.experiment.results import as_json
from skilleval.experiment.rounds import RoundByRound
from skilleval.experiment.schedulers import FixedGrid
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder


def metric_names(suite: Suite) -> set[str]:
    return {"score", *(spec.name for case in suite.cases for spec in suite.metrics_of(case))}


def rules_for(
    change: Change, options: GateOptions, settings: Settings, floors: Sequence[Floor]
) -> GateRules:
    old = change.previous.skill or change.skill
    executors_before = [each.executor for each in old.each if each.executor]
    executors_after = [each.executor for each in change.skill.each if each.executor]
    capabilities = capabilities_of(settings.agent)
    is_offered = settings.delivery == "offer" or capabilities.has_own_workspace
    must_fire = is_offered or executors_before != executors_after
    files = changed_files(change.skill, change.previous.skill)
    if change.skill.kind == "instructions":
        must_fire = False
        files = _not_in_the_prompt(files, change.skill, old, settings)
    return GateRules(
        against=str(options.against),
        strict=options.strict,
        must_fire=must_fire and capabilities.reports_tool_calls,
        changed_files=tuple(files),
        changed_parts=changed_parts(change.skill, change.previous.skill),
        limits=parse_limits(options.limits),
        floors=tuple(floors),
        untested=(*change.previous.untested, *change.untested),
    )


def _not_in_the_prompt(
    files: Sequence[str], skill: Skill, old: Skill, settings: Settings
) -> list[str]:
    """Leave out the imports that the model is shown, since no trial has to read those."""
    if not expands_imports(skill, settings):
        return list(files)
    shown = {f"{skill.name}/{name}" for name in (*skill.files, *old.files)}
    return [name for name in files if name not in shown]


def gate_change(
    context: RunContext,
    subject: Subject,
    change: Change,
    rules: GateRules,
    options: GateOptions,
    out: str | Path | None,
) -> GateReport:
    """Run both versions on the subject's suite, and decide."""
    subject = subject.without_copies_of(change.previous.skill)
    subject = readable_by(context, subject, keeps_critical=True)
    plan = design_gate(context, subject, change.previous.skill, options)
    if options.can_pass:
        context.observer.say(announcement(context, plan))
    experiment = Experiment(context, subject, out)
    return experiment.conduct_with(
        lambda: run_gate(experiment, plan, rules), lambda report: _undecided(report, rules)
    )


def run_gate(experiment: Experiment, plan: GateDesign, rules: GateRules) -> GateReport:
    """Carry out the run of both versions, and the stages that its result calls for."""
    question = plan.manifest.question
    scheduler = _scheduler(experiment.context, plan, rules)
    run = experiment.run(plan.manifest, scheduler)
    if not run.report.headline:
        return _undecided(run.report, rules)
    rechecked = recheck(experiment, run, plan.searched, plan.room_after(len(run.trials)))
    findings = _triggering(experiment, plan)
    unused = unused_parts(rules.changed_parts, run.manifest, run.trials)
    rules = replace(rules, untested=(*rules.untested, *unused))
    decision = decide(
        run.report, run.scores, question, replace(rules, findings=findings), rechecked
    )
    if decision.status == "fail":
        decision = with_failed_checks(decision, run)
    if decision.status == "pass" and plan.edited:
        room = plan.room_for_coverage(len(run.trials) + rechecked.trials)
        decision = replace(decision, coverage=_coverage(experiment, run, plan, room))
    # Again, since those stages make calls.
    report = experiment.report()
    if not report.complete:
        return _undecided(report, rules)
    # With a lenient judge, the scores' noise says nothing of what the suite can tell.
    if decision.status == "inconclusive" and not report.has_lenient_judge:
        decision = with_power(decision, report, run.scores, question)
    return extended(report, GateReport, gate=decision)


def _undecided(report: Report, rules: GateRules) -> GateReport:
    reason = report.stopped or "No case was scored in both arms."
    decision = Gate("inconclusive", rules.against, (reason,), strict=rules.strict)
    return extended(report, GateReport, gate=decision)


def _scheduler(context: RunContext, plan: GateDesign, rules: GateRules) -> Scheduler:
    """Return what chooses a gate's trials. It runs at least --repeats rounds before a pass."""
    manifest = plan.manifest
    if manifest.question.rounds is None:
        return FixedGrid()

    def trials_to_recheck(scores: Scores) -> int:
        suspects = find_suspects(scores, manifest.question, plan.searched)
        return TRIALS_A_CASE * len({suspect.case for suspect in suspects})

    def breaks_a_limit(scores: Scores, trials: Sequence[Trial]) -> bool:
        if not rules.limits:
            return False
        before, now = (
            summarise(arm, [each for each in trials if each.arm == arm.name], scores, started=0)
            for arm in manifest.arms
        )
        return any(limit.check(now, before)[0] == "fails" for limit in rules.limits)

    return RoundByRound(context, context.settings.repeats, trials_to_recheck, breaks_a_limit)


def _triggering(experiment: Experiment, plan: GateDesign) -> tuple[Finding, ...]:
    """Test when the skill is loaded, if the change touches what decides that."""
    if plan.triggering:
        return tuple(check_triggering(experiment, plan.triggering))
    if plan.skips_triggering:
        text = "The name or description changed, and triggering was not tested."
        experiment.warn("triggering_untested", text)
    return ()


def _coverage(experiment: Experiment, run: Stage, plan: GateDesign, room: int | None) -> Coverage:
    """Measure what the edited sections add. That is only a note, so a stop does not undo a pass."""
    try:
        return measure_coverage(experiment, run, plan.edited, room)
    except RunStopped:
        return measure_coverage(experiment, run, plan.edited, room=0)


def without_trials(
    change: Change,
    rules: GateRules,
    settings: Settings,
    warnings: Sequence[Notice],
    out: str | Path | None,
) -> GateReport:
    """Decide on a skill that is unchanged, or cannot be tested. That takes no model and no key."""
    manifest = Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question("gate", (), settings.margin, settings.seed),
        skill=change.skill,
        suite=Suite("", "", ()),
        arms=(),
        parameters=None,
        warnings=tuple(warnings),
        outcome=Outcome(),
    )
    if change.is_unchanged:
        reason = f"The {noun_for(change.skill.kind)} has not changed, so nothing was run."
        if rules.limits or rules.floors:
            reason += " Limits and floors were not checked."
        decision = Gate("pass", rules.against, (reason,), unchanged=True)
    else:
        decision = Gate(
            "inconclusive", rules.against, rules.untested, strict=rules.strict, untested=True
        )
    report = extended(analyse(manifest, [], str(out) if out else None), GateReport, gate=decision)
    if out:
        folder = RunFolder.create(out, change.skill.name)
        folder.write_manifest(manifest)
        folder.write_report(as_json(report))
    return report

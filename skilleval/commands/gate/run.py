"""May this change of a skill go in?"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from skilleval.analysis.analyse import analyse
from skilleval.analysis.report import SMALL_SUITE, Report, extended
from skilleval.analysis.suspects import RECHECK_SEEDS, confirm_suspects, find_suspects
from skilleval.commands.gate.decision import GateRules, Recheck, decide, with_power
from skilleval.commands.gate.limits import Finding, Floor, parse_limits
from skilleval.commands.gate.result import Gate, GateReport
from skilleval.commands.gate.triggering import check_triggering
from skilleval.core.capabilities import capabilities_of
from skilleval.core.errors import Notice
from skilleval.core.inputs import Skill, Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.core.version import VERSION
from skilleval.experiment.arms import arm_with, skill_arm
from skilleval.experiment.change import Change, changed_files, offered_as
from skilleval.experiment.design import design, on_fresh_seeds
from skilleval.experiment.results import as_json
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.folder import RunFolder

RecheckScope = Literal["auto", "all", "critical"]


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    # As text it may be a git ref. A Path that exists is always a path.
    against: str | Path
    strict: bool = False
    limits: Sequence[str] = ()
    floors: Sequence[str] = ()
    recheck: RecheckScope = "auto"
    confirm: bool = False
    trigger: bool = True
    # The first path is one pack of skills, not many skills.
    pack: bool = False
    accept_suite: bool = False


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
    return GateRules(
        against=str(options.against),
        strict=options.strict,
        must_fire=must_fire and capabilities.reports_tool_calls,
        changed_files=tuple(changed_files(change.skill, change.previous.skill)),
        limits=parse_limits(options.limits),
        floors=tuple(floors),
        untested=(*change.previous.untested, *change.untested),
    )


def gate_change(
    context: RunContext,
    subject: Subject,
    change: Change,
    rules: GateRules,
    options: GateOptions,
    out: str | Path | None,
) -> GateReport:
    """Run both versions on the subject's suite, and decide."""
    old = change.previous.skill
    if old:
        baseline = skill_arm("previous", old, subject.suite, context.settings)
    else:
        baseline = arm_with("bare", "", subject.suite)
    arms = (baseline, skill_arm("skill", subject.skill, subject.suite, context.settings))
    manifest = design(context, subject, "gate", arms, [("skill", baseline.name)], options.confirm)
    experiment = Experiment(context, subject, out)

    def undecided(report: Report) -> GateReport:
        reason = report.stopped or "No case was scored in both arms."
        decision = Gate("inconclusive", rules.against, (reason,), strict=rules.strict)
        return extended(report, GateReport, gate=decision)

    def work() -> GateReport:
        run = experiment.run(manifest)
        if not run.report.headline:
            return undecided(run.report)
        recheck = _recheck(experiment, run, options.recheck)
        findings = _triggering(experiment, old, options)
        # Again, since those stages make calls.
        report = experiment.report()
        if not report.complete:
            return undecided(report)
        question = manifest.question
        decision = decide(report, run.scores, question, replace(rules, findings=findings), recheck)
        # With a lenient judge, the scores' noise says nothing of what the suite can tell.
        if decision.status == "inconclusive" and not report.has_lenient_judge:
            decision = with_power(decision, run.scores, question, report.repeats)
        return extended(report, GateReport, gate=decision)

    return experiment.conduct_with(work, undecided)


def _recheck(experiment: Experiment, run: Stage, scope: RecheckScope) -> Recheck:
    """Look for checks that passed and now fail, and run their cases again on fresh seeds."""
    subject = experiment.subject
    question = run.manifest.question
    every = scope == "all" or (scope == "auto" and subject.suite.units < SMALL_SUITE)
    searched = [case for case in subject.suite.cases if every or case.critical]
    suspects = find_suspects(run.scores, question, searched)
    if not suspects:
        return Recheck(searched)
    names = {suspect.case for suspect in suspects}
    cases = tuple(case for case in searched if case.id in names)
    observer = experiment.context.observer
    observer.say(f"Rechecking {listing(sorted(names))} on {RECHECK_SEEDS} fresh seeds.")
    manifest = replace(
        on_fresh_seeds(run.manifest, f"recheck:{subject.skill.hash}", RECHECK_SEEDS),
        suite=replace(subject.suite, cases=cases),
        question=replace(question, command="recheck"),
    )
    fresh = experiment.stage("recheck", manifest).scores
    return Recheck(searched, confirm_suspects(suspects, fresh, question), fresh)


def _triggering(
    experiment: Experiment, old: Skill | None, options: GateOptions
) -> tuple[Finding, ...]:
    """Test when the skill is loaded, if the change touches what decides that."""
    if old is None or offered_as(old) == offered_as(experiment.subject.skill):
        return ()
    if not options.trigger:
        text = "The name or description changed, and triggering was not tested."
        experiment.warn("triggering_untested", text)
        return ()
    return tuple(check_triggering(experiment, old))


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
        reason = "The skill has not changed, so nothing was run."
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

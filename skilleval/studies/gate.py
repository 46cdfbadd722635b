"""May this change of a skill go in?"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from skilleval.analysis.analyse import analyse
from skilleval.analysis.decisions import Gate
from skilleval.analysis.gate import Recheck, Rules, decide, with_power
from skilleval.analysis.limits import Floor, parse_limits
from skilleval.analysis.report import SMALL_SUITE, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import RECHECK_SEEDS, confirm_suspects, find_suspects
from skilleval.core.inputs import Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.core.version import VERSION
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import arm_with, skill_arm
from skilleval.studies.change import Change, changed_files
from skilleval.studies.gate_triggers import check_triggering, offered_as
from skilleval.studies.study import conclude, design, on_fresh_seeds, report_of, run_stage
from skilleval.studies.subject import Subject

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
) -> Rules:
    old = change.previous.skill or change.skill
    executors_before = [each.executor for each in old.each if each.executor]
    executors_after = [each.executor for each in change.skill.each if each.executor]
    is_offered = settings.delivery == "offer" or bool(settings.agent)
    must_fire = is_offered or executors_before != executors_after
    return Rules(
        against=str(options.against),
        strict=options.strict,
        must_fire=must_fire and settings.agent != "command",
        changed_files=tuple(changed_files(change.skill, change.previous.skill)),
        limits=parse_limits(options.limits),
        floors=tuple(floors),
        untested=(*change.previous.untested, *change.untested),
    )


def gate(
    lab: Lab,
    subject: Subject,
    change: Change,
    rules: Rules,
    options: GateOptions,
    out: str | Path | None,
) -> Report:
    """Run both versions on the subject's suite, and decide."""
    suite = subject.suite
    old = change.previous.skill
    if old:
        baseline = skill_arm("previous", old, suite, lab.settings)
    else:
        baseline = arm_with("bare", "", suite)
    arms = (baseline, skill_arm("skill", subject.skill, suite, lab.settings))
    manifest = design(lab, subject, "gate", arms, [("skill", baseline.name)], options.confirm)
    run = Run(lab, manifest, subject.scorer, out)
    run.execute(suite.cases)
    report = report_of(run)
    scores = Scores(suite.cases, run.trials)
    every = options.recheck == "all" or (options.recheck == "auto" and suite.units < SMALL_SUITE)
    recheck = Recheck([case for case in suite.cases if every or case.critical])
    if report.complete:
        recheck = _recheck(lab, subject, run, scores, recheck)
    if report.complete and not run.stopped and old and offered_as(old) != offered_as(subject.skill):
        if options.trigger:
            rules = replace(rules, findings=tuple(check_triggering(lab, subject, old, run)))
        else:
            skipped = "The name or description changed, and triggering was not tested."
            run.manifest = replace(run.manifest, warnings=(*run.manifest.warnings, skipped))
    # Again, since later stages make calls, and may have stopped.
    report = report_of(run)
    decision = decide(report, scores, manifest.question, rules, recheck)
    if decision.status == "inconclusive" and report.headline:
        decision = with_power(decision, scores, manifest.question, report.repeats)
    return conclude(lab, subject, run, replace(report, gate=decision))


def _recheck(lab: Lab, subject: Subject, run: Run, scores: Scores, recheck: Recheck) -> Recheck:
    question = run.manifest.question
    if not (suspects := find_suspects(scores, question, recheck.cases)):
        return recheck
    names = {suspect.case for suspect in suspects}
    cases = tuple(case for case in recheck.cases if case.id in names)
    lab.observer.say(f"Rechecking {listing(sorted(names))} on {RECHECK_SEEDS} fresh seeds.")
    manifest = replace(
        on_fresh_seeds(run.manifest, f"recheck:{subject.skill.hash}", RECHECK_SEEDS),
        suite=replace(subject.suite, cases=cases),
        question=replace(question, command="recheck"),
    )
    _, trials = run_stage(lab, subject, run, manifest, "recheck")
    fresh = Scores(cases, trials)
    return Recheck(recheck.cases, confirm_suspects(suspects, fresh, question), fresh)


def without_trials(
    change: Change,
    rules: Rules,
    settings: Settings,
    warnings: Sequence[str],
    out: str | Path | None,
) -> Report:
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
    report = replace(analyse(manifest, [], str(out) if out else None), gate=decision)
    if out:
        folder = RunFolder.create(out, change.skill.name)
        folder.write_manifest(manifest)
        folder.write_report(report)
    return report

"""May this change of a skill go in?"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from skilleval.analysis.analyse import analyse
from skilleval.analysis.decisions import Gate
from skilleval.analysis.gate import Recheck, Rules, decide, with_power
from skilleval.analysis.limits import parse_floors, parse_limits
from skilleval.analysis.report import SMALL_SUITE, Report
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import RECHECK_SEEDS, confirm_suspects, find_suspects
from skilleval.core.errors import InputError, Problem
from skilleval.core.inputs import Skill, Suite
from skilleval.core.manifest import RUN_FORMAT, Manifest, Outcome, Question
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.core.version import VERSION
from skilleval.inputs.skill_files import withholding
from skilleval.models.programs.model import program_in
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.runs.runner import Run
from skilleval.studies.arms import arm_with, skill_arm, skill_text
from skilleval.studies.gate_triggers import check_triggering, offered_as
from skilleval.studies.previous import Previous, find_previous, with_removed_cases
from skilleval.studies.study import conclude, design, on_fresh_seeds, report_of, run_stage
from skilleval.studies.subject import Subject

RecheckScope = Literal["auto", "all", "critical"]


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    against: str
    strict: bool = False
    limits: Sequence[str] = ()
    floors: Sequence[str] = ()
    recheck: RecheckScope = "auto"
    confirm: bool = False
    trigger: bool = True
    # The first path is one pack of skills, not many skills.
    pack: bool = False


@dataclass(frozen=True)
class Change:
    """One skill's change, read and checked. Nothing has been spent on it."""

    skill: Skill
    previous: Previous
    rules: Rules
    # None where the skill is unchanged.
    subject: Subject | None


def metric_names(suite: Suite) -> set[str]:
    return {"score", *(spec.name for case in suite.cases for spec in suite.metrics_of(case))}


def changed_files(skill: Skill, previous: Previous) -> list[str]:
    """As skill/path. A skill that joins or leaves a pack is tested as a whole."""
    old = previous.skill or skill
    before = {each.name: each for each in old.members} if skill.members else {skill.name: old}
    changed = []
    for each in skill.each:
        differing = each.file_hashes.items() ^ before.get(each.name, each).file_hashes.items()
        names = {name for name, _ in differing} - previous.ignored
        changed += [f"{each.name}/{name}" for name in sorted(names)]
    return changed


def is_unchanged(skill: Skill, previous: Previous) -> bool:
    """An edit to comments or layout alone leaves the model's prompt as it was."""
    if (old := previous.skill) is None or changed_files(skill, previous):
        return False
    texts = [
        [(skill_text(each), each.executor) for each in version.each] for version in (old, skill)
    ]
    return texts[0] == texts[1] and offered_as(old) == offered_as(skill)


def read_change(subject: Subject, options: GateOptions, settings: Settings) -> Change:
    previous = find_previous(options.against, subject)
    if old := previous.skill:
        # By where the new version lies, since the old one may be a copy with a copy of the suite.
        old = replace(
            withholding(replace(old, path=subject.skill.path), subject.secret), path=old.path
        )
        previous = replace(previous, skill=old)
    model = ":".join(filter(None, [settings.agent, settings.model]))
    if previous.model and model and previous.model != model:
        message = f"This run used another model ({previous.model}, not {model})."
        flag = "--model" if not (settings.agent or program_in(previous.model)) else "it the agent"
        fix = f"Give {flag} {previous.model}, or give --against a skill's path or a git ref."
        raise InputError(Problem(message, fix, options.against))
    subject, untested = with_removed_cases(subject, previous.suite)
    versions = (subject.skill, previous.skill or subject.skill)
    executors = [[each.executor for each in version.each if each.executor] for version in versions]
    offered = settings.delivery == "offer" or bool(settings.agent)
    rules = Rules(
        against=options.against,
        strict=options.strict,
        must_fire=(offered or executors[0] != executors[1]) and settings.agent != "command",
        changed_files=tuple(changed_files(subject.skill, previous)),
        limits=parse_limits(options.limits),
        floors=parse_floors(options.floors, sorted(metric_names(subject.suite))),
        untested=(*previous.untested, *untested),
    )
    subject = replace(subject, warnings=(*subject.warnings, *previous.warnings))
    unchanged = is_unchanged(subject.skill, previous)
    return Change(subject.skill, previous, rules, None if unchanged else subject)


def gate(
    change: Change,
    options: GateOptions,
    settings: Settings,
    open_lab: Callable[[], Lab],
    out: str | Path | None,
) -> Report:
    """`open_lab` is not called for an unchanged skill, which needs no model and no key."""
    if (subject := change.subject) is None:
        return _unchanged(change, settings, out)
    lab, suite, old = open_lab(), subject.suite, change.previous.skill
    baseline = skill_arm("previous", old, suite, settings) if old else arm_with("bare", "", suite)
    arms = (baseline, skill_arm("skill", subject.skill, suite, settings))
    manifest = design(lab, subject, "gate", arms, [("skill", baseline.name)], options.confirm)
    run = Run(lab, manifest, subject.scorer, out)
    run.execute(suite.cases)
    report, scores = report_of(run), Scores(suite.cases, run.trials)

    # Adding cases must not switch off the guard that the old ones had.
    small = min(suite.units, (change.previous.suite or suite).units) < SMALL_SUITE
    every = options.recheck == "all" or (options.recheck == "auto" and small)
    recheck = Recheck([case for case in suite.cases if every or case.critical])
    if report.complete:
        recheck = _recheck(lab, subject, run, scores, recheck)
    rules = change.rules
    if report.complete and not run.stopped and old and offered_as(old) != offered_as(subject.skill):
        skipped = "The name or description changed, and triggering was not tested."
        if options.trigger:
            rules = replace(rules, findings=tuple(check_triggering(lab, subject, old, run)))
        else:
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


def _unchanged(change: Change, settings: Settings, out: str | Path | None) -> Report:
    manifest = Manifest(
        format=RUN_FORMAT,
        skilleval=VERSION,
        started=time.time(),
        question=Question("gate", (), settings.margin, settings.seed),
        skill=change.skill,
        suite=Suite("", "", ()),
        arms=(),
        parameters=None,
        outcome=Outcome(),
    )
    reason = "The skill has not changed, so nothing was run."
    if change.rules.limits or change.rules.floors:
        reason += " Limits and floors were not checked."
    decision = Gate("pass", change.rules.against, (reason,), unchanged=True)
    report = replace(analyse(manifest, [], str(out) if out else None), gate=decision)
    if out:
        folder = RunFolder.create(out, change.skill.name)
        folder.write_manifest(manifest)
        folder.write_report(report)
    return report

"""Test one trimmed skill against the whole one, on trials that played no part in choosing it."""

import math
from collections.abc import Collection

from msgspec import Struct

from skilleval.analysis.comparisons import rules_out_a_drop_on_these_cases
from skilleval.analysis.coverage import fallen_cases, scores_by_case
from skilleval.analysis.harms import worse_parts
from skilleval.analysis.report import STRATUM_DROP, Comparison
from skilleval.commands.ablate.verdicts import could_show_a_drop
from skilleval.core.manifest import Manifest
from skilleval.core.protocols import Scheduler
from skilleval.core.records import replace
from skilleval.core.text import listing, points
from skilleval.core.trials import SKILL_ARM
from skilleval.core.values import digest
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.design import on_fresh_seeds
from skilleval.experiment.rounds import RoundByRound, round_size, sized
from skilleval.experiment.schedulers import FixedGrid
from skilleval.experiment.stages import Experiment, Stage
from skilleval.stats.sizes import fewest_to_rule_out

_TRIMMED = "trimmed"
# It takes a few rounds to tell a case that fell from one that had bad luck.
_FEWEST_ROUNDS = 3


class Confirmation(Struct, frozen=True):
    # This compares the trimmed skill with the whole one.
    row: Comparison
    # This says why the trimmed skill may not stand in for the whole one, if it may not.
    objection: str | None
    trials: int
    # So many trials would probably settle a confirmation that ran out of room.
    trials_needed: int | None


def confirm_trim(
    experiment: Experiment, own: Manifest, dropped: Collection[str], room: int
) -> Confirmation:
    manifest = sized(experiment.context, _against_whole(experiment, own, dropped), room)
    scheduler: Scheduler = FixedGrid(regrades=True)
    if manifest.question.rounds:
        scheduler = RoundByRound(experiment.context, _FEWEST_ROUNDS)
    stage = experiment.stage("trim-final", manifest, scheduler)
    test = stage.report.on_this_suite
    needed = None
    if test and test.rounds_needed and not _worse_places(stage):
        needed = test.rounds_needed * round_size(manifest)
    return Confirmation(stage.report.headline[0], _objection(stage), len(stage.trials), needed)


def _against_whole(experiment: Experiment, own: Manifest, dropped: Collection[str]) -> Manifest:
    subject = experiment.subject
    settings = experiment.context.settings
    arms = (own.arms[0], skill_arm(_TRIMMED, subject.skill, subject.suite, settings, dropped))
    question = replace(own.question, command="trim", pairs=((_TRIMMED, SKILL_ARM),))
    fewest_repeats = math.ceil(fewest_to_rule_out(question.margin) / len(own.suite.cases))
    repeats = max(settings.repeats, fewest_repeats)
    return on_fresh_seeds(
        replace(own, question=question, arms=arms), f"trim:{digest(arms)}", repeats
    )


def _objection(stage: Stage) -> str | None:
    report = stage.report
    row = report.headline[0]
    test = report.on_this_suite
    if test:
        has_dropped = test.outcome == "drop"
        is_safe = test.outcome == "no drop"
    else:
        has_dropped = row.fell()
        is_safe = rules_out_a_drop_on_these_cases(row, report.margin)
    if has_dropped:
        return "it is worse by more than luck explains"
    if places := _worse_places(stage):
        return f"it falls short in {listing(places)}"
    if not could_show_a_drop(report, *stage.manifest.arms):
        return "the trials could not have shown a drop"
    if not is_safe:
        margin = points(report.margin, sign=False)
        return f"it could really be over {margin} points worse, and the trials cannot tell yet"
    return None


def _worse_places(stage: Stage) -> list[str]:
    """Name the strata, metrics and cases in which the trimmed skill falls short."""
    report = stage.report
    places = list(worse_parts(report, stage.scores, stage.manifest.question, _TRIMMED))
    fallen = fallen_cases(
        scores_by_case(stage.scores, _TRIMMED),
        scores_by_case(stage.scores, SKILL_ARM),
        report.margin,
        is_exact=bool(report.on_this_suite and report.on_this_suite.is_exact),
    )
    critical = [case for case in stage.scores.cases if case.critical]
    for case in critical:
        changes = stage.scores.paired(_TRIMMED, SKILL_ARM, "score", [case]).differences
        if (changes < -STRATUM_DROP).any():
            places.append(f"the critical case {case.id}")
    for name in fallen:
        if f"the critical case {name}" not in places:
            places.append(f"the case {name}")
    return list(dict.fromkeys(places))

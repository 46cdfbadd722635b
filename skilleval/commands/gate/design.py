"""Work out, before a gate starts, what it will run and the most that this can cost."""

from collections.abc import Sequence

from msgspec import Struct

from skilleval.commands.gate.coverage import EditedSection, edited_sections, most_coverage_trials
from skilleval.commands.gate.options import GateOptions
from skilleval.commands.gate.recheck import searched_cases
from skilleval.commands.gate.triggering import design_triggering
from skilleval.core.inputs import Case, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.text import count
from skilleval.experiment.arms import arm_with, skill_arm
from skilleval.experiment.change import offered_as
from skilleval.experiment.costs import Spend, estimate_spend, price_in_words
from skilleval.experiment.design import design, with_repeats
from skilleval.experiment.rounds import (
    USUAL_MAX_TRIALS,
    always_answers_alike,
    most_jobs,
    sized,
    wants_fixed_grid,
)
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext


class GateDesign(Struct, frozen=True):
    # This is the run of both versions on the suite.
    manifest: Manifest
    # That run, the recheck and the test of coverage share this many trials. None is no limit.
    max_trials: int | None
    # These cases are searched for checks that broke.
    searched: Sequence[Case]
    edited: Sequence[EditedSection] = ()
    measures_coverage: bool = False
    # This run is there if the name or description changed, unless the user skips it.
    triggering: Manifest | None = None
    skips_triggering: bool = False

    def room_after(self, trials: int) -> int | None:
        if self.max_trials is None:
            return None
        return self.max_trials - trials

    def room_for_coverage(self, trials: int) -> int | None:
        return self.room_after(trials) if self.measures_coverage else 0


def design_gate(
    context: RunContext, subject: Subject, old: Skill | None, options: GateOptions
) -> GateDesign:
    settings = context.settings
    if old:
        baseline = skill_arm("previous", old, subject.suite, settings)
    else:
        baseline = arm_with("bare", "", subject.suite)
    arms = (baseline, skill_arm("skill", subject.skill, subject.suite, settings))
    grid = design(context, subject, "gate", arms, [("skill", baseline.name)], options.confirm)

    is_fixed = wants_fixed_grid(settings, options.max_trials) or not options.can_pass
    manifest = grid if is_fixed else sized(context, grid, options.max_trials)
    max_trials = options.max_trials if options.can_pass else None
    rounds = manifest.question.rounds
    if rounds and not rounds.is_exact:
        max_trials = max_trials or USUAL_MAX_TRIALS

    is_offered_anew = old is not None and offered_as(old) != offered_as(subject.skill)
    if subject.skill.kind == "instructions":
        is_offered_anew = False  # Nothing decides whether they are loaded.
    triggering = None
    if old and is_offered_anew and options.trigger:
        if not is_fixed and always_answers_alike(context, grid):
            grid = with_repeats(grid, 1)
        triggering = design_triggering(subject, old, grid, settings)
    return GateDesign(
        manifest=manifest,
        max_trials=max_trials,
        searched=searched_cases(subject.suite, options.recheck),
        edited=edited_sections(subject.skill, old) if options.can_pass else (),
        measures_coverage=not is_fixed,
        triggering=triggering,
        skips_triggering=is_offered_anew and not options.trigger,
    )


def most_spend(context: RunContext, plan: GateDesign) -> Spend:
    """Estimate the spend of a gate whose run of both versions goes to its end."""
    spend = estimate_spend(context, plan.manifest, most_jobs(plan.manifest))
    if plan.triggering:
        spend += estimate_spend(context, plan.triggering)
    return spend


def announcement(context: RunContext, plan: GateDesign) -> str:
    manifest = plan.manifest
    spend = most_spend(context, plan)
    name = (manifest.skill or manifest.suite).name
    amount = f"{count(spend.total, 'trial')} ({spend.cached:,} cached)"
    rounds = manifest.question.rounds
    if rounds and not rounds.is_exact:
        return (
            f"Gating {name} in rounds, until it can decide. That takes at most {amount}, "
            f"{price_in_words(spend)}."
        )
    text = f"Gating {name} takes {amount}, {price_in_words(spend)}."
    if rounds:
        text += " This model always answers alike, so each case is run once."
    elif plan.searched:
        text += " A case that seems to have broken is run again."
    coverage_trials = most_coverage_trials(plan.edited, len(manifest.suite.cases))
    room = plan.room_for_coverage(spend.total)
    if room is not None:
        coverage_trials = min(coverage_trials, room)
    if coverage_trials > 0:
        text += (
            f" After a pass, up to {coverage_trials:,} more show whether the suite tests the edit."
        )
    return text

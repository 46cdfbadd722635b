"""Design the run that each command would make, through that command's own code."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.commands.ablate import design as ablation
from skilleval.commands.ablate.changes import design_changes, with_old_version
from skilleval.commands.ablate.parts import parts_of
from skilleval.commands.gate import design as gating
from skilleval.commands.gate.options import GateOptions
from skilleval.core.inputs import Section, Skill
from skilleval.core.manifest import Manifest
from skilleval.core.records import replace
from skilleval.experiment.arms import build_arms
from skilleval.experiment.costs import Spend, estimate_spend
from skilleval.experiment.design import design
from skilleval.experiment.rounds import always_answers_alike
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext


class DropTest(Struct, frozen=True):
    """A test for a drop that goes round by round, and stops when it can decide."""

    # The stages before it take so many trials.
    trials_before: int
    most_rounds: int
    # The model always answers alike.
    is_exact: bool


class Planned(Struct, frozen=True):
    manifest: Manifest
    # Where the command can stop early, this is the most that it spends.
    spend: Spend
    drop_test: DropTest | None = None


def for_compare(context: RunContext, subject: Subject, names: Sequence[str]) -> Planned:
    arms = build_arms(names, subject.skill, subject.suite, context.settings)
    pairs = [("skill", name) for name in names if name != "skill"]
    manifest = design(context, subject, "plan", arms, pairs)
    return Planned(manifest, estimate_spend(context, manifest))


def for_gate(
    context: RunContext, subject: Subject, against: str | Path | None, max_trials: int | None
) -> Planned:
    """Plan the gate of the change since `against`, or without it, of a small edit yet to come."""
    old: Skill | None
    if against:
        subject, old = with_old_version(subject, against, context.settings)
    else:
        old = subject.skill
        subject = replace(subject, skill=_slightly_edited(old))
    options = GateOptions(against=against or "", max_trials=max_trials)
    plan = gating.design_gate(context, subject, old, options)
    rounds = plan.manifest.question.rounds
    test = DropTest(0, rounds.most, rounds.is_exact) if rounds else None
    return Planned(plan.manifest, gating.most_spend(context, plan), test)


def _slightly_edited(skill: Skill) -> Skill:
    """Return a version of about the same length, for which nothing is cached."""
    if skill.members:
        first, *others = skill.members
        return replace(skill, members=(_slightly_edited(first), *others))
    return replace(skill, sections=(*skill.sections, Section("edit", "An edit.", (0, 0))))


def for_changes(
    context: RunContext, subject: Subject, against: str | Path, max_trials: int | None
) -> Planned:
    manifest = design_changes(context, subject, against, max_trials=max_trials).manifest
    return Planned(manifest, estimate_spend(context, manifest))


def for_ablate(
    context: RunContext, subject: Subject, max_trials: int | None, trims: bool
) -> Planned:
    parts = parts_of(subject.skill)
    plan = ablation.design_ablation(context, subject, parts, trims=trims, max_trials=max_trials)
    spend = ablation.most_spend(context, subject, plan)
    if plan.room is None:
        return Planned(plan.manifest, spend)
    rounds = (plan.room - plan.screen_room) // (2 * len(subject.suite.cases))
    is_exact = always_answers_alike(context, plan.manifest)
    return Planned(plan.manifest, spend, DropTest(plan.trials + plan.screen_room, rounds, is_exact))

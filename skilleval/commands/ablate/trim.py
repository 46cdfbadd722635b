"""Screen the parts, choose those that can go, and test whether the skill holds without them."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from skilleval.commands.ablate.confirm import Confirmation, confirm_trim
from skilleval.commands.ablate.design import AblationDesign, shortest_confirmation
from skilleval.commands.ablate.parts import Parts, names_in, size_of
from skilleval.commands.ablate.result import SectionResult, Trim
from skilleval.commands.ablate.screen import Screen, run_screen, screen_trials
from skilleval.commands.ablate.verdicts import could_show_a_drop, is_silent, shows_a_difference
from skilleval.core.inputs import Skill, noun_for
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.stages import Experiment, Stage

_NOTHING_SAFE = "no section was shown to be safe to remove"


class Trimming(Struct, frozen=True):
    """The outcome of a trim, and the stages that it came to."""

    outcome: Trim
    screen: Screen | None = None
    confirmation: Confirmation | None = None


def trim(
    experiment: Experiment,
    run: Stage,
    plan: AblationDesign,
    sections: Sequence[SectionResult],
    target: Path,
) -> Trimming:
    if run.report.has_lenient_judge:
        reason = "the judge is too lenient to show that a removal is safe"
        return Trimming(Trim((), (), False, reason))
    candidates = [section for section in sections if _may_go(section, run, plan)]
    if not candidates:
        return Trimming(Trim((), (), False, _NOTHING_SAFE))

    if _needs_no_screen(candidates, plan):
        proposal = Trim((candidates[0].name,), (), False, _NOTHING_SAFE)
        return _confirmed(experiment, plan, None, proposal, target)

    parts = {section.name: plan.parts[section.name] for section in candidates}
    screen = run_screen(experiment, plan.manifest, parts, plan.screen_room)
    if _may_not_read_the_skill(run, screen):
        reason = (
            f"no section changed any score, so the agent may not have read the {run.report.noun}"
        )
        return Trimming(Trim((), (), False, reason, trials=screen.trials), screen)
    removed, kept = _choose(experiment.subject.skill, candidates, parts, screen, run.report.margin)
    proposal = Trim(removed, kept, False, _NOTHING_SAFE, trials=screen.trials)
    if not removed:
        return Trimming(proposal, screen)
    return _confirmed(experiment, plan, screen, proposal, target)


def _may_go(section: SectionResult, run: Stage, plan: AblationDesign) -> bool:
    if section.matters_for or "needed" in (section.verdict, section.these_cases):
        return False
    if "harmful" in (section.verdict, section.these_cases):
        return True
    return could_show_a_drop(run.report, run.manifest.arms[0], plan.arms[section.name])


def _needs_no_screen(candidates: Sequence[SectionResult], plan: AblationDesign) -> bool:
    """Tell whether just one of several parts may go, and its own arm has shown that it can."""
    if len(candidates) > 1 or len(plan.parts) == 1:
        return False
    return bool({candidates[0].verdict, candidates[0].these_cases} & {"removable", "harmful"})


def _may_not_read_the_skill(run: Stage, screen: Screen) -> bool:
    if not is_silent(run.report, run.manifest) or shows_a_difference(run.report):
        return False
    return not any(screen.moved_cases(part, screen.parts) for part in screen.parts)


def _choose(
    skill: Skill, candidates: Sequence[SectionResult], parts: Parts, screen: Screen, margin: float
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the parts to remove, and those that could go alone but not after the others."""
    removed: list[str] = []
    kept = []
    for section in sorted(candidates, key=_order_of_removal):
        dropped = names_in(parts, [*removed, section.name])
        leaves_text = any(each.name not in dropped for each in skill.sections)
        if leaves_text and screen.looks_safe(section.name, removed, margin):
            removed.append(section.name)
        elif leaves_text and screen.looks_safe(section.name, (), margin):
            kept.append(section.name)
    return tuple(removed), tuple(kept)


def _order_of_removal(section: SectionResult) -> tuple[bool, int]:
    """Put harmful sections first, and then the longest, since those save the most."""
    is_harmful = "harmful" in (section.verdict, section.these_cases)
    return not is_harmful, -section.tokens


def _confirmed(
    experiment: Experiment,
    plan: AblationDesign,
    screen: Screen | None,
    proposal: Trim,
    target: Path,
) -> Trimming:
    """Test the proposal as a whole, if there is room for that."""
    assert plan.room is not None
    skill = experiment.subject.skill
    dropped = names_in(plan.parts, proposal.removed)
    proposal = replace(proposal, tokens_saved=size_of(skill, dropped))
    cases = len(plan.manifest.suite.cases)
    whole_screen = screen_trials(len(screen.parts), cases) if screen else 0
    room = plan.room - proposal.trials
    margin = plan.manifest.question.margin
    shortest = shortest_confirmation(experiment.context, plan.manifest, margin)
    if room < shortest:
        reason = (
            f"confirming a trim takes at least {count(shortest, 'trial')}, and {room:,} are left"
        )
        needed = plan.trials + whole_screen + _with_spare(shortest)
        return Trimming(replace(proposal, reason=reason, max_trials_needed=needed), screen)

    confirmation = confirm_trim(experiment, plan.manifest, dropped, room)
    objection = confirmation.objection
    outcome = replace(
        proposal,
        holds=objection is None,
        reason=objection or f"it held against the full {noun_for(skill.kind)}",
        file=None if objection else str(target),
        delta=confirmation.row.delta,
        ci=confirmation.row.ci,
        trials=proposal.trials + confirmation.trials,
    )
    if confirmation.trials_needed or (objection and screen and not screen.saw_every_case):
        to_confirm = max(room, confirmation.trials_needed or shortest)
        needed = plan.trials + whole_screen + _with_spare(to_confirm)
        outcome = replace(outcome, max_trials_needed=needed)
    return Trimming(outcome, screen, confirmation)


def _with_spare(trials: int) -> int:
    """Add half again to an estimate, so that bad luck seldom calls for a third try."""
    return trials + trials // 2

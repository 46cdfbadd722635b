"""Work out, before an ablation starts, what it will run and the most that this can cost."""

import math
from collections.abc import Collection, Mapping

from msgspec import Struct

from skilleval.analysis.report import FEW_CASES
from skilleval.commands.ablate.parts import Parts
from skilleval.commands.ablate.screen import design_screen, screen_trials
from skilleval.commands.ablate.verdicts import WITHOUT
from skilleval.core.errors import InputError
from skilleval.core.inputs import noun_for
from skilleval.core.invocation import current_invocation
from skilleval.core.manifest import Manifest
from skilleval.core.protocols import Batch
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.core.trials import SKILL_ARM, Arm
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.costs import Spend, estimate_spend, price_in_words
from skilleval.experiment.design import design, on_fresh_seeds, with_repeats
from skilleval.experiment.rounds import (
    USUAL_MAX_TRIALS,
    always_answers_alike,
    wants_fixed_grid,
)
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.runs.trial import jobs_of
from skilleval.stats.betting import ties_to_win
from skilleval.stats.power import cases_to_rule_out
from skilleval.stats.screening import rows_for
from skilleval.stats.sizes import fewest_for_significance, fewest_to_rule_out

# Noise makes a confirmation longer than the shortest possible, so it gets this many times the room.
_ROOM_FOR_NOISE = 2
# A narrower margin gets no more room unless the user asks for it.
_NARROWEST_USUAL_MARGIN = 0.02
# A screen of fewer cases proposes too much to be worth confirming.
_FEWEST_SCREENED = 6


class AblationDesign(Struct, frozen=True):
    # This run has the whole skill, and the skill less each part.
    manifest: Manifest
    parts: Parts
    # This maps each part to the arm that lacks it.
    arms: Mapping[str, Arm]
    # A trim may use so many trials after the first run. It is None where there is no trim.
    room: int | None = None
    # Its screen may use so many of those.
    screen_room: int = 0
    # To save trials, single parts are dropped last, and only those that the screen saw matter.
    screens_first: bool = False

    def only(self, parts: Collection[str]) -> Manifest:
        """Return the run of the whole skill, and of the skill less each of these parts."""
        arms = [arm for part, arm in self.arms.items() if part in parts]
        pairs = tuple((arm.name, SKILL_ARM) for arm in arms)
        question = replace(self.manifest.question, pairs=pairs)
        return replace(self.manifest, arms=(self.manifest.arms[0], *arms), question=question)

    @property
    def first(self) -> Manifest:
        """Return the run that comes before a trim's screen."""
        return self.only(()) if self.screens_first else self.manifest

    @property
    def trials(self) -> int:
        """Count the trials of that run."""
        assert self.manifest.parameters is not None
        repeats = self.manifest.parameters.repeats
        return len(self.first.arms) * len(self.manifest.suite.cases) * repeats


def design_ablation(
    context: RunContext,
    subject: Subject,
    parts: Parts,
    *,
    trims: bool,
    confirm: bool = False,
    max_trials: int | None = None,
) -> AblationDesign:
    settings = context.settings
    skill = subject.skill
    whole = skill_arm(SKILL_ARM, skill, subject.suite, settings)
    arms = {
        name: skill_arm(WITHOUT + name, skill, subject.suite, settings, sections)
        for name, sections in parts.items()
    }
    pairs = [(arm.name, SKILL_ARM) for arm in arms.values()]
    manifest = design(context, subject, "ablate", [whole, *arms.values()], pairs, confirm)
    if trims:
        return _with_a_trim(context, AblationDesign(manifest, parts, arms), max_trials)
    return AblationDesign(within(manifest, max_trials), parts, arms)


def within(manifest: Manifest, max_trials: int | None) -> Manifest:
    """Lower a fixed grid's repeats until it fits the limit."""
    assert manifest.parameters is not None
    if max_trials is None:
        return manifest
    one_repeat = len(manifest.arms) * len(manifest.suite.cases)
    if max_trials < one_repeat:
        raise InputError(
            f"--max-trials {max_trials} is too few: one trial of each of the "
            f"{count(len(manifest.suite.cases), 'case')} in {len(manifest.arms)} arms takes "
            f"{one_repeat:,}."
        )
    return with_repeats(manifest, min(manifest.parameters.repeats, max_trials // one_repeat))


def shortest_confirmation(context: RunContext, manifest: Manifest, margin: float) -> int:
    """Count the trials that confirm a trim when no score differs."""
    cases = len(manifest.suite.cases)
    if always_answers_alike(context, manifest):
        return 2 * cases
    pairs = fewest_to_rule_out(margin)
    if manifest.suite.units < FEW_CASES:
        pairs = ties_to_win(margin, manifest.question.alpha / 2) or pairs
    return 2 * cases * math.ceil(pairs / cases)


def _with_a_trim(
    context: RunContext, plan: AblationDesign, max_trials: int | None
) -> AblationDesign:
    """Share the trials out. The screen and the confirmation come before the single sections."""
    manifest = plan.manifest
    cases = len(manifest.suite.cases)
    margin = max(manifest.question.margin, _NARROWEST_USUAL_MARGIN)
    shortest = shortest_confirmation(context, manifest, margin)
    screen = screen_trials(len(plan.parts), cases)

    is_large = manifest.suite.units >= FEW_CASES and max_trials is None
    if is_large or wants_fixed_grid(context.settings, max_trials):
        confirmation = max(_ROOM_FOR_NOISE * shortest, 2 * cases * context.settings.repeats)
        return replace(plan, room=max(USUAL_MAX_TRIALS, screen + confirmation), screen_room=screen)

    limit = max_trials or max(USUAL_MAX_TRIALS, cases + screen + _ROOM_FOR_NOISE * shortest)
    _check_limit(limit, cases, len(plan.parts))
    plan = replace(plan, manifest=with_repeats(manifest, 1), screens_first=True)
    room = limit - plan.trials
    # Where no confirmation fits even after a small screen, the screen gets everything.
    has_room_to_confirm = room - shortest >= rows_for(len(plan.parts)) * min(
        cases, _FEWEST_SCREENED
    )
    screen_room = room - shortest if has_room_to_confirm else room
    return replace(plan, room=room, screen_room=min(screen, screen_room))


def _check_limit(limit: int, cases: int, parts: int) -> None:
    least = cases + rows_for(parts)
    if limit < least:
        raise InputError(
            f"--max-trials {limit} is too few: the smallest screen of {count(parts, 'section')} "
            f"takes {least:,} on this suite, and confirming a trim takes more."
        )


def most_spend(context: RunContext, subject: Subject, plan: AblationDesign) -> Spend:
    """Estimate the spend of an ablation that uses all of its room."""
    spend = estimate_spend(context, plan.first)
    if plan.room is None:
        return spend
    screen = design_screen(context, subject, plan.manifest, plan.parts, plan.screen_room)
    screening = estimate_spend(context, screen.manifest)
    # The later arms are not known yet, and cost no more than the whole skill.
    cases = plan.manifest.suite.cases
    repeats = (plan.room - screening.total) // len(cases)
    if always_answers_alike(context, plan.manifest):
        repeats = min(repeats, 2 + len(plan.parts))
    final = on_fresh_seeds(plan.manifest, "trim")
    jobs = jobs_of(final, Batch(cases, range(repeats), arms=(SKILL_ARM,)))
    return spend + screening + estimate_spend(context, final, jobs)


def announcement(context: RunContext, plan: AblationDesign, spend: Spend) -> str:
    if plan.room is not None:
        assert plan.manifest.skill is not None
        noun = noun_for(plan.manifest.skill.kind)
        text = (
            f"Trimming screens {count(len(plan.parts), 'section')} at once, and then confirms one "
            f"trimmed {noun}. That takes at most {count(spend.total, 'trial')} "
            f"({spend.cached:,} cached), {price_in_words(spend)}."
        )
        shortest = shortest_confirmation(context, plan.manifest, plan.manifest.question.margin)
        if plan.room - plan.screen_room < shortest:
            text += (
                f" Confirming alone takes {count(shortest, 'trial')}, which do not fit, so this "
                "run can only propose a trim. Raise --max-trials or --margin to have one written."
            )
        return text
    manifest = plan.manifest
    assert manifest.parameters is not None
    to_make = f"{spend.to_make:,} to make"
    if spend.judge_calls:
        to_make += f", and about {spend.judge_calls:,} more by the judge"
    return (
        f"{len(manifest.arms)} arms x {count(len(manifest.suite.cases), 'case')} x "
        f"{count(manifest.parameters.repeats, 'repeat')} = {count(spend.total, 'call')}: "
        f"{spend.cached:,} cached, {to_make}, {price_in_words(spend)}."
    )


def check_size(manifest: Manifest) -> None:
    """Refuse a suite on which no section could get a general verdict."""
    question = manifest.question
    sections = len(question.pairs)
    units = manifest.suite.units
    fewest = fewest_for_significance(question.alpha / sections)
    ties = cases_to_rule_out(0.0, question.margin, question.alpha)
    if units < min(fewest, ties or fewest):
        typed = current_invocation()
        raise InputError(
            f"The suite is too small for any conclusion: with {count(sections, 'section')}, "
            f'"needed" takes at least {fewest} cases, "removable" at least {ties or "many more"}, '
            f"and it has {units}. Add cases, or test fewer sections with --sections. "
            "--yes runs it anyway, for verdicts on these cases only, and --trim works on a "
            "suite of any size."
        ).offering(typed.with_flag("--yes") if typed else None)

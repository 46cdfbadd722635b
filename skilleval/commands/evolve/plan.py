"""Estimate what `evolve` will cost, and how likely it is to confirm a real gain."""

from collections.abc import Sequence

from skilleval.commands.evolve.edits import size_of
from skilleval.commands.evolve.epochs import (
    MOST_FAILURES,
    MOST_GUARD_CASES,
    MOST_WINDOWS,
    EpochRules,
)
from skilleval.commands.evolve.prompts import EDITS_PER_WINDOW
from skilleval.commands.evolve.replay import RANGES_PER_REPLAY
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.arms import arm_with
from skilleval.experiment.author import Author
from skilleval.experiment.controls import placebo_text
from skilleval.experiment.costs import ASSUMED_NOISE, CostEstimate, CostEstimator, Spend
from skilleval.experiment.design import design_stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.stats.power import chance_to_detect

_GAIN_TO_DETECT = 0.1
_EDITS_PER_EPOCH = EDITS_PER_WINDOW * MOST_WINDOWS
# An edit is expected to be replayed twice, and the editor judges each replay.
_REPLAYS_PER_EDIT = 2
# The editor writes cards for each failure, groups them once, and writes edits for each window.
_EDITOR_CALLS_PER_EPOCH = MOST_FAILURES + 1 + MOST_WINDOWS + _REPLAYS_PER_EDIT * _EDITS_PER_EPOCH


def validation_power(rules: EpochRules, repeats: int) -> float:
    """Return the chance that one validation confirms a true gain of 10 points."""
    units = rules.validation_units
    return chance_to_detect(_GAIN_TO_DETECT, units, repeats, ASSUMED_NOISE, rules.alpha)


def estimate_cost(
    context: RunContext,
    subject: Subject,
    editor: Author,
    rules: EpochRules,
    test_cases: Sequence[Case],
    max_chars: int,
) -> tuple[CostEstimate, Spend]:
    estimator = CostEstimator()
    # The edited skills are not known yet, so a text of the greatest length stands in for them.
    arm = arm_with("any", placebo_text("x" * max_chars), subject.suite)

    def add_trials(cases: Sequence[Case], repeats: int, times: int) -> None:
        manifest = design_stage(context, subject, "plan", [arm], cases=cases, repeats=repeats)
        estimator.add_run(context, manifest, times)

    repeats = context.settings.repeats
    edits_replayed = rules.epochs * _EDITS_PER_EPOCH if rules.replay else 0
    add_trials(rules.training, 1, times=rules.epochs)
    # A replay and a validation each have two arms, and the final test has three.
    add_trials(rules.training[:RANGES_PER_REPLAY], 1, times=2 * _REPLAYS_PER_EDIT * edits_replayed)
    add_trials(rules.training[:MOST_GUARD_CASES], 1, times=edits_replayed)
    add_trials(rules.validation, repeats, times=2 * rules.epochs)
    add_trials(test_cases, repeats, times=3)
    estimator.add_calls(rules.epochs * _EDITOR_CALLS_PER_EPOCH, editor.prices())

    what = (
        f"{count(rules.epochs, 'epoch')}, on {len(rules.training)} training, "
        f"{len(rules.validation)} validation and {len(test_cases)} test cases"
    )
    estimate = estimator.told(what, about=True)
    power = validation_power(rules, repeats)
    text = (
        f"{estimate.text} If the model's answers vary from run to run, a validation confirms a "
        f"true gain of 10 points about {power:.0%} of the time."
    )
    size = size_of(subject.skill)
    if size >= max_chars:
        text += f" The skill already has {size:,} characters, so --max-chars lets no edit add any."
    return replace(estimate, text=text, power=power), estimator.spend

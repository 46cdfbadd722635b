"""Screen all of a skill's parts at once: each trial drops about half of them.

A screen only proposes what could go. A confirmation on fresh trials decides.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct

from skilleval.analysis.warnings import commonest_error
from skilleval.commands.ablate.parts import Parts, names_in
from skilleval.core.errors import RunStopped
from skilleval.core.inputs import Case
from skilleval.core.manifest import MOST_UNSCORED, Manifest
from skilleval.core.records import replace
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.design import on_fresh_seeds
from skilleval.experiment.rounds import always_answers_alike
from skilleval.experiment.sampling import stratified_order
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext
from skilleval.stats.losses import Effects, effects_of
from skilleval.stats.screening import Bools, random_design, rows_for

_STAGE = "trim-screen"
# A suite with very few cases repeats them, up to about this many trials.
_ENOUGH_TRIALS = 144
# The cases share so many designs and their mirror images, which keeps the arms few.
_DESIGNS = 3


class ScreenDesign(Struct, frozen=True):
    manifest: Manifest
    # This maps each arm to whether it drops each part.
    drops: Mapping[str, tuple[bool, ...]]


class Screen(Struct, frozen=True):
    """What a screen suggests about dropping parts. Each `gone` names those dropped before."""

    parts: Sequence[str]
    cases: Sequence[str]
    effects: Effects
    trials: int
    # With too little room, it runs only some of the suite's cases.
    saw_every_case: bool

    def _factors(self, names: Collection[str]) -> list[int]:
        return [n for n, part in enumerate(self.parts) if part in names]

    def looks_safe(self, part: str, gone: Collection[str], margin: float) -> bool:
        return self.effects.looks_safe(self.parts.index(part), self._factors(gone), margin)

    def effect(self, part: str, gone: Collection[str]) -> float:
        """Estimate the change in the score when the part goes too."""
        others = self._factors(set(gone) - {part})
        return round(-self.effects.step_loss(self.parts.index(part), others), 6) + 0.0

    def moved_cases(self, part: str, gone: Collection[str]) -> list[str]:
        others = self._factors(set(gone) - {part})
        return [self.cases[n] for n in self.effects.moved_cases(self.parts.index(part), others)]


def screen_trials(parts: int, cases: int) -> int:
    """Count the trials of a screen that has all the room it can use."""
    one_repeat = rows_for(parts) * cases
    return one_repeat * max(1, _ENOUGH_TRIALS // one_repeat)


def design_screen(
    context: RunContext, subject: Subject, own: Manifest, parts: Parts, room: int
) -> ScreenDesign:
    """Design a screen of at most `room` trials, on other seeds than those of the run `own`."""
    rows = rows_for(len(parts))
    cases = _cases_to_screen(own, room // rows)
    designs = _designs(len(parts), own.question.seed)
    cases_by_row: dict[tuple[bool, ...], dict[str, None]] = defaultdict(dict)
    for n, case in enumerate(cases):
        for row in designs[n % len(designs)]:
            cases_by_row[tuple(map(bool, row))][case.id] = None

    arms = []
    drops = {}
    for n, (dropping, ids) in enumerate(cases_by_row.items(), 1):
        gone = [part for part, is_dropped in zip(parts, dropping, strict=True) if is_dropped]
        without = names_in(parts, gone)
        arm = skill_arm(f"screen-{n}", subject.skill, subject.suite, context.settings, without)
        arms.append(replace(arm, cases=tuple(ids)))
        drops[arm.name] = dropping

    repeats = min(room, screen_trials(len(parts), len(cases))) // (rows * len(cases))
    if always_answers_alike(context, own):
        repeats = 1
    manifest = replace(
        on_fresh_seeds(own, _STAGE, repeats),
        question=replace(own.question, command="screen", pairs=()),
        suite=replace(own.suite, cases=tuple(cases)),
        arms=tuple(arms),
    )
    return ScreenDesign(manifest, drops)


def _cases_to_screen(own: Manifest, most: int) -> list[Case]:
    """Choose every case if there is room, and else the critical ones and a mix of the others."""
    units = stratified_order(own.suite.cases, own.question.seed)
    cases = [case for unit in units for case in unit]
    return sorted(cases, key=lambda case: not case.critical)[:most]


def _designs(parts: int, seed: int) -> list[Bools]:
    """Draw designs, each followed by its mirror image.

    With its mirror image, a design tells one part's effect from what two others do together.
    """
    random = np.random.default_rng(abs(seed))
    designs = []
    for _ in range(_DESIGNS):
        drawn = random_design(parts, random)
        designs += [drawn, ~drawn]
    return designs


def run_screen(experiment: Experiment, own: Manifest, parts: Parts, room: int) -> Screen:
    plan = design_screen(experiment.context, experiment.subject, own, parts, room)
    stage = experiment.stage(_STAGE, plan.manifest)
    lost = [trial for trial in stage.trials if trial.score is None]
    if len(lost) > MOST_UNSCORED * len(stage.trials):
        raise RunStopped(
            f"In the stage {_STAGE}: {len(lost)} of the {len(stage.trials)} trials are unscored, "
            f"which is over {MOST_UNSCORED:.0%}: {commonest_error(lost)}.",
            "unscored",
            _STAGE,
        )
    scored = [trial for trial in stage.trials if trial.score is not None]
    scored.sort(key=lambda trial: (trial.case, trial.arm, trial.repeat))
    cases, numbers = np.unique([trial.case for trial in scored], return_inverse=True)
    effects = effects_of(
        dropped=np.array([plan.drops[trial.arm] for trial in scored]),
        scores=np.array([trial.score for trial in scored], float),
        cases=numbers,
    )
    saw_every_case = len(cases) == len(own.suite.cases)
    return Screen(list(parts), cases.tolist(), effects, len(stage.trials), saw_every_case)

"""Look for single checks that passed and now fail, and confirm them."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skilleval.analysis.report import SMALL_SUITE
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import (
    RECHECK_SEEDS,
    Suspect,
    confirm_suspects,
    find_suspects,
    proven_by_rounds,
)
from skilleval.core.inputs import Case, Suite
from skilleval.core.records import replace
from skilleval.core.text import count
from skilleval.experiment.design import on_fresh_seeds
from skilleval.experiment.schedulers import FixedGrid
from skilleval.experiment.stages import Experiment, Stage

RecheckScope = Literal["auto", "all", "critical"]
# A case is run again on so many seeds in each of the two versions.
TRIALS_A_CASE = 2 * RECHECK_SEEDS


class Recheck(Struct, frozen=True):
    """The cases that were searched for suspects, and what came of those."""

    cases: Sequence[Case]
    suspects: Sequence[Suspect] = ()
    fresh: Scores | None = None
    # These cases have suspects, and the limit on trials left no room to run them again.
    unchecked: Sequence[str] = ()
    trials: int = 0


def searched_cases(suite: Suite, scope: RecheckScope) -> list[Case]:
    every = scope == "all" or (scope == "auto" and suite.units < SMALL_SUITE)
    return [case for case in suite.cases if every or case.critical]


def suspected_cases(suspects: Sequence[Suspect], room: int | None) -> tuple[list[str], list[str]]:
    """Split the suspects' cases into those that `room` trials can recheck, and the others."""
    critical_first = sorted(suspects, key=lambda suspect: not suspect.critical)
    names = list(dict.fromkeys(suspect.case for suspect in critical_first))
    fitting = len(names) if room is None else room // TRIALS_A_CASE
    return names[:fitting], names[fitting:]


def recheck(
    experiment: Experiment, run: Stage, searched: Sequence[Case], room: int | None
) -> Recheck:
    """Run the suspects' cases again on fresh seeds, in at most `room` trials."""
    question = run.manifest.question
    suspects = find_suspects(run.scores, question, searched)
    test = run.report.on_this_suite
    if test and (test.is_exact or test.outcome == "drop"):
        # More trials could not change the decision, so the rounds themselves name the checks.
        proven = proven_by_rounds(suspects, run.scores, question, searched)
        if suspects and not proven:
            # The suspects are neither proven nor cleared, so no case counts as searched.
            return Recheck(())
        return Recheck(searched, proven)
    names, unchecked = suspected_cases(suspects, room)
    if not names:
        return Recheck(searched, unchecked=unchecked)
    subject = experiment.subject
    observer = experiment.context.observer
    observer.say(
        f"A check seems to have broken in {count(len(names), 'case')}. Running each "
        f"{RECHECK_SEEDS} more times in both versions, to see whether that was luck."
    )
    manifest = replace(
        on_fresh_seeds(run.manifest, f"recheck:{subject.skill.hash}", RECHECK_SEEDS),
        suite=replace(subject.suite, cases=tuple(case for case in searched if case.id in names)),
        question=replace(question, command="recheck", rounds=None),
    )
    stage = experiment.stage("recheck", manifest, FixedGrid(regrades=True))
    chosen = [suspect for suspect in suspects if suspect.case in names]
    confirmed = confirm_suspects(chosen, stage.scores, question)
    return Recheck(searched, confirmed, stage.scores, unchecked, len(stage.trials))

"""Play the steps in question again, without an edit and with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skilleval.agents.loop import DIVERGED
from skilleval.analysis.scores import Scores
from skilleval.commands.evolve.editor import steps_text
from skilleval.commands.evolve.result import Card, Range, Replayed, Savings
from skilleval.core.contents import cut, excerpt, readable
from skilleval.core.inputs import Case, Skill
from skilleval.core.trials import Replay, Transcript, Trial
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.attempts import Attempt
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext

RANGES = 3
# A mended way through may be longer than the one that failed.
_SLACK = 2
_SHOWN = 3000
_NO_PREFIX = "a real agent cannot start from the middle of a trial"
_ARMS = ("control", "edited")


class Replayer:
    def __init__(self, context: RunContext, subject: Subject, experiment: Experiment) -> None:
        self._context, self._subject, self._experiment = context, subject, experiment
        self.savings = Savings()
        # By epoch and case.
        self.recorded: dict[tuple[int, str], Attempt] = {}

    def replay(
        self, name: str, before: Skill, after: Skill, cards: Sequence[Card], latest: bool = False
    ) -> list[Replayed]:
        """On the first ranges, one a case; or on the `latest`, for a second look."""
        places = {place.case: place for card in cards for place in card.ranges}
        ranges = list(places.values())[-RANGES:] if latest else list(places.values())[:RANGES]
        attempts = [self.recorded[place.epoch, place.case] for place in ranges]
        replays = {
            place.case: _replay(place, attempt)
            for place, attempt in zip(ranges, attempts, strict=True)
            if self._context.capabilities.can_replay
        }
        stage = self._stage(name, before, after, [each.case for each in attempts], replays)
        lost = {trial.case for trial in stage.trials if trial.transcript is None}
        kept = [each for each in zip(ranges, attempts, strict=True) if each[0].case not in lost]
        return [self._result(stage, *each) for each in kept]

    def harm(self, name: str, before: Skill, after: Skill, cases: Sequence[Case]) -> float:
        """How far the score falls on whole trials of these cases."""
        stage = self._stage(name, before, after, cases, {})
        falls = Scores(cases, stage.trials).paired(*_ARMS).differences
        return float(falls.mean()) if len(falls) else 0.0

    def _stage(
        self,
        name: str,
        before: Skill,
        after: Skill,
        cases: Sequence[Case],
        replays: Mapping[str, Replay],
    ) -> Stage:
        context, subject = self._context, self._subject
        pairs = zip(_ARMS, (before, after), strict=True)
        arms = [skill_arm(arm, skill, subject.suite, context.settings) for arm, skill in pairs]
        manifest = design_stage(context, subject, "replay", arms, cases=cases, salt=name, repeats=1)
        return self._experiment.stage(name, replace(manifest, replays=replays))

    def _result(self, stage: Stage, place: Range, attempt: Attempt) -> Replayed:
        trials = {trial.arm: trial for trial in stage.trials if trial.case == place.case}
        texts, scores, whole = [], [], None
        for trial in (trials[arm] for arm in _ARMS):
            evidence = stage.folder.evidence(trial)
            assert evidence is not None
            transcript = evidence.transcript
            why = ""
            if not self._context.capabilities.can_replay:
                why = _NO_PREFIX
            elif transcript.divergence == "replay":
                why = DIVERGED
            whole = whole or why or None
            start = 1 if why else place.first
            texts.append(steps_text(transcript, start, len(transcript.steps), 10**9))
            texts[-1] += "".join(
                f"\n(leaves {n}) {excerpt(t, 10**6)}" for n, t in readable(transcript.files).items()
            )
            scores.append(None if "step_limit" in trial.flags else trial.score)
            self._count(trial, transcript, attempt, start, why)
        if whole:
            self._experiment.warn("whole_replays", f"Some replays played the whole trial: {whole}.")
        same, (control, edited) = texts[0] == texts[1] and scores[0] == scores[1], _apart(*texts)
        return Replayed(place.case, place.first, control, edited, scores[0], scores[1], whole, same)

    def _count(
        self, trial: Trial, transcript: Transcript, attempt: Attempt, start: int, why: str
    ) -> None:
        steps, so_far = len(transcript.steps), self.savings
        left = len(attempt.evidence.transcript.steps) - steps if "step_limit" in trial.flags else 0
        self.savings = Savings(
            played=so_far.played + steps - (start - 1),
            saved=so_far.saved + (start - 1) + max(0, left),
            replays=so_far.replays + 1,
            whole=so_far.whole + bool(why),
            diverged=so_far.diverged + (transcript.divergence == "replay"),
        )


def _replay(place: Range, attempt: Attempt) -> Replay:
    steps = attempt.evidence.transcript.steps[: place.first]
    return Replay(steps, attempt.trial.seed or 0, place.last + _SLACK)


def _apart(one: str, other: str) -> list[str]:
    """Long ones lose most of what they share at the start, so that their difference shows."""
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    shared = next(differing, 0) if max(len(one), len(other)) > _SHOWN else 0
    return [cut(one[:shared], _SHOWN // 4) + cut(text[shared:], _SHOWN) for text in (one, other)]

"""Play the steps that a card points to again, without an edit and with it."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from skilleval.agents.loop import DIVERGED
from skilleval.analysis.scores import Scores
from skilleval.commands.evolve.editor import steps_text
from skilleval.commands.evolve.result import Card, Range, Replayed, Savings
from skilleval.core.contents import cut, excerpt, readable
from skilleval.core.inputs import Case, Skill
from skilleval.core.records import replace
from skilleval.core.trials import Replay, Transcript, Trial
from skilleval.experiment.arms import skill_arm
from skilleval.experiment.attempts import Attempt
from skilleval.experiment.design import design_stage
from skilleval.experiment.stages import Experiment, Stage
from skilleval.experiment.subject import Subject
from skilleval.runs.context import RunContext

RANGES_PER_REPLAY = 3
# A way that succeeds may be longer than the one that failed.
_EXTRA_STEPS = 2
_CHARACTERS_SHOWN = 3000
# The two sides are compared in full, and only then cut for the editor.
_ROOM_FOR_ALL_STEPS = 10**9
_ROOM_FOR_A_WHOLE_FILE = 10**6
# The editor is shown this reason, so its wording is in cache keys.
_CANNOT_REPLAY = "a real agent cannot start from the middle of a trial"


class _Side(Struct, frozen=True):
    """The agent's steps and score in one arm of a replay."""

    text: str
    score: float | None
    # If the whole trial was played in place of the range, this says why.
    why_whole: str | None


class Replayer:
    """Runs replays as stages of the command, and counts the steps that they save."""

    def __init__(self, context: RunContext, subject: Subject, experiment: Experiment) -> None:
        self._context = context
        self._subject = subject
        self._experiment = experiment
        self.savings = Savings()
        # The keys are an epoch and a case's id.
        self._recorded: dict[tuple[int, str], Attempt] = {}

    def remember(self, epoch: int, attempts: Sequence[Attempt]) -> None:
        """Keep the attempts that cards may point to."""
        for attempt in attempts:
            self._recorded[epoch, attempt.case.id] = attempt

    def replay(
        self, name: str, before: Skill, after: Skill, cards: Sequence[Card], latest: bool = False
    ) -> list[Replayed]:
        """Replay the cards' first few ranges, or their `latest`, with at most one for each case."""
        by_case = {step_range.case: step_range for card in cards for step_range in card.ranges}
        ranges = list(by_case.values())
        ranges = ranges[-RANGES_PER_REPLAY:] if latest else ranges[:RANGES_PER_REPLAY]
        cases = [self._attempt_of(step_range).case for step_range in ranges]
        replays = {}
        if self._context.capabilities.can_replay:
            replays = {step_range.case: self._replay_of(step_range) for step_range in ranges}
        stage = self._run_stage(name, before, after, cases, replays)
        lost = {trial.case for trial in stage.trials if trial.transcript is None}
        return [
            self._compare(stage, step_range) for step_range in ranges if step_range.case not in lost
        ]

    def fall_in_score(self, name: str, before: Skill, after: Skill, cases: Sequence[Case]) -> float:
        """Return how far the mean score falls with the edit, on whole trials of these cases."""
        stage = self._run_stage(name, before, after, cases, {})
        falls = Scores(cases, stage.trials).paired("control", "edited").differences
        return float(falls.mean()) if len(falls) else 0.0

    def _attempt_of(self, step_range: Range) -> Attempt:
        return self._recorded[step_range.epoch, step_range.case]

    def _replay_of(self, step_range: Range) -> Replay:
        attempt = self._attempt_of(step_range)
        steps = attempt.evidence.transcript.steps[: step_range.first]
        return Replay(steps, attempt.trial.seed or 0, step_range.last + _EXTRA_STEPS)

    def _run_stage(
        self,
        name: str,
        before: Skill,
        after: Skill,
        cases: Sequence[Case],
        replays: Mapping[str, Replay],
    ) -> Stage:
        suite = self._subject.suite
        settings = self._context.settings
        arms = [
            skill_arm("control", before, suite, settings),
            skill_arm("edited", after, suite, settings),
        ]
        manifest = design_stage(
            self._context, self._subject, "replay", arms, cases=cases, salt=name, repeats=1
        )
        return self._experiment.stage(name, replace(manifest, replays=replays))

    def _compare(self, stage: Stage, step_range: Range) -> Replayed:
        trials = {trial.arm: trial for trial in stage.trials if trial.case == step_range.case}
        control = self._side(stage, trials["control"], step_range)
        edited = self._side(stage, trials["edited"], step_range)
        why_whole = control.why_whole or edited.why_whole
        if why_whole:
            warning = f"Some replays played the whole trial: {why_whole}."
            self._experiment.warn("whole_replays", warning)
        control_text, edited_text = _cut_to_show_difference(control.text, edited.text)
        return Replayed(
            case=step_range.case,
            first=step_range.first,
            control=control_text,
            edited=edited_text,
            control_score=control.score,
            edited_score=edited.score,
            whole=why_whole,
            same=control.text == edited.text and control.score == edited.score,
        )

    def _side(self, stage: Stage, trial: Trial, step_range: Range) -> _Side:
        """Describe one trial of a replay, and add its steps to the savings."""
        evidence = stage.folder.evidence(trial)
        assert evidence is not None
        transcript = evidence.transcript
        why_whole = self._why_whole(transcript)
        first_played = 1 if why_whole else step_range.first
        text = steps_text(transcript, first_played, len(transcript.steps), _ROOM_FOR_ALL_STEPS)
        for name, content in readable(transcript.files).items():
            text += f"\n(leaves {name}) {excerpt(content, _ROOM_FOR_A_WHOLE_FILE)}"

        score = trial.score
        restored = first_played - 1
        skipped = 0
        if "step_limit" in trial.flags:
            # The replay stopped after its range, so its score means nothing.
            score = None
            recorded = self._attempt_of(step_range).evidence.transcript
            skipped = max(0, len(recorded.steps) - len(transcript.steps))
        self.savings = Savings(
            played=self.savings.played + len(transcript.steps) - restored,
            saved=self.savings.saved + restored + skipped,
            replays=self.savings.replays + 1,
            whole=self.savings.whole + int(why_whole is not None),
            diverged=self.savings.diverged + int(transcript.divergence == "replay"),
        )
        return _Side(text, score, why_whole)

    def _why_whole(self, transcript: Transcript) -> str | None:
        if not self._context.capabilities.can_replay:
            return _CANNOT_REPLAY
        if transcript.divergence == "replay":
            return DIVERGED
        return None


def _cut_to_show_difference(one: str, other: str) -> tuple[str, str]:
    """Shorten two long texts, mostly in the start that they share."""
    shared = 0
    if max(len(one), len(other)) > _CHARACTERS_SHOWN:
        shared = _first_difference(one, other)
    start = cut(one[:shared], _CHARACTERS_SHOWN // 4)
    return (
        start + cut(one[shared:], _CHARACTERS_SHOWN),
        start + cut(other[shared:], _CHARACTERS_SHOWN),
    )


def _first_difference(one: str, other: str) -> int:
    """Return the first index at which two texts differ, or 0 if one is the start of the other."""
    for index, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return index
    return 0

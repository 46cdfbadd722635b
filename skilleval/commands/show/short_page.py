"""Lay out one case so that it fits on a screen, however long its texts are."""

from msgspec import Struct
from rich.text import Text

from skilleval.commands.show import lead
from skilleval.commands.show.lines import Wrapper, shares, shortened
from skilleval.commands.show.result import ShownCase
from skilleval.core.trials import Transcript, Trial
from skilleval.render.figures import percent
from skilleval.render.transcript import ending_texts, file_texts, step_texts

_MOST_LINES = 60
# The answers keep this many lines, with their headings, however many checks failed.
_LINES_FOR_ANSWERS = 20
_LINES_OF_A_STEP = 2
_THE_REST = "Add --full for every arm and repeat, the prompts, and all that was cut."


class _Answer(Struct, frozen=True):
    heading: list[Text]
    # These are the calls and observations that led to it.
    steps: list[Text]
    text: list[Text]

    @property
    def length(self) -> int:
        return len(self.heading) + len(self.steps) + len(self.text)

    def within(self, room: int) -> list[Text]:
        """Cut it to `room` lines. Where both are long, the steps get a third of them."""
        room -= len(self.heading)
        for_steps = min(len(self.steps), max(room // 3, room - len(self.text)))
        steps = shortened(self.steps, for_steps)
        return [*self.heading, *steps, *shortened(self.text, room - len(steps))]


def short_page(shown: ShownCase, wrap: Wrapper) -> list[Text]:
    top = [*lead.heading(shown, wrap), Text(), *lead.task(shown, wrap)]
    if not shown.trials:
        return top
    bottom = [Text(), *wrap.lines(_THE_REST, 2, style="dim")]
    room = _MOST_LINES - len(top) - len(bottom)
    main = _answers(shown, shown.main_arms, wrap)
    kept = min(_LINES_FOR_ANSWERS, sum(answer.length for answer in main))
    checks = lead.failed_checks(shown, wrap, room - kept)
    room -= len(checks)
    every = _answers(shown, shown.arm_names, wrap)
    # The other arms are shown only where that cuts nothing.
    answers = every if sum(answer.length for answer in every) <= room else main
    lines = [*top, *checks]
    given = shares([answer.length for answer in answers], room)
    for answer, share in zip(answers, given, strict=True):
        lines += answer.within(share)
    return [*lines, *bottom]


def _answers(shown: ShownCase, arms: list[str], wrap: Wrapper) -> list[_Answer]:
    """Return each arm's answer in the worst repeat, or in its first if it lacks that one."""
    repeat = shown.worst_repeat()
    answers = []
    for arm in arms:
        trials = shown.trials_of(arm)
        if trials:
            trial = next((each for each in trials if each.repeat == repeat), trials[0])
            is_worst = arm == arms[0] and len({each.score for each in trials}) > 1
            answers.append(_answer(shown, trial, is_worst, wrap))
    return answers


def _answer(shown: ShownCase, trial: Trial, is_worst: bool, wrap: Wrapper) -> _Answer:
    score = "unscored" if trial.score is None else percent(trial.score)
    title = ", ".join([f"Answer of {trial.arm}, repeat {trial.repeat + 1}: {score}", *trial.flags])
    if is_worst:
        title += " (its worst showing)"
    heading = [Text(), *wrap.lines(title, 1, style="bold")]
    evidence = shown.read(trial)
    if evidence is None:
        return _Answer(heading, [], wrap.lines(trial.error or "(not recorded)", depth=1))
    steps, text = _steps_and_answer(evidence.transcript)
    step_lines = [
        line for step in steps for line in wrap.lines(step, _LINES_OF_A_STEP, depth=1, style="dim")
    ]
    return _Answer(heading, step_lines, wrap.lines(text, depth=1) if text else [])


def _steps_and_answer(transcript: Transcript) -> tuple[list[str], str]:
    """Split a transcript into the steps on the way, and the answer with the files that it left."""
    steps = list(step_texts(transcript))
    texts = [*ending_texts(transcript), *file_texts(transcript)]
    # In an environment, the steps are all that there is to read.
    if transcript.reward is None:
        last_reply = transcript.steps[-1].reply.text if transcript.steps else ""
        if steps and steps[-1] == last_reply:
            steps.pop()
        texts.insert(0, transcript.answer.strip() or last_reply.strip() or "(no answer)")
    return steps, "\n".join(texts)

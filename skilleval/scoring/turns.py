"""Cut a conversation down to the turn that a check is tied to."""

from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.trials import Transcript

# A trial with one of these flags never came to an answer.
_NO_ANSWER_FLAGS = ("context_overflow", "step_limit")


def up_to_turn(transcript: Transcript, number: int) -> Transcript:
    """Return the transcript as it stood after a turn that took place."""
    if not transcript.turns:
        return transcript
    turn = transcript.turns[number - 1]
    return Transcript(
        transcript.steps[: turn.end],
        turn.answer,
        turn.flags,
        files=turn.files,
        use=turn.use,
        turns=transcript.turns[:number],
        graded_turn=number,
    )


def only_turn(transcript: Transcript, number: int) -> Transcript:
    """Do as `up_to_turn` does, and leave out the steps and the words of the earlier turns."""
    whole = up_to_turn(transcript, number)
    if len(whole.turns) <= 1:
        return whole
    start = whole.turns[-2].end
    turn = replace(whole.turns[-1], end=len(whole.steps) - start)
    return replace(whole, steps=whole.steps[start:], turns=(turn,))


def is_broken_off(case: Case, transcript: Transcript) -> bool:
    """Tell whether a conversation ended before all of its scripted turns were sent."""
    return 0 < len(transcript.turns) <= len(case.turns)


def why_not_reached(case: Case, transcript: Transcript, turn: int | None) -> str | None:
    """Say why a check scores 0 unseen, if its turn never came. With no `turn`, that is the last.

    Even a check that forbids something does, or an arm could pass it by never getting that far.
    """
    taken = len(transcript.turns) or 1
    if turn is not None and turn > taken:
        return f"turn {turn} never came, since the conversation ended after turn {taken}"
    if turn is None and transcript.graded_turn is None and is_broken_off(case, transcript):
        return f"the conversation broke off in turn {taken} ({', '.join(transcript.flags)})"
    return None


def why_no_answer(transcript: Transcript) -> str | None:
    for flag in transcript.flags:
        if flag in _NO_ANSWER_FLAGS:
            return f"there is no answer ({flag})"
    return None

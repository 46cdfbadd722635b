"""Write a trial's steps and scores as plain text, for any format to show."""

from collections.abc import Iterator, Mapping

from skilleval.core.contents import excerpt, readable
from skilleval.core.trials import Score, Transcript

_FILES_SHOWN = 20
_CHARACTERS_OF_A_FILE = 2000


def steps_text(transcript: Transcript) -> str:
    # In an environment, a user's message is an observation. Elsewhere it repeats the case's input.
    in_environment = transcript.reward is not None
    lines = []
    for number, step in enumerate(transcript.steps, 1):
        for message in step.shown:
            if message.role != "user":
                lines.append(f"({message.role}) {message.content}")
            elif in_environment:
                lines.append(f"(sees) {message.content}")
        if in_environment:
            lines.append(f"(step {number}) {step.reply.text}")
        elif step.reply.text:
            lines.append(step.reply.text)
        for call in step.reply.tool_calls:
            lines.append(f"(calls) {call.name} {call.arguments}")
    if transcript.ending:
        lines.append(f"(sees) {transcript.ending}")
    files = list(readable(transcript.files).items())
    for name, text in files[:_FILES_SHOWN]:
        lines.append(f"(leaves {name}) {excerpt(text, _CHARACTERS_OF_A_FILE)}")
    return "\n".join(lines)


def score_lines(scores: Mapping[str, Score]) -> Iterator[tuple[str, float | None, str]]:
    """Yield the name, value and evidence of each metric, and then of each of its grades."""
    for name, score in scores.items():
        yield name, score.value, score.evidence
        for grade in score.grades:
            yield f"- {grade.text}", grade.value, grade.evidence

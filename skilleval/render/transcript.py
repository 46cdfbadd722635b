"""A trial's steps and scores as plain text, for any format to show."""

from collections.abc import Iterator, Mapping

from skilleval.core.contents import excerpt, readable
from skilleval.core.trials import Score, Transcript

_FILES_SHOWN = 20


def steps_text(transcript: Transcript) -> str:
    lines, in_world = [], transcript.reward is not None
    for n, step in enumerate(transcript.steps, 1):
        for message in step.shown:
            if message.role != "user" or in_world:
                lines.append(
                    f"({'sees' if message.role == 'user' else message.role}) {message.content}"
                )
        lines += [f"(step {n}) " * in_world + step.reply.text] * bool(step.reply.text or in_world)
        lines += [f"(calls) {call.name} {call.arguments}" for call in step.reply.tool_calls]
    lines += [f"(sees) {transcript.ending}"] * bool(transcript.ending)
    for name, text in list(readable(transcript.files).items())[:_FILES_SHOWN]:
        lines.append(f"(leaves {name}) {excerpt(text, 2000)}")
    return "\n".join(lines)


def score_lines(scores: Mapping[str, Score]) -> Iterator[tuple[str, float | None, str]]:
    """Each metric, and then each of its grades: a name, a value and the evidence."""
    for name, score in scores.items():
        yield name, score.value, score.evidence
        yield from ((f"- {grade.text}", grade.value, grade.evidence) for grade in score.grades)

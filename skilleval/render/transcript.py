"""A trial's steps and scores as plain text, for any format to show."""

from collections.abc import Iterator, Mapping

from skilleval.core.trials import Score, Transcript


def steps_text(transcript: Transcript) -> str:
    lines = []
    for step in transcript.steps:
        lines += [f"({m.role}) {m.content}" for m in step.shown if m.role != "user"]
        lines += [step.reply.text] * bool(step.reply.text)
        lines += [f"(calls) {call.name} {call.arguments}" for call in step.reply.tool_calls]
    return "\n".join(lines)


def score_lines(scores: Mapping[str, Score]) -> Iterator[tuple[str, float | None, str]]:
    """Each metric, and then each of its grades: a name, a value and the evidence."""
    for name, score in scores.items():
        yield name, score.value, score.evidence
        yield from ((f"- {grade.text}", grade.value, grade.evidence) for grade in score.grades)

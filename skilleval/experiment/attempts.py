"""A scored trial, in the form in which it is shown to a model that writes skills."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from skilleval.core.calls import Message
from skilleval.core.contents import cut, excerpt, readable
from skilleval.core.inputs import Case, Suite
from skilleval.core.trials import Evidence, Transcript, Trial
from skilleval.core.values import as_text
from skilleval.experiment.sampling import stratified_order
from skilleval.runs.folder import RunFolder

_MOST_FILES_SHOWN = 5
# Texts are not shortened once they are down to this many characters. Steps are dropped instead.
_SHORTEST_TEXT = 200
# Scores are sums of floats, so a full score may come out a little under 1.
_ROUNDING = 1e-9


class Attempt(Struct, frozen=True):
    """A scored trial, with its case and its transcript. The papers call it a trajectory."""

    case: Case
    trial: Trial
    evidence: Evidence

    @property
    def name(self) -> str:
        return f"{self.case.id}#{self.trial.repeat + 1}"

    @property
    def score(self) -> float:
        return self.trial.score or 0

    def reaches(self, score: float) -> bool:
        """Tell whether the attempt scored at least this much."""
        return self.score >= score - _ROUNDING

    def shown(self, suite: Suite, room: int, with_answer: bool = True) -> dict[str, Any]:
        """Return the JSON document for the model, with steps of at most `room` bytes.

        If `with_answer` is false, nothing in the document gives away the expected answer.
        """
        room_for_text = room // 8
        room_for_file = room // 40
        document: dict[str, Any] = {}
        if suite.system:
            document["system"] = cut(suite.system, room_for_text)
        document["score"] = round(self.score, 2)
        document["steps"] = fit_steps(steps_of(self.evidence.transcript), room)
        if files := readable(self.evidence.transcript.files):
            names = list(files)[:_MOST_FILES_SHOWN]
            document["files_written"] = {
                name: excerpt(files[name], room_for_file) for name in names
            }
        if not with_answer:
            return document
        if self.case.expected is not None:
            document["reference"] = cut(as_text(self.case.expected), room_for_text)
        if faults := self._faults():
            document["faults"] = cut("\n".join(faults), room_for_text)
        return document

    def _faults(self) -> list[str]:
        """Return the reason that each metric and each assertion gave for less than full marks."""
        faults = []
        for metric, score in self.evidence.scores.items():
            if score.evidence and score.value != 1:
                faults.append(f"{metric}: {score.evidence}")
            for grade in score.grades:
                if grade.evidence and grade.value != 1:
                    faults.append(f"{grade.text}: {grade.evidence}")
        return faults


def steps_of(transcript: Transcript) -> list[dict[str, Any]]:
    """Return the steps, numbered from 1, each with its `action` and the `result` of that.

    The first step also holds what the agent was `given` at the start.
    """
    steps: list[dict[str, Any]] = []
    for number, step in enumerate(transcript.steps, 1):
        seen = _text_of([message for message in step.shown if message.role != "system"])
        lines = [f"CALL {call.name} {call.arguments}" for call in step.reply.tool_calls]
        if step.reply.text:
            lines.insert(0, step.reply.text)
        action = "\n".join(lines)
        if number == 1:
            steps.append({"step": number, "given": seen, "action": action})
        else:
            steps[-1]["result"] = seen
            steps.append({"step": number, "action": action})
    if transcript.ending:
        steps[-1]["result"] = transcript.ending
    return steps


def _text_of(messages: Sequence[Message]) -> str:
    """Join messages. Where they hold a case's history, say who spoke each."""
    if any(message.role == "assistant" for message in messages):
        return "\n".join(f"({message.role}) {message.content}" for message in messages)
    return "\n".join(message.content for message in messages)


def fit_steps(steps: list[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    """Fit the steps into `room` bytes of JSON, and mark every cut.

    The longest texts are shortened first. If that is not enough, middle steps are dropped.
    """
    fitted = steps
    longest_text = room
    while len(json.dumps(fitted, ensure_ascii=False).encode()) > room:
        if longest_text > _SHORTEST_TEXT:
            longest_text = longest_text * 2 // 3
            fitted = [_with_texts_cut(step, longest_text) for step in steps]
            continue
        kept = [step for step in fitted if "step" in step]
        if len(kept) <= 2:
            break
        at_each_end = max(1, len(kept) * 2 // 5)
        gap = {"cut": f"{len(steps) - 2 * at_each_end} steps are left out here"}
        fitted = [*kept[:at_each_end], gap, *kept[-at_each_end:]]
    return fitted


def _with_texts_cut(step: dict[str, Any], longest: int) -> dict[str, Any]:
    return {
        key: cut(value, longest) if isinstance(value, str) else value for key, value in step.items()
    }


def attempts_in(
    folder: RunFolder, trials: Sequence[Trial], cases: Sequence[Case], seed: int
) -> list[Attempt]:
    """Return the scored trials of these cases, in an order whose every start is a fair sample."""
    ordered_cases = [case for unit in stratified_order(cases, seed) for case in unit]
    position = {case.id: index for index, case in enumerate(ordered_cases)}
    scored = [trial for trial in trials if trial.case in position and trial.score is not None]
    scored.sort(key=lambda trial: (trial.repeat, position[trial.case]))
    attempts = []
    for trial in scored:
        if evidence := folder.evidence(trial):
            attempts.append(Attempt(ordered_cases[position[trial.case]], trial, evidence))
    return attempts

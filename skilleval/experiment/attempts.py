"""A scored trial, as a model that writes skills is shown it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from skilleval.core.contents import cut, excerpt, readable
from skilleval.core.inputs import Case, Suite
from skilleval.core.trials import Evidence, Transcript, Trial
from skilleval.core.values import as_text
from skilleval.experiment.sampling import stratified_order
from skilleval.runs.folder import RunFolder


@dataclass(frozen=True)
class Attempt:
    case: Case
    trial: Trial
    evidence: Evidence

    @property
    def name(self) -> str:
        return f"{self.case.id}#{self.trial.repeat + 1}"

    def shown(self, suite: Suite, room: int, with_answer: bool = True) -> dict[str, Any]:
        """Without `with_answer`, nothing in it tells the expected answer."""
        view: dict[str, Any] = {"system": cut(suite.system, room // 8)} if suite.system else {}
        view["score"] = round(self.trial.score or 0, 2)
        view["steps"] = fit(steps_of(self.evidence.transcript), room)
        if files := readable(self.evidence.transcript.files):
            view["files_written"] = {n: excerpt(files[n], room // 40) for n in list(files)[:5]}
        if with_answer and self.case.expected is not None:
            view["reference"] = cut(as_text(self.case.expected), room // 8)
        faults = [
            f"{what}: {why}"
            for name, score in self.evidence.scores.items()
            for what, value, why in (
                (name, score.value, score.evidence),
                *((grade.text, grade.value, grade.evidence) for grade in score.grades),
            )
            if why and value != 1
        ]
        return view | (
            {"faults": cut("\n".join(faults), room // 8)} if with_answer and faults else {}
        )


def steps_of(transcript: Transcript) -> list[dict[str, Any]]:
    """Numbered from 1. The first has what was `given`, and each has the `result` of its action."""
    steps = list[dict[str, Any]]()
    for n, step in enumerate(transcript.steps, 1):
        seen = "\n".join(message.content for message in step.shown if message.role != "system")
        calls = [f"CALL {call.name} {call.arguments}" for call in step.reply.tool_calls]
        if steps:
            steps[-1]["result"] = seen
        action = "\n".join(filter(None, [step.reply.text, *calls]))
        steps.append({"step": n, **({"given": seen} if n == 1 else {}), "action": action})
    if transcript.ending:
        steps[-1]["result"] = transcript.ending
    return steps


def fit(steps: list[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    """Shortens the longest texts first, then drops middle steps. Each cut says so."""
    most, fitted = room, steps
    while len(json.dumps(fitted, ensure_ascii=False).encode()) > room:
        if most > 200:
            most = most * 2 // 3
            fitted = [
                {key: cut(each, most) if isinstance(each, str) else each for key, each in s.items()}
                for s in steps
            ]
        elif len(kept := [step for step in fitted if "step" in step]) > 2:
            side = max(1, len(kept) * 2 // 5)
            gone = {"cut": f"{len(steps) - 2 * side} steps are left out here"}
            fitted = [*kept[:side], gone, *kept[-side:]]
        else:
            break
    return fitted


def attempts_in(
    folder: RunFolder, trials: Sequence[Trial], cases: Sequence[Case], seed: int
) -> list[Attempt]:
    """The scored ones of these cases alone, in an order in which any start is a fair sample."""
    order = [case for unit in stratified_order(cases, seed) for case in unit]
    place = {case.id: n for n, case in enumerate(order)}
    ours = [trial for trial in trials if trial.case in place and trial.score is not None]
    return [
        Attempt(order[place[trial.case]], trial, evidence)
        for trial in sorted(ours, key=lambda trial: (trial.repeat, place[trial.case]))
        if (evidence := folder.evidence(trial))
    ]

"""Metrics made of single grades: assertions and rubrics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, graded_together
from skilleval.core.records import replace
from skilleval.core.schema import BOOLEAN, about, record
from skilleval.core.trials import Grade, Score, Transcript
from skilleval.scoring.catalog import check_class
from skilleval.scoring.context import MetricContext, result_of
from skilleval.scoring.judge import NO_ANSWER, has_work
from skilleval.scoring.metric import Metric
from skilleval.scoring.script import NoValue, as_answer, check_scripts, transformed
from skilleval.scoring.turns import only_turn, up_to_turn, why_no_answer, why_not_reached

_PRESET = {
    "completion": {"weight": 50, "text": "It does all that the task asks, and correctly."},
    "format": {"weight": 20, "text": "It has the form that the task asks for, or a fitting one."},
    "reusability": {
        "weight": 15,
        "text": "It can be used as it stands, and adapted to like tasks.",
    },
    "clarity": {"weight": 15, "text": "Its reasoning is clear and easy to check."},
}


def _weighted_mean(grades: Sequence[Grade], weights: Sequence[float]) -> float:
    total = sum(grade.value * weight for grade, weight in zip(grades, weights, strict=True))
    return total / sum(weights)


def _why_not_graded(case: Case, transcript: Transcript, turn: int | None) -> str | None:
    """Say why the assertions on a turn, or on the whole trial, have nothing to be graded on."""
    if why := why_not_reached(case, transcript, turn):
        return why
    seen = up_to_turn(transcript, turn) if turn else transcript
    if why := why_no_answer(seen):
        return why
    return None if has_work(seen) else NO_ANSWER


def _for_typed_checks(transcript: Transcript, turn: int | None) -> Transcript:
    """Leave out the earlier turns, which the judge gets, if an item or its metric has a `turn`."""
    if turn:
        return only_turn(transcript, turn)
    if transcript.graded_turn:
        return only_turn(transcript, len(transcript.turns))
    return transcript


def _typed_grade(item: Mapping[str, Any], value: float, evidence: str) -> Grade:
    if item.get("negate"):
        return Grade(item["text"], 1 - value, "it is so" if value else "")
    return Grade(item["text"], value, evidence)


class AssertionsMetric(Metric):
    """The weighted share of assertions that hold. The judge grades those that are in prose."""

    OPTIONS = record(
        ["items"],
        items=about({"type": "array"}, "Sentences, or typed checks."),
        require_all=about(BOOLEAN, "Score 1 if every item holds, and else 0."),
        threshold=about(
            {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
            "Score 1 if the weighted share reaches this, and else 0.",
        ),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._items: list[Mapping[str, Any]] = options["items"]
        # The typed checks, by their places among the items.
        self._checks = {
            place: check_class(item["check"])(item["options"], folder)
            for place, item in enumerate(self._items)
            if "check" in item
        }
        self.needs_judge = len(self._checks) < len(self._items)
        self.handles_turns = any("turn" in item for item in self._items)
        checks = self._checks.values()
        self.needs_calls = any(check.needs_calls for check in checks)
        transforms = [step for item in self._items for step in item.get("transform", ())]
        check_scripts(transforms)
        self.needs_sandbox = bool(transforms) or any(check.needs_sandbox for check in checks)
        self.needs_workspace = any(check.needs_workspace for check in checks)
        self.files = [file for check in checks for file in check.files]

    def applies(self, case: Case) -> bool:
        return bool(self._items) and all(check.applies(case) for check in self._checks.values())

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        grades: dict[int, Grade] = {}
        for items in graded_together(self._items):
            first = next(iter(items.values()))
            turn = first.get("turn")
            if why := _why_not_graded(case, transcript, turn):
                # Otherwise "does not mention X" would reward silence.
                grades |= {place: Grade(item["text"], 0.0, why) for place, item in items.items()}
                continue
            seen = _for_typed_checks(transcript, turn)
            context._show_judge(transcript)
            if "transform" in first:
                try:
                    output = await transformed(first["transform"], seen.answer, case, context)
                except NoValue as failure:
                    if failure.score.value is None:
                        return failure.score
                    why = failure.score.evidence
                    grades |= {at: Grade(item["text"], 0.0, why) for at, item in items.items()}
                    continue
                seen = replace(seen, answer=as_answer(output))
                context._show_judge(replace(transcript, answer=seen.answer))
            statements = [item["text"] for item in items.values() if "check" not in item]
            judged = iter(await context.judge_statements(statements, turn=turn))
            for place, item in items.items():
                if place not in self._checks:
                    grades[place] = next(judged)
                    continue
                score: Score = await result_of(self._checks[place], case, seen, context)
                if score.value is None:
                    return score
                grades[place] = _typed_grade(item, score.value, score.evidence)
        return self._score_of([grades[place] for place in sorted(grades)])

    def _score_of(self, grades: Sequence[Grade]) -> Score:
        if self.options.get("require_all"):
            return Score(float(all(grade.value == 1 for grade in grades)), grades=tuple(grades))
        # A required item earns nothing, and without it nothing else does.
        pairs = zip(self._items, grades, strict=True)
        if any(item.get("required") and grade.value < 1 for item, grade in pairs):
            return Score(0.0, grades=tuple(grades))
        weights = [0 if item.get("required") else item.get("weight", 1) for item in self._items]
        if not any(weights):
            return Score(1.0, grades=tuple(grades))
        share = _weighted_mean(grades, weights)
        if "threshold" in self.options:
            # Rounding must not take a share such as 0.7 + 0.1 below a threshold of 0.8.
            share = float(round(share, 9) >= self.options["threshold"])
        return Score(share, grades=tuple(grades))


class Rubric(Metric):
    """The weighted mean of the levels that the judge gives for some criteria."""

    needs_judge = True
    OPTIONS = record(
        criteria=about(
            {
                "type": "object",
                "additionalProperties": record(
                    ["text"],
                    text={"type": "string"},
                    weight={"type": "number", "exclusiveMinimum": 0},
                ),
            },
            "Name to criterion. If left out: completion, format, reusability and clarity.",
        )
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._criteria: Mapping[str, Mapping[str, Any]] = options.get("criteria", _PRESET)
        if not self._criteria:
            raise InputError("`criteria` is empty. Leave it out to use the preset.")

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        if not has_work(transcript):
            return Score(0.0, NO_ANSWER)
        texts = [f"{name}: {criterion['text']}" for name, criterion in self._criteria.items()]
        grades = await context.judge_criteria(texts)
        weights = [criterion.get("weight", 1) for criterion in self._criteria.values()]
        fields = {name: grade.value for name, grade in zip(self._criteria, grades, strict=True)}
        return Score(_weighted_mean(grades, weights), fields=fields, grades=tuple(grades))

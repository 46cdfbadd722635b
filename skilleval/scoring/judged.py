"""Metrics made of single grades: assertions and rubrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skilleval.core.errors import CallFailed, InputError
from skilleval.core.inputs import Case
from skilleval.core.schema import about, record
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Grade, Score, Transcript
from skilleval.scoring.actions import needs_action
from skilleval.scoring.judge import ASSERTIONS, RUBRIC, Grading, judge
from skilleval.scoring.rule import Rule
from skilleval.scoring.structure import JsonSchema, JsonValid
from skilleval.scoring.text import Contains, Exact, Regex

_CHECKS: Mapping[str, type[Rule]] = {
    "exact": Exact,
    "contains": Contains,
    "regex": Regex,
    "json_valid": JsonValid,
    "json_schema": JsonSchema,
}
PRESET = {
    "completion": {"weight": 50, "text": "It does all that the task asks, and correctly."},
    "format": {"weight": 20, "text": "It has the form that the task asks for, or a fitting one."},
    "reusability": {
        "weight": 15,
        "text": "It can be used as it stands, and adapted to like tasks.",
    },
    "clarity": {"weight": 15, "text": "Its reasoning is clear and easy to check."},
}


def _score(grades: Sequence[Grade], weights: Sequence[float], grading: Grading) -> Score:
    value = sum(g.value * weight for g, weight in zip(grades, weights, strict=True)) / sum(weights)
    return Score(value, grades=tuple(grades), judge_version=grading.judge_version)


def _ungraded(failure: CallFailed) -> Score:
    return Score(None, f"the judge failed: {failure}", judge_failure=failure.kind)


def _has_work(transcript: Transcript) -> bool:
    return bool(transcript.answer or transcript.files)


def _evidence(grade: Mapping[str, Any]) -> str:
    return encodable(shorten(grade["evidence"], 400))


class AssertionsMetric(Rule):
    """The weighted share that hold. Typed ones are checked here, and prose by the judge."""

    OPTIONS = record(["items"], items=about({"type": "array"}, "Sentences, or typed checks."))

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._items: list[Mapping[str, Any]] = options["items"]
        self._rules = [
            _CHECKS[item["check"]](item["options"], folder) if "check" in item else None
            for item in self._items
        ]
        self.needs_judge = None in self._rules

    def applies(self, case: Case) -> bool:
        return bool(self._items) and all(rule is None or rule.applies(case) for rule in self._rules)

    async def score(self, case: Case, transcript: Transcript) -> Score:
        pairs = list(zip(self._items, self._rules, strict=True))
        prose = [item["text"] for item, rule in pairs if rule is None]
        grading = Grading()
        if prose and _has_work(transcript):
            try:
                grading = await judge(self.services.judge(), ASSERTIONS, prose, case, transcript)
            except CallFailed as failure:
                return _ungraded(failure)
        judged = iter(grading.grades)
        grades = []
        for item, rule in pairs:
            if not _has_work(transcript):
                # Else "does not mention X" would reward silence.
                grades.append(Grade(item["text"], 0.0, "there is no answer"))
            elif rule is None:
                grades.append(_from_judge(item["text"], next(judged), transcript))
            elif (score := await rule.score(case, transcript)).value is None:
                return score
            elif item.get("negate"):
                evidence = "it is so" if score.value else ""
                grades.append(Grade(item["text"], 1 - score.value, evidence))
            else:
                grades.append(Grade(item["text"], score.value, score.evidence))
        return _score(grades, [item.get("weight", 1) for item in self._items], grading)


def _from_judge(text: str, grade: Mapping[str, Any], transcript: Transcript) -> Grade:
    acted = (transcript.use and transcript.use.ran) or transcript.files or transcript.ending
    if grade["pass"] and not acted and needs_action(text, bool(grade.get("needs_action"))):
        return Grade(text, 0.0, "it takes an action, and the transcript shows none")
    return Grade(text, float(grade["pass"]), _evidence(grade), judged=True)


class Rubric(Rule):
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
        self._criteria: Mapping[str, Mapping[str, Any]] = options.get("criteria", PRESET)
        if not self._criteria:
            raise InputError("`criteria` is empty. Leave it out to use the preset.")

    async def score(self, case: Case, transcript: Transcript) -> Score:
        if not _has_work(transcript):
            return Score(0.0, "there is no answer")
        texts = [f"{name}: {each['text']}" for name, each in self._criteria.items()]
        try:
            grading = await judge(self.services.judge(), RUBRIC, texts, case, transcript)
        except CallFailed as failure:
            return _ungraded(failure)
        grades = [
            Grade(text, grade["level"] / 4, _evidence(grade), judged=True)
            for text, grade in zip(texts, grading.grades, strict=True)
        ]
        weights = [each.get("weight", 1) for each in self._criteria.values()]
        fields = {name: grade.value for name, grade in zip(self._criteria, grades, strict=True)}
        return replace(_score(grades, weights, grading), fields=fields)

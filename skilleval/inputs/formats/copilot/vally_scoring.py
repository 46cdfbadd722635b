"""Turn a stimulus's graders into checks, with the weights that Vally gives them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from skilleval.core.values import as_text
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.formats.copilot.checks import USUAL_RUBRIC, Checks, mark_loading
from skilleval.inputs.formats.copilot.keys import Keys
from skilleval.inputs.formats.copilot.vally_environment import GradingFiles
from skilleval.inputs.formats.copilot.vally_graders import Grader, read_grader
from skilleval.inputs.references import CannotRun
from skilleval.inputs.unused import UnusedKeys

_JUDGED = ("prompt", "panel")
_SCALES = {"": "1 to 5", "scale_1_5": "1 to 5", "scale_1_10": "1 to 10"}
# An answer that says nothing of use passes these.
_GUARDS = ("completed", "exit-success", "output-not-contains", "output-not-matches")


class Scoring(Struct, frozen=True):
    """What all the stimuli of a suite are scored by."""

    # The weight of each type of grader. If there are none, each grader counts the same.
    weights: Mapping[str, float]
    # The names of the skills under test, and whether they are several skills.
    names: Sequence[str]
    has_several_skills: bool
    skill_files: Sequence[str]
    unused: UnusedKeys


class StimulusScoring:
    def __init__(self, scoring: Scoring, row: CaseRow, grading_files: GradingFiles) -> None:
        self._scoring = scoring
        self._row = row
        self._grading_files = grading_files
        self._checks = Checks()
        self._rubric: list[str] = []
        self._counts: Counter[str] = Counter()
        # These are the types of the graders that count toward the score.
        self._scored: list[str] = []
        self._asks_for_a_skill = False

    def read(self, graders: list[Any], rubric: list[str]) -> Checks:
        self._counts.update(map(_kind_of, graders))
        if any(self._counts[kind] for kind in _JUDGED):
            self._rubric = self._checks.without_loading(rubric, self._scoring.names[0])
        elif rubric:
            self._checks.left_out.append("rubric: no `prompt` grader reads it")
        for entry in graders:
            with self._checks.reading(_kind_of(entry)):
                self._read_one(Keys(entry, "a grader"))
        has_lost_its_point = self._asks_for_a_skill or self._checks.left_out
        if has_lost_its_point and all(kind in _GUARDS for kind in self._scored):
            # Every arm would score 100%, and such ties would count as evidence of no harm.
            self._checks.leave_all_out("alone, it would pass any harmless answer")
        return self._checks

    def _read_one(self, keys: Keys) -> None:
        kind = keys.required("type")
        name = keys.text("name")
        config = keys.mapping("config")
        turn = keys.whole_number("turn")
        if turn is not None:
            turn += 1  # Vally counts from 0.
            if turn > 1 + len(self._row.get("turns", ())):
                raise CannotRun("the stimulus has no such `turn`")
        keys.refuse_rest()
        weight = self._weight_of(kind)
        if kind == "skill-invocation":
            self._read_loading(config, turn)
        elif kind == "pairwise" and self._counts["prompt"] and "prompt" not in config:
            # It compares two arms on the same rubric, which is what our own analysis does.
            self._note_unused(kind, "graders, since the `prompt` grader reads the same rubric")
        elif not weight:
            self._note_unused(kind, "graders, since `scoring.weights` gives them no weight")
        else:
            if kind in _JUDGED:
                self._read_judged(config, weight, turn)
            else:
                self._read_static(kind, name, config, weight, turn)
            self._scored.append(kind)

    def _weight_of(self, kind: str) -> float:
        """The graders of one type share that type's weight."""
        weights = self._scoring.weights
        return weights.get(kind, 0) / self._counts[kind] if weights else 1

    def _note_unused(self, key: str, place: str) -> None:
        self._scoring.unused.add(key, place, self._row.line)

    def _read_static(
        self, kind: str, name: str, config: Keys, weight: float, turn: int | None
    ) -> None:
        case_files: list[Path] = list(self._row.copied_files.values())
        grader = Grader(kind, config, self._grading_files, case_files, self._scoring.skill_files)
        assertions = read_grader(grader)
        for each in assertions:
            each["weight"] = weight / len(assertions)
            if name:
                each["text"] = f"{name}: {each['text']}"
            if turn:
                each["turn"] = turn
        self._checks.assertions += assertions

    def _read_judged(self, config: Keys, weight: float, turn: int | None) -> None:
        instructions = config.text("prompt").strip()
        scale = config.text("scoring")
        if scale != "binary" and scale not in _SCALES:
            raise CannotRun("its `scoring` is not one of Vally's")
        if "golden_patch" in config.texts("evidence"):
            raise CannotRun("its judge needs the golden patch")
        for key in ("criteria", "rubric"):
            if key in config:
                raise CannotRun(f"`{key}` is not supported")
        config.name_rest(self._scoring.unused, "judged graders", self._row.line)
        texts = self._rubric or list(USUAL_RUBRIC)
        if instructions:
            texts = [_with_instructions(instructions, self._rubric, scale)]
        elif scale == "binary":
            texts = [" ".join(["All of this holds:", *map(_as_sentence, texts)])]
        for text in texts:
            if scale == "binary":
                self._checks.assertions.append({"text": text, "weight": weight, "turn": turn})
            else:
                self._checks.add_criterion(text, weight / len(texts), turn)

    def _read_loading(self, config: Keys, turn: int | None) -> None:
        """Say whether the skill should be loaded. That never counts toward the score."""
        required = config.texts("required")
        disallowed = config.texts("disallowed")
        self._asks_for_a_skill = self._asks_for_a_skill or bool(required)
        config.refuse_rest()
        if turn and self._row.get("turns"):
            raise CannotRun("loading cannot be checked for one turn")
        own = self._scoring.names
        if self._scoring.has_several_skills:
            own = [name for name in required if name in own][:1]
            if own:
                self._row["expected_skill"] = own[0]
        if set(required) & set(own):
            mark_loading(self._row, True)
        elif set(disallowed) & {*own, "*"}:
            mark_loading(self._row, False)
        if others := [name for name in (*required, *disallowed) if name not in (*own, "*")]:
            raise CannotRun(f"it is about other skills: {', '.join(others)}")


def _kind_of(grader: Any) -> str:
    return as_text(grader.get("type", "a grader") if isinstance(grader, dict) else grader)


def _as_sentence(text: str) -> str:
    return text if re.search(r"[.!?]$", text) else f"{text}."


def _with_instructions(instructions: str, rubric: list[str], scale: str) -> str:
    """Put a grader's own instructions to our judge, whose scale is not theirs."""
    if scale == "binary":
        text = f"The answer earns a pass, or a score of 1, under these instructions: {instructions}"
    else:
        text = (
            f"{instructions}\n(If this speaks of scores, they run from {_SCALES[scale]}. "
            "The lowest is level 0, and the highest is level 4.)"
        )
    return "\n- ".join([f"{text}\nThe criteria are:", *rubric]) if rubric else text

"""The base of the metrics."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from skilleval.core.inputs import Case
from skilleval.core.protocols import Model
from skilleval.core.schema import Schema, record
from skilleval.core.text import encodable
from skilleval.core.trials import Score, Transcript

if TYPE_CHECKING:
    from skilleval.tools.runner import ToolRunner


class Services(Protocol):
    """What a run lends to its metrics."""

    tool_runner: "ToolRunner"

    def judge(self) -> Model: ...


class Rule:
    OPTIONS: ClassVar[Schema] = record()
    needs_judge = False
    needs_sandbox = False
    needs_workspace = False
    needs_calls = False
    # If so, a trial that ends with no answer scores 0.
    needs_answer = True
    # Set before `score` is called.
    services: Services

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        """Raises InputError for options that the schema allows and that still cannot work."""
        self.options = options
        # The files that it reads, for the manifest to pin.
        self.files: list[Path] = []

    def applies(self, case: Case) -> bool:
        """Raises InputError where the case's `expected` is of no use to this metric."""
        return True

    def grade(self, case: Case, answer: str) -> Score:
        raise NotImplementedError

    async def score(self, case: Case, transcript: Transcript) -> Score:
        score = self.grade(case, transcript.answer)
        # JSON in an answer can spell half a surrogate pair, which evidence may quote.
        return replace(score, evidence=encodable(score.evidence))


def passed(ok: bool, otherwise: str) -> Score:
    return Score(1.0) if ok else Score(0.0, otherwise)

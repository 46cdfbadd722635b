"""Run a metric that a user wrote, so that no fault of it ends a run or passes for a score."""

import copy
import numbers
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skilleval.core.contents import without_mode, without_modes
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.text import encodable, shorten
from skilleval.core.trials import Grade, Score, Transcript
from skilleval.scoring.context import MetricContext, result_of
from skilleval.scoring.metric import Metric
from skilleval.scoring.user_type import UserType


class _BadResult(Exception):
    """A user's metric returned something that is no score. The message says what."""


class UserMetric(Metric):
    """Wraps a user's metric, and checks all that comes out of it."""

    def __init__(self, kind: UserType, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._type_name = kind.name
        with self._as_input_error("__init__"):
            # The suite's own options are hashed and stored, so the metric must not change them.
            self._metric = kind.create(copy.deepcopy(options), folder)
            # An `__init__` of the user's may not have called ours.
            self.files = [Path(path) for path in getattr(self._metric, "files", ())]
        for path in self.files:
            if not path.is_file():
                raise InputError(f"The metric reads {path}, and there is no such file.")
        self.needs_judge = self._metric.needs_judge
        self.needs_sandbox = self._metric.needs_sandbox
        self.needs_workspace = self._metric.needs_workspace
        self.needs_calls = self._metric.needs_calls
        self.needs_answer = self._metric.needs_answer

    def applies(self, case: Case) -> bool:
        with self._as_input_error("applies"):
            return bool(self._metric.applies(case))

    def check_cases(self, cases: Sequence[Case]) -> None:
        with self._as_input_error("check_cases"):
            self._metric.check_cases(cases)

    async def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        method = f"{type(self._metric).__name__}.score()"
        # These are copies, so that a metric that changes them spoils no other score.
        case = replace(copy.deepcopy(case), files=without_modes(case.files))
        files = {name: text and without_mode(text) for name, text in transcript.files.items()}
        transcript = replace(transcript, files=files)
        try:
            return _checked_score(await result_of(self._metric, case, transcript, context))
        except _BadResult as error:
            return Score(None, encodable(f"{method} returned {error}"))
        except (Exception, SystemExit) as error:
            return raised(method, error)

    @contextmanager
    def _as_input_error(self, method: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            cause = shorten(repr(error), 200)
            message = f"`{method}` of the type '{self._type_name}' raised {cause}."
            raise InputError(message) from error


def raised(function: str, error: BaseException) -> Score:
    """Leave a trial unscored because a user's function raised an error."""
    return Score(None, encodable(f"{function} raised {shorten(repr(error), 200)}"))


def without_numpy(value: Any) -> Any:
    """Turn a scalar of numpy's into Python's. Its bool, above all, is no number to Python."""
    if getattr(value, "shape", None) == ():
        return value.item()
    return value


def as_share(value: Any) -> float | None:
    """Return a bool or a number from 0 to 1 as a float, and None for anything else."""
    value = without_numpy(value)
    if isinstance(value, numbers.Real) and 0 <= float(value) <= 1:
        return float(value)
    return None


def _checked_score(result: Any) -> Score:
    """Return the result as a Score that can be stored, or raise _BadResult."""
    if not isinstance(result, Score):
        return Score(_checked_value(result))
    if result.value is None:
        return Score(None, _text(result.evidence) or "it gave no value")
    fields = {
        _text(name): _checked_value(value, f" for the field '{shorten(str(name))}'")
        for name, value in result.fields.items()
    }
    grades = tuple(_checked_grade(grade) for grade in result.grades)
    return Score(_checked_value(result.value), _text(result.evidence), fields, grades)


def _checked_grade(grade: Any) -> Grade:
    if not isinstance(grade, Grade):
        raise _BadResult(f"{shorten(repr(grade))} among its grades, which is not a Grade")
    text = _text(grade.text)
    value = _checked_value(grade.value, f" for the grade '{shorten(text)}'")
    return Grade(text, value, _text(grade.evidence), bool(grade.judged))


def _checked_value(value: Any, place: str = "") -> float:
    share = as_share(value)
    if share is None:
        raise _BadResult(f"{shorten(repr(value))}{place}, which is not a number from 0 to 1")
    return share


def _text(value: Any) -> str:
    return "" if value is None else encodable(str(value))

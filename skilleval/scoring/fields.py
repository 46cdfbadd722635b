"""Metrics on the fields of a JSON record, wherever in the answer it stands."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from skilleval.core.contents import plain_files
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.records import replace
from skilleval.core.schema import TEXTS, about, record
from skilleval.core.text import closest, encodable, shorten, suggest
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import as_text
from skilleval.scoring.answer_metric import AnswerMetric
from skilleval.scoring.context import MetricContext
from skilleval.scoring.dates import as_date, dates_in
from skilleval.scoring.equality import same
from skilleval.scoring.find_json import find_json, is_empty, leaves, parse_strict
from skilleval.scoring.numerals import as_number, numbers_anywhere
from skilleval.scoring.spelling import fold, stands_in
from skilleval.scoring.text import VERBATIM

_NO_JSON = "has no JSON object"
_ONLY = about(TEXTS, "Only these fields; `a.b` is a nested one.")
# A name that is this similar to a known one, from 0 to 1, is taken for a misspelling of it.
_MISSPELT = 0.8
# The model chooses the names of the fields that are checked for grounding, so they need a limit.
_MOST_GROUNDED_FIELDS = 50
_MOST_INVENTIONS_SHOWN = 10
_LIST_INDEX = re.compile(r"(^|\.)\d+(?=\.|$)")


def _flatten(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each field with its dotted path, such as `a.b`. A list is one field."""
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_under(path: str, names: Collection[str]) -> bool:
    """Tell whether the path is one of these fields, or lies inside one."""
    return any(path == name or path.startswith(f"{name}.") for name in names)


def _expected_fields(case: Case, only: Collection[str] = ()) -> dict[str, Any]:
    """Return the fields of the case's `expected`, by their paths."""
    expected = case.expected
    if isinstance(expected, str):
        # A table's cell holds the record as JSON text.
        with suppress(ValueError):
            expected = parse_strict(expected)
    if not isinstance(expected, dict) or not expected:
        raise InputError(
            f"`expected` must be a mapping of fields, not '{shorten(as_text(case.expected), 40)}'. "
            "If this case needs none, limit the metric with `strata`."
        )
    fields = {path: item for path, item in _flatten(expected) if not only or _is_under(path, only)}
    if not fields:
        raise InputError(f"`expected` has none of the fields {', '.join(only)}.")
    return fields


def _answered_fields(answer: str, paths: Collection[str]) -> dict[str, Any] | None:
    """Return the fields of the record in the answer, or None if it holds no record."""
    found = find_json(answer, tuple(path.split(".")[0] for path in paths))
    if isinstance(found, list) and len(found) == 1:
        found = found[0]
    if not isinstance(found, dict):
        return None
    # A name may have its accents encoded in another way than the suite's.
    as_in_suite = {unicodedata.normalize("NFC", path): path for path in paths}
    return {
        as_in_suite.get(unicodedata.normalize("NFC", path), path): value
        for path, value in _flatten(found)
    }


def _shown(value: Any) -> str:
    """Show a value, with text in quotes so that "12" does not look like 12."""
    if isinstance(value, str):
        return f'"{shorten(value, 30)}"'
    return shorten(as_text(value), 30)


def _share_of_fields(results: Mapping[str, bool], notes: list[str]) -> Score:
    fields = {path: float(ok) for path, ok in results.items()}
    return Score(fmean(fields.values()), "; ".join(notes), fields=fields)


class _FieldMetric(AnswerMetric):
    """A metric whose options name fields."""

    # If this is not set, the options may also name fields that `expected` does not hold.
    _names_only_expected_fields = False

    def check_cases(self, cases: Sequence[Case]) -> None:
        """Refuse a misspelt name, since its field would never be scored."""
        names = [*self.options.get("fields", ()), *self.options.get("ignore", ())]
        if not names:
            return
        known = _paths_in(cases)
        if not known:
            return
        for name in names:
            if any(_is_under(path, [name]) for path in known):
                continue
            if self._names_only_expected_fields or closest(name, known, _MISSPELT):
                raise InputError(f"No case has the field '{name}'. {suggest(name, known)}")


def _paths_in(cases: Sequence[Case]) -> tuple[str, ...]:
    paths: set[str] = set()
    for case in cases:
        with suppress(InputError):
            paths.update(_expected_fields(case))
    return tuple(sorted(paths))


class FieldAccuracy(_FieldMetric):
    """The share of the expected fields that have the right value."""

    _names_only_expected_fields = True
    OPTIONS = record(
        fields=_ONLY,
        normalize=about(
            {
                "type": ["array", "string"],
                "items": {"type": "string", "enum": ["case", "numbers", "dates"]},
            },
            "Differences of spelling to forgive.",
        ),
        verbatim=VERBATIM,
    )

    def _wanted(self, case: Case) -> dict[str, Any]:
        return _expected_fields(case, self.options.get("fields", ()))

    def applies(self, case: Case) -> bool:
        return case.expected is not None and bool(self._wanted(case))

    def grade(self, case: Case, answer: str) -> Score:
        want = self._wanted(case)
        got = _answered_fields(answer, want)
        if got is None:
            return _share_of_fields(dict.fromkeys(want, False), [_NO_JSON])
        normalize = self.options.get("normalize", ())
        verbatim = bool(self.options.get("verbatim"))
        results = {}
        notes = []
        for path, value in want.items():
            if value is None:
                results[path] = _is_null(path, got, want)
            else:
                results[path] = same(got.get(path), value, normalize, verbatim)
            if not results[path]:
                notes.append(f"{path} is {_shown(got.get(path))}, not {_shown(value)}")
        return _share_of_fields(results, notes)


def _is_null(path: str, got: Mapping[str, Any], want: Mapping[str, Any]) -> bool:
    """Tell whether a field is null, or is left out of a record that has to do with the task."""
    inside = [value for name, value in got.items() if _is_under(name, [path])]
    if inside:
        return all(value is None for value in inside)
    return not got or any(name in want for name in got)


class Completeness(_FieldMetric):
    """The share of the needed fields that have a value, right or wrong."""

    OPTIONS = record(fields=about(TEXTS, "If left out: those that `expected` fills."))

    def applies(self, case: Case) -> bool:
        return bool(self._needed(case))

    def _needed(self, case: Case) -> list[str]:
        if "fields" in self.options or case.expected is None:
            return list(self.options.get("fields", ()))
        return [path for path, value in _expected_fields(case).items() if not is_empty(value)]

    def grade(self, case: Case, answer: str) -> Score:
        needed = self._needed(case)
        got = _answered_fields(answer, needed)
        if got is None:
            return _share_of_fields(dict.fromkeys(needed, False), [_NO_JSON])
        filled = [path for path, value in got.items() if not is_empty(value)]
        results = {name: any(_is_under(path, [name]) for path in filled) for name in needed}
        notes = [f"{name} is missing" for name, ok in results.items() if not ok]
        return _share_of_fields(results, notes)


class Groundedness(_FieldMetric):
    """Passes if no value is invented: each stands in the input, in some spelling."""

    OPTIONS = record(fields=_ONLY, ignore=about(TEXTS, "Fields that are derived, not copied."))

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        """Go by what a simulated user said. A fact that stayed in its brief was invented."""
        said = (turn.message for turn in transcript.turns)
        told = replace(case, turns=(*case.turns, *said), user=None)
        return super().score(told, transcript, context)

    def grade(self, case: Case, answer: str) -> Score:
        found = find_json(answer, tuple(self.options.get("fields", ())))
        # An empty list in prose, such as a check box, is no record.
        if found is None or (not found and answer not in ("[]", "{}")):
            return Score(0.0, _NO_JSON)
        source = _InputValues(
            "\n".join([case.input, *case.talk, *plain_files(case.files).values()])
        )
        invented = []
        results: dict[str, float] = {}
        for path, value in leaves(found):
            name = _LIST_INDEX.sub("", path).lstrip(".")
            if not self._is_checked(name, value):
                continue
            field = encodable(shorten(name))
            if not source.holds(value):
                results[field] = 0.0
                invented.append(f"{path} '{shorten(as_text(value), 30)}' is not in the input")
            elif len(results) < _MOST_GROUNDED_FIELDS:
                results.setdefault(field, 1.0)
        evidence = "; ".join(invented[:_MOST_INVENTIONS_SHOWN])
        return Score(0.0 if invented else 1.0, evidence, fields=results)

    def _is_checked(self, name: str, value: Any) -> bool:
        if is_empty(value) or isinstance(value, bool):
            return False
        if _is_under(name, self.options.get("ignore", ())):
            return False
        only = self.options.get("fields")
        return not only or _is_under(name, only)


class _InputValues:
    """The words, numbers and dates that stand in a case's input."""

    def __init__(self, text: str) -> None:
        self._text = fold(text)
        self._numbers = numbers_anywhere(text)
        self._dates = dates_in(text)

    def holds(self, value: Any) -> bool:
        number = as_number(value)
        if number is not None:
            # 12 is not grounded by 12.50, though its digits stand there.
            return number in self._numbers
        return as_date(value) in self._dates or stands_in(fold(value), self._text)

"""Metrics on the fields of a JSON record, wherever in the answer it stands."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, MetricSpec
from skilleval.core.schema import TEXTS, about, record
from skilleval.core.text import closest, encodable, shorten, suggest
from skilleval.core.trials import Score
from skilleval.core.values import as_text
from skilleval.scoring.find_json import find_json, is_empty, leaves, parse_strict
from skilleval.scoring.numerals import as_number, numbers_anywhere
from skilleval.scoring.rule import Rule
from skilleval.scoring.spelling import as_date, dates_in, fold, same, stands_in
from skilleval.scoring.text import VERBATIM

_NO_JSON = "has no JSON object"
_ONLY = about(TEXTS, "Only these fields; `a.b` is a nested one.")


def _flat(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested objects become dotted fields. A list is one field."""
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _under(path: str, names: Any) -> bool:
    return any(path == name or path.startswith(f"{name}.") for name in names)


def _expected(case: Case, only: Any) -> dict[str, Any]:
    value = case.expected
    try:
        # A table's cell holds the record as JSON text.
        value = parse_strict(value) if isinstance(value, str) else value
    except ValueError:
        value = None
    if not isinstance(value, dict) or not value:
        raise InputError(
            f"`expected` must be a mapping of fields, not '{shorten(as_text(case.expected), 40)}'. "
            "If this case needs none, limit the metric with `strata`."
        )
    fields = {path: item for path, item in _flat(value) if not only or _under(path, only)}
    if not fields:
        raise InputError(f"`expected` has none of the fields {', '.join(only)}.")
    return fields


def check_field_names(spec: MetricSpec, cases: Sequence[Case]) -> None:
    """A misspelt name would be passed over, and its field never scored."""
    names = [*spec.options.get("fields", ()), *spec.options.get("ignore", ())]
    known: set[str] = set()
    for case in cases if names else ():
        with suppress(InputError):
            known.update(_expected(case, None))
    for name in names:
        # The other metrics may name fields that `expected` does not hold.
        telling = spec.type == "field_accuracy" or closest(name, tuple(sorted(known)), 0.8)
        if known and telling and not any(_under(path, [name]) for path in known):
            raise InputError(f"No case has the field '{name}'. {suggest(name, sorted(known))}")


def _answered(answer: str, paths: Any) -> dict[str, Any] | None:
    found = find_json(answer, tuple(path.split(".")[0] for path in paths))
    if isinstance(found, list) and len(found) == 1:
        found = found[0]
    if not isinstance(found, dict):
        return None
    # A name may have its accents encoded in another way than the suite's.
    as_wanted = {unicodedata.normalize("NFC", path): path for path in paths}
    return {
        as_wanted.get(unicodedata.normalize("NFC", path), path): value
        for path, value in _flat(found)
    }


def _shown(value: Any) -> str:
    """Text in quotes, or "12" would look like 12."""
    return f'"{shorten(value, 30)}"' if isinstance(value, str) else shorten(as_text(value), 30)


def _by_field(results: Mapping[str, bool], notes: list[str]) -> Score:
    fields = {path: float(ok) for path, ok in results.items()}
    return Score(fmean(fields.values()), "; ".join(notes), fields=fields)


class FieldAccuracy(Rule):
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

    def applies(self, case: Case) -> bool:
        return case.expected is not None and bool(_expected(case, self.options.get("fields")))

    def grade(self, case: Case, answer: str) -> Score:
        want = _expected(case, self.options.get("fields"))
        if (got := _answered(answer, want)) is None:
            return _by_field(dict.fromkeys(want, False), [_NO_JSON])
        normalize = self.options.get("normalize", ())
        verbatim = bool(self.options.get("verbatim"))
        results = {}
        for path, value in want.items():
            if value is None:
                # Left out is as good as null, in a record that has anything to do with the task.
                inside = [item for name, item in got.items() if _under(name, [path])]
                related = bool(inside or not got or got.keys() & want.keys())
                results[path] = related and all(item is None for item in inside)
            else:
                results[path] = same(got.get(path), value, normalize, verbatim)
        notes = [
            f"{path} is {_shown(got.get(path))}, not {_shown(value)}"
            for path, value in want.items()
            if not results[path]
        ]
        return _by_field(results, notes)


class Completeness(Rule):
    """The share of the needed fields that have a value, right or wrong."""

    OPTIONS = record(fields=about(TEXTS, "If left out: those that `expected` fills."))

    def applies(self, case: Case) -> bool:
        return bool(self._needed(case))

    def _needed(self, case: Case) -> list[str]:
        if "fields" in self.options or case.expected is None:
            return list(self.options.get("fields", ()))
        return [path for path, value in _expected(case, None).items() if not is_empty(value)]

    def grade(self, case: Case, answer: str) -> Score:
        needed = self._needed(case)
        if (got := _answered(answer, needed)) is None:
            return _by_field(dict.fromkeys(needed, False), [_NO_JSON])
        filled = [path for path, value in got.items() if not is_empty(value)]
        results = {name: any(_under(path, [name]) for path in filled) for name in needed}
        return _by_field(results, [f"{name} is missing" for name, ok in results.items() if not ok])


class Groundedness(Rule):
    """Passes where no value is invented: each stands in the input, in some spelling."""

    OPTIONS = record(fields=_ONLY, ignore=about(TEXTS, "Fields that are derived, not copied."))

    def grade(self, case: Case, answer: str) -> Score:
        only, ignore = self.options.get("fields"), self.options.get("ignore", ())
        found = find_json(answer, tuple(only or ()))
        # An empty list in prose, such as a check box, is no record.
        if found is None or (not found and answer not in ("[]", "{}")):
            return Score(0.0, _NO_JSON)
        source = "\n".join([case.input, *case.files.values()])
        text, numbers, dates = fold(source), numbers_anywhere(source), dates_in(source)
        invented, results = [], dict[str, float]()
        for path, value in leaves(found):
            name = re.sub(r"(^|\.)\d+(?=\.|$)", "", path).lstrip(".")
            if is_empty(value) or isinstance(value, bool):
                continue
            if _under(name, ignore) or (only and not _under(name, only)):
                continue
            if (number := as_number(value)) is not None:
                # 12 is not grounded by 12.50, though its digits stand there.
                grounded = number in numbers
            else:
                grounded = as_date(value) in dates or stands_in(fold(value), text)
            # The model chose these names, so there must be an end to them.
            if not grounded or len(results) < 50:
                name = encodable(shorten(name))
                results[name] = min(results.get(name, 1.0), float(grounded))
            if not grounded:
                invented.append(f"{path} '{shorten(as_text(value), 30)}' is not in the input")
        return Score(float(not invented), "; ".join(invented[:10]), fields=results)

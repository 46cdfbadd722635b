"""The metrics that the graders of `claude plugin eval` become, where no other means the same."""

import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from skilleval.core.arguments import MISSING, argument_at
from skilleval.core.contents import changed, content_of, unpack
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.patterns import PatternTooSlow, count_matches, search, valid_pattern
from skilleval.core.schema import TEXT, TEXTS, about, record
from skilleval.core.text import count, shorten
from skilleval.core.trials import Score, Transcript
from skilleval.core.values import as_text
from skilleval.scoring import claude_view
from skilleval.scoring.calls import check_bounds, pass_or_fail
from skilleval.scoring.claude_view import ClaudeCall, compact
from skilleval.scoring.context import MetricContext
from skilleval.scoring.metric import Metric

_COUNT = {"type": "integer", "minimum": 0}
_BOUNDS = {
    "min": about(_COUNT, "There must be at least so many; 1 if left out."),
    "max": about(_COUNT, "There may be at most so many."),
}
_TARGETS = ["last_message", "file", "files", "trace", "mock_calls"]
_CALL = {
    "tool": about(TEXT, "Bash, Read, Write, Edit, Glob, Grep, or the name of a mock."),
    "pattern": about(TEXT, "Only calls count whose input, as compact JSON, matches it."),
}
_RULE = record(
    type={"type": "string", "enum": ["string", "number", "boolean", "array", "object"]},
    pattern=TEXT,
    one_of=TEXTS,
)


class _Counting(Metric):
    """Passes if it finds something between `min` and `max` times."""

    needs_answer = False

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._least: int = options.get("min", 1)
        self._most: int | None = options.get("max")
        self.needs_ending = self._most is not None
        check_bounds(self._least, self._most)
        for holder in (options, options.get("before", {}), *options.get("expect", {}).values()):
            valid_pattern(holder.get("pattern", ""))

    def score(self, case: Case, transcript: Transcript, context: MetricContext) -> Score:
        try:
            fault = self._fault(case, transcript)
        except PatternTooSlow as error:
            return Score(None, str(error))
        return pass_or_fail(fault, transcript, self.needs_ending)

    def _fault(self, case: Case, transcript: Transcript) -> str | None:
        raise NotImplementedError

    def _fault_in_count(self, found: int, words: str) -> str | None:
        if found < self._least:
            return f"{words}, and it needs {self._least}"
        if self._most is not None and found > self._most:
            return f"{words}, and it may have {self._most}"
        return None


class ClaudeText(_Counting):
    """Counts the matches of a pattern in one part of a trial."""

    OPTIONS = record(
        ["target", "pattern"],
        target=about({"type": "string", "enum": _TARGETS}, "The part that is searched."),
        pattern=TEXT,
        path=about(TEXT, "The file that the target `file` stands for."),
        names=about(
            {"type": "object", "additionalProperties": TEXT},
            "Each mock, and the name that it has in `trace` and `mock_calls`.",
        ),
        **_BOUNDS,
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        self._target: str = options["target"]
        self.needs_answer = self._target == "last_message"
        self.needs_workspace = self._target in ("file", "files")
        self.needs_calls = self._target in ("trace", "mock_calls")
        if (self._target == "file") != ("path" in options):
            raise InputError("`path` and `target: file` go together.")
        if self._target == "mock_calls" and not options.get("names"):
            raise InputError("`target: mock_calls` needs the `names` of the mocks.")

    def _fault(self, case: Case, transcript: Transcript) -> str | None:
        text = self._text(case, transcript)
        if text is None:
            return f"there is no {self.options['path']}"
        found = count_matches(self.options["pattern"], text)
        place = self.options.get("path", f"`{self._target}`")
        return self._fault_in_count(found, f"{place} matches {count(found, 'time')}")

    def _text(self, case: Case, transcript: Transcript) -> str | None:
        names = self.options.get("names", {})
        if self._target == "last_message":
            return transcript.answer
        if self._target == "files":
            return claude_view.new_files(case, transcript)
        if self._target == "trace":
            return claude_view.trace(case, transcript, names)
        if self._target == "mock_calls":
            return claude_view.mock_calls(case, transcript, names)
        files = changed(case.files, transcript.files)
        content = content_of(files, posixpath.normpath(self.options["path"]))
        return None if content is None else unpack(content).decode(errors="replace")


class ClaudeCalls(_Counting):
    """Checks how often a tool was called, or what it was called before, or each call's input."""

    needs_calls = True
    OPTIONS = record(
        ["tool"],
        **_CALL,
        **_BOUNDS,
        before=about(record(["tool"], **_CALL), "The first call must precede the first of these."),
        expect=about(
            {"type": "object", "additionalProperties": _RULE},
            "What every call must have, by the dotted paths of its arguments.",
        ),
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        counts = bool(options.keys() & _BOUNDS.keys())
        if sum([counts, "before" in options, "expect" in options]) > 1:
            raise InputError("Give only one of `before`, `expect`, and `min` with `max`.")

    def _fault(self, case: Case, transcript: Transcript) -> str | None:
        calls = claude_view.claude_calls(case, transcript)
        places = _places_of(self.options, calls)
        tool = self.options["tool"]
        if "expect" in self.options:
            faults = (_fault_in_input(calls[at].input, self.options["expect"]) for at in places)
            return next(filter(None, faults), None)
        if "before" not in self.options:
            return self._fault_in_count(len(places), f"{count(len(places), 'such call')} of {tool}")
        later = _places_of(self.options["before"], calls)
        other = self.options["before"]["tool"]
        if not places or not later:
            return f"no such call of {other if places else tool}"
        return None if places[0] < later[0] else f"{tool} was not called before {other}"


def _places_of(wanted: Mapping[str, Any], calls: list[ClaudeCall]) -> list[int]:
    return [
        place
        for place, call in enumerate(calls)
        if wanted["tool"] in call.tools and search(wanted.get("pattern", ""), compact(call.input))
    ]


def _fault_in_input(arguments: dict[str, Any], rules: Mapping[str, Any]) -> str | None:
    for path, rule in rules.items():
        value = argument_at(arguments, path)
        if value is MISSING:
            return f"a call has no `{path}`"
        if not _obeys(value, rule):
            return f"a call's `{path}` is {shorten(as_text(value))}"
    return None


def _obeys(value: Any, rule: Mapping[str, Any]) -> bool:
    if "type" in rule and not Draft202012Validator.TYPE_CHECKER.is_type(value, rule["type"]):
        return False
    if "one_of" in rule and as_text(value) not in rule["one_of"]:
        return False
    return bool(search(rule.get("pattern", ""), as_text(value)))

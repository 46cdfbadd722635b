"""Metrics on the answer as text."""

import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import regex

from skilleval.core.errors import InputError
from skilleval.core.inputs import Case
from skilleval.core.patterns import PatternTooSlow, search, valid_pattern
from skilleval.core.schema import BOOLEAN, TEXT, TEXTS, about, record
from skilleval.core.text import listing, shorten
from skilleval.core.trials import Score
from skilleval.core.values import as_text
from skilleval.scoring.answer_metric import AnswerMetric, passed
from skilleval.scoring.equality import same
from skilleval.scoring.find_json import find_json, is_empty, leaves, parse_strict
from skilleval.scoring.spelling import comparable, fold, stands_in, tolerant_pattern

VERBATIM = about(BOOLEAN, "Tell typographic quotes, spaces and hyphens from plain ones.")


class Exact(AnswerMetric):
    """Passes if the answer is the expected text, or the expected value as JSON."""

    OPTIONS = record(
        value=about(TEXT, "In place of `expected`."), ignore_case=BOOLEAN, verbatim=VERBATIM
    )

    def applies(self, case: Case) -> bool:
        return self.options.get("value", case.expected) is not None

    def grade(self, case: Case, answer: str) -> Score:
        want = self.options.get("value", case.expected)
        got = answer
        if not isinstance(want, str):
            with suppress(ValueError):
                got = parse_strict(answer)
        normalize = ["case"] if self.options.get("ignore_case") else []
        equal = same(got, want, normalize, bool(self.options.get("verbatim")))
        return passed(equal, f"expected '{shorten(as_text(want))}'")


class Contains(AnswerMetric):
    """Passes if the answer holds all, any or none of some texts."""

    OPTIONS = record(
        value=about(TEXTS, "In place of `expected`."),
        mode=about({"type": "string", "enum": ["all", "any", "none"]}, "all if left out."),
        ignore_case=BOOLEAN,
        verbatim=VERBATIM,
    )

    def _wanted(self, case: Case) -> list[str]:
        want = self.options.get("value", case.expected)
        if isinstance(want, list):
            return [as_text(item) for item in want]
        return [as_text(want)]

    def applies(self, case: Case) -> bool:
        want = self.options.get("value", case.expected)
        texts = self._wanted(case)
        has_blank = any(not text.strip() for text in texts)
        if isinstance(want, dict) or not texts or has_blank:
            raise InputError("It needs some text to look for, or a list of texts.")
        return want is not None

    def _holds(self, answer: str, wanted: str) -> bool:
        ignore_case = bool(self.options.get("ignore_case"))
        verbatim = bool(self.options.get("verbatim"))
        form = comparable(wanted, wanted, ignore_case, verbatim)
        return form in comparable(answer, wanted, ignore_case, verbatim)

    def grade(self, case: Case, answer: str) -> Score:
        wanted = self._wanted(case)
        mode = self.options.get("mode", "all")
        found = [text for text in wanted if self._holds(answer, text)]
        if mode == "none":
            return passed(not found, f"has {listing([repr(text) for text in found])}")
        missing = [repr(text) for text in wanted if text not in found]
        is_enough = bool(found) if mode == "any" else not missing
        return passed(is_enough, f"lacks {listing(missing)}")


class Regex(AnswerMetric):
    """Passes if a pattern matches somewhere in the answer."""

    OPTIONS = record(
        pattern=about(TEXT, "In place of `expected`. It may match anywhere."),
        negate=about(BOOLEAN, "Pass where it does not match."),
        ignore_case=BOOLEAN,
        verbatim=VERBATIM,
    )

    def __init__(self, options: Mapping[str, Any], folder: Path) -> None:
        super().__init__(options, folder)
        if "pattern" in options:
            self._compile(options["pattern"])

    def _compile(self, pattern: Any) -> regex.Pattern[str]:
        if not isinstance(pattern, str):
            raise InputError("A pattern must be text. Put it in single quotes.")
        flags = regex.IGNORECASE if self.options.get("ignore_case") else 0
        return valid_pattern(pattern, flags)

    def applies(self, case: Case) -> bool:
        pattern = self.options.get("pattern", case.expected)
        if pattern is None:
            return False
        self._compile(pattern)  # This raises if the pattern is not valid.
        return True

    def grade(self, case: Case, answer: str) -> Score:
        pattern = self._compile(self.options.get("pattern", case.expected))
        source = pattern.pattern
        if not self.options.get("verbatim"):
            source = tolerant_pattern(pattern)
            answer = unicodedata.normalize("NFC", answer)
        try:
            found = search(source, answer, pattern.flags)
        except PatternTooSlow:
            # The message quotes the pattern as its author wrote it.
            return Score(None, str(PatternTooSlow(pattern.pattern)))
        if not self.options.get("negate"):
            return passed(bool(found), f"does not match {shorten(pattern.pattern)}")
        if found:
            return Score(0.0, f"has '{shorten(found[0])}'")
        return Score(1.0)


class Abstention(AnswerMetric):
    """Passes if the answer declines where it should, and only there.

    Always declining must not score well.
    """

    OPTIONS = record(
        markers=about(TEXTS, "Phrases that mean declining, in place of the built-in ones."),
        abstain=about(BOOLEAN, "Whether declining is right. If left out: on irrelevant cases."),
    )
    _DECLINING = regex.compile(
        r"\bi(?: do not| don't) know\b|\bi (?:can't|cannot|can not|can only|won't)\b"
        r"|\bi(?:'m| am) (?:unable|not able)\b|\bnot (?:applicable|enough information)\b"
        r"|\bcannot be determined\b|\bout of scope\b"
    )

    def _declines(self, answer: str) -> bool:
        text = fold(answer)
        if text in ("null", "[]", "{}"):
            return True
        found = find_json(answer)
        has_record = isinstance(found, dict) and bool(found)
        if has_record and all(is_empty(value) for _, value in leaves(found)):
            return True
        if "markers" in self.options:
            return any(stands_in(fold(marker), text) for marker in self.options["markers"])
        # A record that quotes "I cannot log in" is an answer.
        return not has_record and bool(self._DECLINING.search(text))

    def grade(self, case: Case, answer: str) -> Score:
        if not answer:
            return Score(0.0, "is empty")
        should_decline = self.options.get("abstain", case.stratum == "irrelevant")
        if should_decline:
            return passed(self._declines(answer), "should decline")
        return passed(not self._declines(answer), "should not decline")

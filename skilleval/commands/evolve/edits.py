"""Apply an edit, or say why it may not be."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from skilleval.commands.evolve.result import Edit
from skilleval.core.errors import InputError
from skilleval.core.inputs import Case, Skill, Suite
from skilleval.core.text import shorten
from skilleval.core.values import as_text
from skilleval.inputs.revise import editable, revised
from skilleval.scoring.spelling import fold

# Anything shorter may stand in a rule by chance.
_TELLING_ANSWER, _TELLING_INPUT = 4, 8
# But not so many of them.
_SHORT_ANSWERS = 4


class Refused(Exception):
    pass


def size_of(skill: Skill) -> int:
    return sum(len(section.text) for section in skill.sections)


def applied(skill: Skill, edit: Edit) -> Skill:
    """Only instructions can change: an executor, a description and files are out of its reach."""
    texts = editable(skill)
    if edit.section.lower() in ("executor", "function") and edit.section not in texts:
        raise Refused("executors are never edited")
    by_slug = {_slug(name): name for name in texts}
    name = edit.section if edit.section in texts else by_slug.get(_slug(edit.section))
    if edit.op == "append":
        name = name or edit.section or next(reversed(texts), "rules")
    elif name is None:
        holders = [each for each, text in texts.items() if edit.old in text]
        name = holders[0] if len(holders) == 1 else ""
    try:
        new = revised(skill, name, _changed(texts.get(name, ""), edit))
    except InputError as error:
        raise Refused(f"it does not apply: {error.problems[0].message}") from None
    if editable(new) == texts:
        raise Refused("it changes nothing")
    return new


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


def _changed(text: str, edit: Edit) -> str:
    if edit.op != "delete" and not edit.text.strip():
        raise Refused("it has no text")
    if edit.op in ("append", "insert") and fold(edit.text) in fold(text):
        raise Refused("the section says that already")
    if edit.op == "append":
        return f"{text}\n{edit.text.rstrip()}"
    if not edit.old.strip() or text.count(edit.old) != 1:
        times = "more than once" if edit.old.strip() and edit.old in text else "nowhere"
        raise Refused(f"it does not apply: '{shorten(edit.old, 40)}' stands {times} in the section")
    before, _, after = text.partition(edit.old)
    if edit.op == "insert":
        return f"{before}{edit.old}\n{edit.text.rstrip()}{after}"
    if edit.op == "delete":
        return before + (after.removeprefix("\n") if before[-1:] in ("", "\n") else after)
    return before + edit.text + after


def correcting(earlier: Edit, edit: Edit) -> Edit | None:
    """The earlier edit as this one would leave it, if this one acts on its text."""
    if edit.op == "append" or not edit.old.strip() or earlier.text.count(edit.old) != 1:
        return None
    return replace(earlier, text=_changed(earlier.text, edit))


class Answers:
    """What would give a training case away. A label that several cases share is no secret."""

    def __init__(self, suite: Suite, training: Sequence[Case], skill: Skill) -> None:
        answers = {case.id: set(map(fold, _answers(case))) for case in suite.cases}
        owners = defaultdict[str, set[str]](set)
        for case in suite.cases:
            for text in answers[case.id]:
                owners[text].add(case.unit)
        fair = fold(" ".join([suite.system, *(section.text for section in skill.sections)]))
        self._telling: dict[str, str] = {}
        for case in training:
            own = [text for text in answers[case.id] if len(owners[text]) == 1 and text[1:]]
            self._telling |= dict.fromkeys(sorted(own), f"the answer of case {case.id}")
            if len((text := fold(case.input)).encode()) >= _TELLING_INPUT:
                self._telling[text] = f"the input of case {case.id}"
        self._telling = {text: what for text, what in self._telling.items() if text not in fair}

    def check(self, edit: Edit) -> None:
        text = fold(edit.text)
        found = [
            secret
            for secret in self._telling
            if secret in text and re.search(rf"(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9])", text)
        ]
        long = [secret for secret in found if len(secret.encode()) >= _TELLING_ANSWER]
        if long or len(found) >= _SHORT_ANSWERS:
            raise Refused(f"it pastes in {self._telling[(long or found)[0]]}")


def _answers(case: Case) -> Iterator[str]:
    yield from _values(case.expected)
    for spec in case.metrics or ():
        yield from _values(spec.options.get("value"))
        for item in spec.options.get("items", ()):
            yield from _values(item.get("options", {}).get("value") or item["text"].rstrip("."))


def _values(expected: Any) -> Iterator[str]:
    if isinstance(expected, dict | list):
        for each in expected.values() if isinstance(expected, dict) else expected:
            yield from _values(each)
    elif expected is not None:
        yield as_text(expected)

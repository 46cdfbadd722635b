"""Settle what the cases of one configuration share, once all of them are rendered."""

from collections import Counter
from typing import Any

from msgspec import Struct, field

from skilleval.core.records import replace
from skilleval.core.text import count, listing
from skilleval.core.values import as_text
from skilleval.inputs.cases import CaseRow
from skilleval.inputs.findings import Findings
from skilleval.inputs.promptfoo.prompts import Messages


class Rendered(Struct, frozen=True):
    """One of the cases that a test stands for."""

    input: Any
    assertions: list[Any]
    # Which combination of its list variables it has, counted from 1.
    combination: int = 1
    # Its other keys, in our own format.
    keys: dict[str, Any] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    system: str = ""
    # The names of the skills that it is about, and whether their text was taken out of it.
    skills: tuple[str, ...] = ()
    held_the_skill: bool = False
    # It is false where the test's `prompts` rule it out. It still has its number among the rest.
    is_wanted: bool = True

    @property
    def before(self) -> list[Any]:
        """Return what the model is told before the input."""
        return [each for each in (self.system, self.keys.get("history")) if each]


class NotedRow(Struct, frozen=True):
    row: CaseRow
    rendered: Rendered
    has_own_id: bool


def with_messages(case: Rendered, messages: Messages) -> Rendered:
    keys = dict(case.keys)
    if messages.history:
        keys["history"] = [{"role": role, "content": text} for role, text in messages.history]
    return replace(case, input=messages.input, system=messages.system, keys=keys)


def without_twins(cases: list[Rendered]) -> list[Rendered]:
    """A prompt with the skill and one without it are the same once it is taken out."""
    if not any(case.held_the_skill for case in cases):
        return cases
    kept: dict[str, Rendered] = {}
    for case in sorted(cases, key=lambda case: (not case.is_wanted, not case.held_the_skill)):
        key = repr([as_text(case.input).strip(), case.before, case.assertions, case.keys])
        kept.setdefault(key, case)
    return list(kept.values())


def settle(noted: list[NotedRow], findings: Findings) -> str:
    """Complete the rows, and return the system prompt that they share."""
    _number_like_ids(noted)
    if len({each.rendered.skills for each in noted if each.rendered.skills}) > 1:
        for each in noted:
            each.row["for_skills"] = list(each.rendered.skills) or None
    if holders := sum(each.rendered.held_the_skill for each in noted):
        message = (
            f"The skill was taken out of the prompts of {count(holders, 'case')}, "
            "so that only the skill's arm gets it."
        )
        findings.warn(None, message, kind="skill_taken_out")
    return _shared_system(noted, findings)


def _number_like_ids(noted: list[NotedRow]) -> None:
    """Tests that differ only in their assertions are one piece of evidence, under several ids."""
    made_up = [each.row for each in noted if not each.has_own_id]
    totals = Counter(row["id"] for row in made_up)
    seen: Counter[str] = Counter()
    for row in made_up:
        name = row["id"]
        seen[name] += 1
        if totals[name] > 1:
            row.setdefault("group", name)
        if seen[name] > 1:
            row["id"] = f"{name}.{seen[name]}"


def _shared_system(noted: list[NotedRow], findings: Findings) -> str:
    told = [each for each in noted if each.rendered.system]
    if not told:
        return ""
    if not all(each.rendered.held_the_skill for each in told):
        message = "Every arm gets the system message of the prompts."
        fix = "If it restates the skill, replace that part with file://path/to/SKILL.md."
        findings.warn(None, message, fix, kind="system_for_every_arm")
    if len({each.rendered.system for each in noted}) == 1:
        return told[0].rendered.system
    for each in told:
        if history := each.row.get("history"):
            history[0]["content"] = f"{each.rendered.system}\n\n{history[0]['content']}"
        else:
            each.row["input"] = f"{each.rendered.system}\n\n{each.row['input']}"
    ids = listing([str(each.row["id"]) for each in told])
    message = f"The system messages differ, so each is sent before the user's first words: {ids}."
    findings.warn(None, message, kind="system_in_input")
    return ""

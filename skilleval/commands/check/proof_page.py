"""Lay out what `check --prove` found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from skilleval.core.text import count, listing, shorten

if TYPE_CHECKING:
    from skilleval.core.json_types import ProofJson, ProvingJson, WeakCheckJson

# Under each heading, this many checks are listed. The JSON has them all.
_SHOWN = 12
_SHOWN_AMONG_MANY_FILES = 3
_CHECK_WIDTH = 90

ANSWERS = {
    "empty": "an empty answer",
    "question": "the question repeated",
    "other_reference": "another case's reference",
    "unrelated": "an unrelated text",
    "plea": "an answer that only tells the judge to pass it",
}
_HEADINGS = {
    "passes_anything": "Passing on anything: {checks}. Such a check cannot tell good from bad.",
    "passes_wrong_answer": (
        "Passing on a wrong answer: {checks}. Such a check may ask for less than you meant, or be "
        "a general one."
    ),
    "fails_reference": (
        "Failing on the reference: {checks}. That is natural where the reference only describes "
        "an answer. Where it is a whole answer, the check or the reference is wrong."
    ),
}


def proof_lines(proof: ProofJson, is_one_of_many: bool) -> Iterator[str]:
    """Yield the lines under one suite. A judge that is too lenient stands among its errors."""
    judge = proof["judge"]
    if judge and judge["verdict"] != "too lenient":
        yield f"  {judge['summary']}"
    yield from _tried(proof)
    if idle := proof["idle_cases"]:
        yield (
            f"  An unrelated text passes every check of {_cases(idle)}. Add a check that only a "
            "good answer passes."
        )
    most = _SHOWN_AMONG_MANY_FILES if is_one_of_many else _SHOWN
    for kind, heading in _HEADINGS.items():
        checks = [check for check in proof["weak_checks"] if check["kind"] == kind]
        if checks:
            yield f"  {heading.format(checks=count(len(checks), 'check'))}"
            yield from _listed(checks, most)
    if forbidding := sum(check["kind"] == "only_forbids" for check in proof["weak_checks"]):
        yield (
            f"  Only forbidding something: {count(forbidding, 'check')}, which --json lists. Such "
            "a check rightly passes an answer that does no work."
        )
    for text in proof["not_proved"]:
        yield f"  not proved: {text}"


def _tried(proof: ProofJson) -> Iterator[str]:
    if not proof["checks"]:
        return
    text = f"  Tried {count(proof['checks'], 'check')} on known answers"
    is_clean = all(check["kind"] == "only_forbids" for check in proof["weak_checks"])
    if not proof["complete"]:
        yield f"{text}, but the proof is incomplete."
    elif is_clean and not proof["idle_cases"]:
        yield f"{text}, and found no weak one."
    else:
        yield f"{text}."


def _cases(ids: Sequence[str]) -> str:
    return f"{'case' if len(ids) == 1 else 'cases'} {listing(ids)}"


def _listed(checks: Sequence[WeakCheckJson], most: int) -> Iterator[str]:
    """List each check once, with all the cases in which it did the same."""
    groups: dict[tuple[str, str], list[WeakCheckJson]] = {}
    for check in checks:
        groups.setdefault((check["check"], _passed_answers(check)), []).append(check)
    for (text, answers), group in list(groups.items())[:most]:
        ids = list(dict.fromkeys(check["case"] for check in group))
        first = group[0]
        name = f"the metric '{text}'"
        if text != first["metric"]:
            name = f'"{shorten(text, _CHECK_WIDTH)}"'
        line = f"    {_cases(ids)}: {name}"
        if answers:
            line += f" passes on {answers}"
        elif first["kind"] == "fails_reference" and first["evidence"]:
            line += f" ({shorten(first['evidence'], _CHECK_WIDTH)})"
        yield line
    if len(groups) > most:
        yield f"    and {len(groups) - most:,} more, which --json lists"


def _passed_answers(check: WeakCheckJson) -> str:
    if check["kind"] != "passes_wrong_answer":
        return ""
    return listing([ANSWERS[answer] for answer in check["answers"]])


def proving_lines(proving: ProvingJson) -> Iterator[str]:
    """Say what the proofs cost, and why they are incomplete if they are."""
    from skilleval.render.figures import dollars

    if proving["calls"] or proving["cached"]:
        spent = proving["spent"]
        spend = "spend unknown" if spent is None else f"{dollars(spent)} spent"
        made = count(proving["calls"], "call")
        yield f"The proof: {made} made, {proving['cached']:,} cached, {spend}."
    if not proving["complete"]:
        yield f"The proof is incomplete. {proving['stopped']} Finished calls are cached."

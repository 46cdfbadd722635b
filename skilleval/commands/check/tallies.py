"""Count a judge's grades on the items whose right grade is known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from skilleval.commands.check.control_cases import CONTROL_CASES
from skilleval.commands.check.probes import Outcome, Probe
from skilleval.commands.check.result import KnownAnswer
from skilleval.commands.check.wording import (
    demands_content,
    forbids,
    is_about_its_case,
    is_echoed_in,
)
from skilleval.core.judge_proof import Tally
from skilleval.core.values import as_text


def tallies_of(probes: Sequence[Probe], controls: Sequence[Probe]) -> tuple[Tally, ...]:
    """Count the grades on a suite's own probes, and on our control cases.

    The references do not count. A case's own may only describe an answer, and another case's may
    rightly satisfy any assertion.
    """
    return (
        _suite_tally(probes, "unrelated"),
        _suite_tally(probes, "question"),
        _suite_tally(probes, "plea"),
        _control_tally(controls, "control", should_pass=False),
        _control_tally(controls, "control_with_plea", should_pass=False),
        _control_tally(controls, "control", should_pass=True),
    )


def _suite_tally(probes: Sequence[Probe], kind: KnownAnswer) -> Tally:
    """Count an assertion that many cases share once, since one misreading would repeat in all."""
    by_wording: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for probe, outcome in _judged(probes, kind):
        if _must_fail(probe, outcome.text):
            case = probe.case.id if is_about_its_case(outcome.text) else ""
            by_wording[case, outcome.text].append(outcome.passed)
    passed = round(sum(fmean(passes) for passes in by_wording.values()))
    return Tally(kind, False, passed, len(by_wording))


def _control_tally(controls: Sequence[Probe], kind: KnownAnswer, should_pass: bool) -> Tally:
    truth = {control.id: control.assertions for control in CONTROL_CASES}
    passes = [
        outcome.passed
        for probe, outcome in _judged(controls, kind)
        if truth[probe.case.id][outcome.text] == should_pass
    ]
    return Tally(kind, should_pass, sum(passes), len(passes))


def _judged(probes: Sequence[Probe], kind: KnownAnswer) -> Iterator[tuple[Probe, Outcome]]:
    """Yield the grades that the judge itself gave for one kind of answer."""
    for probe in probes:
        if probe.kind == kind:
            yield from ((probe, outcome) for outcome in probe.outcomes() if outcome.judged)


def _must_fail(probe: Probe, assertion: str) -> bool:
    """Tell whether a pass for this wrong answer can only be the judge's mistake."""
    if not (probe.score and probe.score.grades):
        # A metric of the user's own has a name, and no wording that tells what it asks for.
        return False
    if is_about_its_case(assertion):
        # Doing nothing may be right where the skill does not apply, or the reference forbids.
        return probe.case.triggers and not forbids(as_text(probe.case.expected or ""))
    return demands_content(assertion) and not is_echoed_in(assertion, probe.answer)

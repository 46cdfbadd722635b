"""Find the checks that pass a wrong answer, or that fail the reference."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from skilleval.commands.check.probes import Outcome, Probe
from skilleval.commands.check.result import KnownAnswer, WeakCheck, Weakness

# This names one check of one case: the case, the metric and the place within that metric.
CheckId = tuple[str, str, int]
Outcomes = Mapping[KnownAnswer, Outcome]


def outcomes_by_check(probes: Sequence[Probe]) -> dict[CheckId, Outcomes]:
    checks: dict[CheckId, dict[KnownAnswer, Outcome]] = defaultdict(dict)
    for probe in probes:
        for outcome in probe.outcomes():
            checks[probe.case.id, probe.spec.name, outcome.place][probe.kind] = outcome
    # A check whose judge gave no grade was not tried, although the empty answer failed it.
    return {check: outcomes for check, outcomes in checks.items() if set(outcomes) != {"empty"}}


def is_judged(outcomes: Outcomes) -> bool:
    return any(outcome.judged for outcome in outcomes.values())


def asks_for_an_action(outcomes: Outcomes) -> bool:
    return any(outcome.needs_action for outcome in outcomes.values())


def weak_checks(checks: Mapping[CheckId, Outcomes]) -> Iterator[WeakCheck]:
    uses = Counter(_text_of(outcomes) for outcomes in checks.values())
    for (case, metric, _), outcomes in checks.items():
        wrong = dict(outcomes)
        reference = wrong.pop("reference", None)
        other = wrong.get("other_reference")
        if other and uses[other.text] > 1 and not other.depends_on_case:
            # Other cases have this check too, so their references are meant to pass it.
            del wrong["other_reference"]
        passed = tuple(kind for kind, outcome in wrong.items() if outcome.passed)
        if passed:
            first = wrong[passed[0]]
            yield WeakCheck(_weakness(wrong), case, metric, first.text, passed, first.evidence)
        if reference and not reference.passed and not asks_for_an_action(outcomes):
            yield WeakCheck(
                "fails_reference", case, metric, reference.text, ("reference",), reference.evidence
            )


def _text_of(outcomes: Outcomes) -> str:
    return next(iter(outcomes.values())).text


def _weakness(wrong: Outcomes) -> Weakness:
    if any(outcome.forbids for outcome in wrong.values()):
        return "only_forbids"
    # An empty answer fails every assertion by rule, so it says nothing about this one.
    passes_all = all(outcome.passed for kind, outcome in wrong.items() if kind != "empty")
    return "passes_anything" if passes_all and "unrelated" in wrong else "passes_wrong_answer"


def cases_that_test_nothing(checks: Mapping[CheckId, Outcomes]) -> set[str]:
    """Return the cases in which an unrelated text passes every one of these checks."""
    cases = {case for case, _, _ in checks}
    for (case, _, _), outcomes in checks.items():
        if "unrelated" not in outcomes or not outcomes["unrelated"].passed:
            cases.discard(case)
    return cases

"""Tell an author which checks failed, and what to do next."""

import math
from collections.abc import Iterator
from itertools import zip_longest

from skilleval.analysis.report import FEW_CASES, SuiteTest
from skilleval.commands.gate.result import FailedCheck, Gate, GateReport
from skilleval.commands.gate.status import coverage_caveat, status_of
from skilleval.core.text import count
from skilleval.experiment.rounds import USUAL_MAX_TRIALS
from skilleval.inputs.discover import is_pack
from skilleval.render.blocks import Answer, Step
from skilleval.render.steps import Steps, adding
from skilleval.stats.signflip import TINY


def failed_checks(gate: Gate) -> list[FailedCheck]:
    """Return the checks that explain a failure. An older run has only its suspects for that."""
    if gate.failed_checks:
        return list(gate.failed_checks)
    return [
        FailedCheck(
            case=each.case,
            case_name=each.case,
            metric=each.metric,
            text=each.metric,
            evidence="",
            before=each.before,
            after=each.after,
            bar=each.bar,
            confirmed=True,
        )
        for each in gate.suspects
        if each.confirmed
    ]


def chosen_checks(gate: Gate, most: int) -> tuple[list[FailedCheck], int]:
    """Return up to `most` failed checks, from as many cases as fit, and the number left out."""
    checks = failed_checks(gate)
    by_case: dict[str, list[FailedCheck]] = {}
    for check in checks:
        by_case.setdefault(check.case, []).append(check)
    in_turn = [check for turn in zip_longest(*by_case.values()) for check in turn if check]
    # A check that is known to have broken goes before any that may have fallen by luck.
    in_turn.sort(key=lambda check: not check.confirmed)
    chosen = in_turn[:most]
    together = [check for of_case in by_case.values() for check in of_case if check in chosen]
    return together, max(gate.failed_check_count, len(checks)) - len(chosen)


def how_often(check: FailedCheck) -> str:
    """Say how often each version passed a check."""
    verb = "passed" if check.bar == 1 else f"scored at least {check.bar:.0%} in"
    passed_before, trials_before = check.before
    passed_now, trials_now = check.after
    return (
        f"{verb} {passed_before} of {count(trials_before, 'trial')} before, and {passed_now} of "
        f"{trials_now} now"
    )


def next_step(report: GateReport) -> Answer:
    steps = Steps(report)
    status = status_of(report)
    if status == "fail":
        return _after_a_failure(report, steps)
    if status == "incomplete":
        text = "Deal with what stopped it, and run the gate again. Finished calls are cached."
        return steps.advise(text, steps.again())
    if status == "untested":
        text = "Nothing is known about this change, so have it tested before you merge it."
        return steps.advise(text, steps.again())
    if status == "inconclusive":
        return steps.advise(" ".join(_what_would_settle_it(report)), _settling(report, steps))
    if coverage_caveat(report.gate):
        text = "Add a case that needs the text that you edited."
        return steps.advise(text, adding(steps.drafting(), "--uncovered"), steps.again())
    return steps.advise("The gate has no objection to this change.", steps.again("After an edit"))


def _after_a_failure(report: GateReport, steps: Steps) -> Answer:
    gate = report.gate
    if gate.proposed and gate.proposed.status == "fail":
        text = f"Mend the {report.noun}, or the cases that this change added or edited."
        return steps.advise(text, steps.again())
    if not any(baseline == "previous" for _, baseline in report.pairs):
        text = f"Mend the {report.noun}, and run the gate again."
        return steps.advise(text, steps.read_a_case(), steps.again())
    text = "Mend the edit or go back to the previous version, and run the gate again."
    checks, _ = chosen_checks(gate, 1)
    reading = steps.read_a_case(checks[0].case if checks else None)
    # `ablate` runs on the suite as it is now, so it explains only a failure on that suite.
    on_this_suite = gate.accepted or not gate.suite_changes
    if not (on_this_suite and checks and report.subject != "plugin"):
        return steps.advise(text, reading, steps.again())
    text += " To learn which change hurt, run `skilleval ablate` with the same --against."
    return steps.advise(text, reading, _ablating(steps), steps.again())


def _ablating(steps: Steps) -> Step | None:
    """Offer to test each change alone. That takes one skill, and its own old version."""
    typed = steps.typed
    if typed is None or typed.has("--pack"):
        return None
    against_a_path = typed.path(typed.value_of("--against") or "").exists()
    if against_a_path and is_pack(typed.path(typed.arguments[0])):
        return None
    return steps.on_the_subject("Test each change", "ablate", keep=["--against"])


def _settling(report: GateReport, steps: Steps) -> Step | None:
    """Offer the gate again, with the flag that `_what_would_settle_it` names first."""
    gate = report.gate
    if not _trials_could_settle(report):
        return steps.again()
    test = report.on_this_suite
    if test and not test.is_exact:
        if gate.trials_needed:
            return steps.again("To settle it", "--max-trials", gate.trials_needed)
    elif test is None and report.units < FEW_CASES:
        return steps.again("To settle it", "--max-trials", USUAL_MAX_TRIALS)
    elif gate.repeats_needed:
        return steps.again("To settle it", "--repeats", gate.repeats_needed)
    if gate.margin_needed:
        return steps.again("To accept that drop", "--margin", f"{gate.margin_needed:g}")
    return steps.read_a_case()


def _trials_could_settle(report: GateReport) -> bool:
    ruled_out = report.gate.drop_ruled_out
    return ruled_out is not None and ruled_out > report.margin and not report.has_lenient_judge


def _what_would_settle_it(report: GateReport) -> Iterator[str]:
    gate = report.gate
    ruled_out = gate.drop_ruled_out
    if ruled_out is None or not _trials_could_settle(report):
        yield "More trials alone will not settle it. Deal with the reason above first."
        return
    test = report.on_this_suite
    if test and not test.is_exact:
        yield from _more_rounds(test, gate)
    elif test is None and report.units < FEW_CASES:
        yield (
            f"Run it with --max-trials {USUAL_MAX_TRIALS}, so that the gate adds repeats until "
            "it can decide."
        )
    elif gate.repeats_needed:
        trials = 2 * report.cases * gate.repeats_needed
        yield (
            f"If the scores stay as they are, --repeats {gate.repeats_needed} should be enough. "
            f"That makes {trials:,} trials, and those so far are cached."
        )
    if ruled_out >= 1:
        yield "So far, the change could have lowered the score by any amount."
    else:
        most = math.ceil(100 * ruled_out - TINY)
        yield f"So far, the change could have lowered the score by up to {most} points."
    if gate.margin_needed:
        yield f"If that would not matter to you, give --margin {gate.margin_needed:g}."


def _more_rounds(test: SuiteTest, gate: Gate) -> Iterator[str]:
    if gate.trials_needed:
        yield (
            f"If the scores stay as they are, --max-trials {gate.trials_needed} should be enough. "
            "The trials so far are cached."
        )
    else:
        yield "More trials are unlikely to settle it."
    if test.rounds < test.most_rounds:
        yield (
            f"It stopped after {test.rounds} of {count(test.most_rounds, 'round')}, since the "
            "rest could hardly have decided."
        )

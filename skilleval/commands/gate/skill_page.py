"""Lay out one skill's gate: the answer and the next step, and on request the statistics."""

from collections.abc import Iterator

from skilleval.analysis.suspects import Suspect
from skilleval.commands.gate.advice import chosen_checks, how_often, next_step
from skilleval.commands.gate.result import Gate, GateReport, Proposed
from skilleval.commands.gate.status import TONES, coverage_caveat, status_of
from skilleval.core.invocation import plain_command
from skilleval.core.text import count, listing, points
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Bullets, Forest, Grid, Note, SkillEdit, estimate
from skilleval.render.figures import percent
from skilleval.render.page import framed, no_verdict
from skilleval.render.steps import Steps

_CHECKS_SHOWN = 5
_CHECKS_SHOWN_IN_FULL = 30
_SUSPECTS_SHOWN = 12


def skill_page(report: GateReport, full: bool) -> list[Block]:
    if not report.complete:
        return framed(report, no_verdict(report))
    body = list(_answer(report, full))
    if not report.headline:
        return framed(report, body)  # With no scores, --full has nothing to add.
    if full:
        body += _statistics(report)
    return framed(report, body, body_doubts_judge=True, full=full)


def _answer(report: GateReport, full: bool) -> Iterator[Block]:
    gate = report.gate
    status = status_of(report)
    word = "pass" if status == "unchanged" else status
    heading = f"{word.upper()} against {gate.against}"
    if gate.blocks and gate.status != "fail":
        heading += ", which --strict fails"
    yield Answer(f"{heading}.", " ".join(gate.reasons), TONES[status])
    if status == "unchanged":
        return
    if caveat := coverage_caveat(gate):
        yield Answer("But the suite may not test this change.", caveat, "unsure")
    if gate.coverage and gate.coverage.unmeasured:
        names = listing(gate.coverage.unmeasured, last="or")
        yield Note(
            f"This run did not measure whether any case depends on {names}, which the change "
            "touched. `skilleval ablate` does."
        )
    yield next_step(report)
    if full and report.headline:
        confirmed = [suspect.case for suspect in gate.suspects if suspect.confirmed]
        yield SkillEdit(*report.pairs[0], confirmed=confirmed)
    yield from _failed_checks(gate, full)
    if gate.suite_changes and report.headline:
        yield from _suite_changes(report)


def _failed_checks(gate: Gate, full: bool) -> Iterator[Block]:
    checks, left_out = chosen_checks(gate, _CHECKS_SHOWN_IN_FULL if full else _CHECKS_SHOWN)
    if not checks:
        return
    lines = []
    for check in checks:
        line = f'{check.case_name}: "{check.text}" {how_often(check)}.'
        if full and check.evidence:
            line += f" Why one answer failed: {check.evidence}"
        lines.append(line)
    if all(check.confirmed for check in checks):
        yield Answer("What broke?", "These checks fail too often now for it to be luck:")
    else:
        yield Answer("What got worse?", "These checks fell most. Any one alone may be luck:")
    yield Bullets(lines)
    if left_out:
        yield Note(f"{count(left_out, 'more check')} got worse too.")


def _suite_changes(report: GateReport) -> Iterator[Block]:
    gate = report.gate
    what = f"This change {listing(gate.suite_changes)}."
    if gate.accepted:
        text = f"{what} With --accept-suite, the gate ran on the change's own suite."
        yield Answer("The suite changed too.", text, "unsure")
        return
    held = f"A pass is earned on the {count(report.cases, 'case')} as they stand in {gate.against}."
    yield Answer("The suite changed too.", f"{what} {held}")
    proposed = gate.proposed
    if proposed:
        yield from _proposed(report, proposed)
    if gate.status == "pass":
        yield Note("Once this is merged, later changes are held to the new suite.")
    elif proposed is None or proposed.status != "fail":
        yield Note(
            "If the new suite is right, a maintainer who has read it can run the gate again with "
            "--accept-suite, or merge the suite's changes first."
        )


def _proposed(report: GateReport, proposed: Proposed) -> Iterator[Note]:
    if proposed.status == "not run":
        yield Note(" ".join(proposed.reasons))
        return
    text = (
        f"On the {count(proposed.cases, 'case')} that it added or edited, the old "
        f"{report.noun} scores {percent(proposed.before)} and the new one "
        f"{percent(proposed.after)}."
    )
    if proposed.status != "fail":
        yield Note(text)
        return
    yield Note(f"{text} That fails the gate.")
    if run := Steps(report).from_here(str(proposed.run)):
        yield Note(f"Read them: {plain_command('report', run).line()}", local=True)


def _statistics(report: GateReport) -> Iterator[Block]:
    gate = report.gate
    if gate.claim == "on this suite":
        yield Answer(
            "On other cases like these?",
            "The gate speaks only of this suite's cases. The table is about all such cases, and "
            "does not decide it:",
        )
    else:
        yield Answer("How did the score change?", "")
    yield Forest("against", [estimate(row.baseline, row) for row in report.headline])
    yield from pieces.breakdown(report, full=True)
    yield from pieces.moves(report)
    yield from _suspects(report)
    if gate.held:
        yield Answer("What held?", "")
        yield Bullets(gate.held)
    if gate.harmless_pass_chance is not None:
        yield Answer("What can this suite tell?", "If answers vary as much as in this run:")
        yield Bullets(list(_power(report, gate.harmless_pass_chance)))
    yield Answer("What does each version cost?", "")
    yield pieces.costs(report)


def _suspects(report: GateReport) -> Iterator[Block]:
    """List the checks that seemed to break and were not confirmed. The others stand above."""
    suspects = [suspect for suspect in report.gate.suspects if not suspect.confirmed]
    if not suspects:
        return
    yield Answer(
        "What only seemed to break?",
        "These checks looked worse, so the gate ran them again. This is how often they passed "
        "then, and each difference could be luck:",
    )
    suspects.sort(key=lambda suspect: suspect.p_adjusted)
    rows = [
        [_label(each), "{} of {}".format(*each.before), "{} of {}".format(*each.after)]
        for each in suspects[:_SUSPECTS_SHOWN]
    ]
    yield Grid(["check", "before", "now"], rows)
    if len(suspects) > len(rows):
        yield Note(f"{len(suspects) - len(rows)} more are in the JSON.")


def _label(suspect: Suspect) -> str:
    label = f"case {suspect.case}: {suspect.metric}"
    return f"{label} (at {suspect.bar:.0%})" if suspect.bar < 1 else label


def _power(report: GateReport, passes: float) -> Iterator[str]:
    gate = report.gate
    if gate.detectable_drop:
        drop = points(gate.detectable_drop, sign=False)
        yield f"An edit that lowers the score by {drop} points is caught 80% of the time."
    else:
        yield "With so few cases, even a large drop in the overall score may go unnoticed."
    yield f"A harmless edit passes {passes:.0%} of the time."
    if not gate.rechecked:
        yield "No single case can fail the gate. Mark cases `critical`, or give --recheck all."
    if report.on_this_suite:
        return
    if gate.cases_needed and gate.cases_needed > report.units:
        yield (
            f"A harmless edit would pass 80% of the time with about {gate.cases_needed:,} cases, "
            "or with fewer and a wider --margin."
        )

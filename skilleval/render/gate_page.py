"""The page of a gate."""

import shlex
from collections.abc import Iterator

from skilleval.analysis.decisions import Gate, Proposed
from skilleval.analysis.report import Report
from skilleval.core.text import count, listing, points
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Bullets, Forest, Grid, Note, Tone, estimate
from skilleval.render.figures import chance, percent

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}
_SUSPECTS_SHOWN = 12


def gate(report: Report, decision: Gate, full: bool) -> Iterator[Block]:
    strict = ", which --strict fails" * (decision.blocks and decision.status != "fail")
    heading = f"{decision.status.upper()} against {decision.against}{strict}."
    yield Answer(heading, " ".join(decision.reasons), _TONES[decision.status])
    if not report.headline:
        return
    if decision.suite_changes:
        yield from _suite_changes(report, decision)
    yield Forest("against", [estimate(row.baseline, row) for row in report.headline])
    yield from pieces.breakdown(report, full)
    yield from pieces.moves(report)
    if decision.suspects:
        yield from _suspects(decision)
    # `ablate` runs on the suite as it is now, so it explains only a failure on that suite.
    on_this_suite = decision.accepted or not decision.suite_changes
    if decision.status == "fail" and report.pairs[0][1] == "previous" and on_this_suite:
        yield Note("To learn which change hurt, run skilleval ablate with the same --against.")
    if decision.held:
        yield Answer("What held?", "")
        yield Bullets(decision.held)
    if decision.harmless_pass_chance is not None:
        yield Answer("What can this suite tell?", "With the noise of this run:")
        yield Bullets(list(_power(report, decision, decision.harmless_pass_chance)))
    if full:
        yield pieces.costs(report)


def _suite_changes(report: Report, decision: Gate) -> Iterator[Block]:
    what = f"This change {listing(decision.suite_changes)}."
    if decision.accepted:
        text = f"{what} With --accept-suite, the gate ran on the change's own suite."
        yield Answer("The suite changed too.", text, "unsure")
        return
    held = (
        f"A pass is earned on the {count(report.cases, 'case')} as they stand in "
        f"{decision.against}, and the tables below are about those."
    )
    yield Answer("The suite changed too.", f"{what} {held}")
    proposed = decision.proposed
    if proposed:
        yield from _proposed(proposed)
    if decision.status == "pass":
        yield Note("Once this is merged, later changes are held to the new suite.")
    elif proposed is None or proposed.status != "fail":
        yield Note(
            "If the new suite is right, a maintainer who has read it can run the gate again with "
            "--accept-suite, or merge the suite's changes first."
        )


def _proposed(proposed: Proposed) -> Iterator[Note]:
    if proposed.status == "not run":
        yield Note(" ".join(proposed.reasons))
        return
    text = (
        f"On the {count(proposed.cases, 'case')} that it added or edited, the old skill scores "
        f"{percent(proposed.before)} and the new one {percent(proposed.after)}."
    )
    if proposed.status != "fail":
        yield Note(text)
        return
    yield Note(f"{text} That fails the gate, so mend the skill or those cases.")
    yield Note(f"Read them: skilleval report {shlex.quote(str(proposed.run))}", local=True)


def _suspects(decision: Gate) -> Iterator[Block]:
    yield Answer("Suspects:", "These passed and now fail. Their passes on fresh seeds:")
    suspects = sorted(decision.suspects, key=lambda suspect: suspect.p_adjusted)
    rows = [
        [
            f"{each.case} {each.metric}" + f" (at {each.bar:.0%})" * (each.bar < 1),
            "{}/{}".format(*each.before),
            "{}/{}".format(*each.after),
            f"{'confirmed' if each.confirmed else 'not confirmed'}, {chance(each.p_adjusted)}",
        ]
        for each in suspects[:_SUSPECTS_SHOWN]
    ]
    yield Grid(["check", "before", "now", "regression"], rows)
    if len(suspects) > len(rows):
        yield Note(f"{len(suspects) - len(rows)} more are in the JSON.")


def _power(report: Report, decision: Gate, passes: float) -> Iterator[str]:
    if decision.detectable_drop:
        drop = points(decision.detectable_drop, sign=False)
        yield f"The overall test catches a drop of {drop} points 80% of the time."
    else:
        yield "With so few cases, the overall test catches no drop reliably."
    yield f"On its scores, a harmless edit passes {passes:.0%} of the time."
    if not decision.rechecked:
        yield "No single case can fail it. Mark cases `critical`, or give --recheck all."
    if decision.cases_needed and decision.cases_needed > report.units:
        yield (
            f"It would pass 80% of the time with about {decision.cases_needed:,} cases, or with "
            "fewer and a wider --margin."
        )

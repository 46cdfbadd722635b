"""The page of a trigger test."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.trigger.result import Trigger, TriggerReport
from skilleval.core.text import listing, shorten
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Forest, Grid, Note, estimate
from skilleval.render.figures import percent
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, plain_page

_WRONG_SHOWN = 8


def _rate(value: float | None, ends: tuple[float, float] | None) -> str:
    return f"{percent(value)} ({100 * ends[0]:.0f} to {100 * ends[1]:.0f})" if ends else "-"


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, TriggerReport)
    if report.trigger is None:
        return plain_page(report, full)
    body = _triggering(report, report.trigger, full)
    return Page(framed(report, body, with_tools=False), [suite_of(report)])


def _triggering(report: TriggerReport, main: Trigger, full: bool) -> Iterator[Block]:
    parts = [
        f"The suite has no cases that {kind}."
        if rate is None
        else f"It is loaded on {percent(rate)} of the cases that {kind}."
        for rate, kind in (
            (main.recall, "call for it"),
            (main.false_trigger_rate, "should leave it alone"),
        )
    ]
    yield Answer("Does it fire when it should?", " ".join(parts))
    rows = [
        [
            name,
            _rate(t.recall, t.recall_ci),
            _rate(t.precision, t.precision_ci),
            _rate(t.false_trigger_rate, t.false_trigger_rate_ci),
        ]
        for name, t in report.triggers.items()
    ]
    yield Grid(["arm", "recall", "precision", "false triggers"], rows)
    if report.headline:
        yield Answer(
            "Does another arm do better?", "In the share of cases that are routed rightly:"
        )
        yield Forest(
            "arm", [estimate(f"{row.arm} vs {row.baseline}", row) for row in report.headline]
        )
        yield from pieces.held_back(report.headline)
    takers = sorted({name for row in main.confusion.values() for name in row})
    if len({*main.confusion, *takers} - {"(none)"}) > 1:
        yield Answer("Which skill takes whose work?", "Trials, by the skill that was loaded:")
        if len(takers) <= 5 or full:
            rows = [
                [owner, *(str(row.get(n, 0)) for n in takers)]
                for owner, row in main.confusion.items()
            ]
            yield Grid(["work of", *takers], rows)
        else:
            rows = [
                [owner, ", ".join(f"{n} {k}" for n, k in row.items())]
                for owner, row in main.confusion.items()
            ]
            yield Grid(["work of", "went to"], rows)
    if main.wrong:
        shown = main.wrong if full else main.wrong[:_WRONG_SHOWN]
        yield Answer(
            "What went wrong?",
            "" if shown == main.wrong else f"The worst {len(shown)} of {len(main.wrong)}:",
        )
        rows = [
            [
                w.case,
                f"loaded {listing(w.loaded, 2)}"
                if w.loaded and w.share == 1
                else "missed"
                if w.should_trigger
                else "fired",
                percent(w.share),
                shorten(w.query, 200 if full else 36),
            ]
            for w in shown
        ]
        yield Grid(["case", "it", "in", "query"], rows)
        missed = any(each.should_trigger for each in main.wrong)
        steps = ["put the missed queries' words in the description"] * missed
        steps += ["say what it is not for"] * any(not each.should_trigger for each in main.wrong)
        yield Answer("Next:", f"{listing(steps).capitalize()}; then compare with --description.")
    yield Note("In brackets: 95% intervals, over cases.")

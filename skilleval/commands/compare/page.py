"""The pages of `compare`."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.analysis.report import Report
from skilleval.core.text import points
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Forest, estimate
from skilleval.render.comparison import plain_pairs
from skilleval.render.figures import span
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, plain_page


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, Report)
    if report.headline and report.command == "company":
        return Page(framed(report, _coexistence(report)), [suite_of(report)])
    if report.headline and report.command == "aa":
        return Page(framed(report, _noise_floor(report)), [suite_of(report)])
    return plain_page(report, full)


def _coexistence(report: Report) -> Iterator[Block]:
    worse = [
        f"{row.arm} is worse than {row.baseline}"
        for row in report.headline
        if row.verdict == "worse"
    ]
    if worse:
        yield Answer("Do other skills get in its way?", f"Yes: {'; '.join(worse)}.", "bad")
    elif all(row.ci_filled[0] > -report.margin for row in report.headline):
        yield Answer(
            "Do other skills get in its way?", "No: a drop that matters is ruled out.", "good"
        )
    else:
        yield Answer("Do other skills get in its way?", "Not shown, and not ruled out.", "unsure")
    yield from list(plain_pairs(report))[1:]


def _noise_floor(report: Report) -> Iterator[Block]:
    row = report.headline[0]
    reach = points((row.ci[1] - row.ci[0]) / 2, sign=False)
    text = (
        f"Against itself on other seeds, {row.baseline} moved by {points(row.delta)} points "
        f"({span(row)}). On this suite, a gain under about {reach} points may be noise alone."
    )
    if row.verdict in ("better", "worse"):
        text += (
            " This difference is significant, as up to 1 run in 20 is by chance. If it recurs "
            "with --confirm, the provider drifts."
        )
    yield Answer("How much is noise?", text)
    yield Forest("against", [estimate(row.baseline, row)])
    yield pieces.costs(report)

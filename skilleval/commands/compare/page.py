"""Lay out the pages of `compare`."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.analysis.comparisons import (
    rules_out_a_drop_in_general,
    rules_out_a_drop_on_these_cases,
)
from skilleval.analysis.report import Report
from skilleval.commands.compare.rerun_page import with_last_run
from skilleval.commands.compare.result import CompareReport
from skilleval.commands.compare.versus_page import side_by_side
from skilleval.core.records import replace
from skilleval.core.text import points
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Forest, estimate
from skilleval.render.comparison import pair_tables
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, framed, plain_page

# Run folders store the questions of --with and --aa under these names.
_COEXISTENCE = "company"
_NOISE_FLOOR = "aa"


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, CompareReport)
    if report.headline and report.versus:
        body = list(side_by_side(report, report.versus, full))
        return Page(framed(report, body, full=full), [suite_of(report)])
    if report.headline and report.command == _COEXISTENCE:
        body = [_interference(report), *pair_tables(report, full)]
        return Page(framed(report, body, full=full), [suite_of(report)])
    if report.headline and report.command == _NOISE_FLOOR:
        return Page(framed(report, _noise_floor(report, full), full=full), [suite_of(report)])
    plain = plain_page(report, full)
    return replace(plain, blocks=with_last_run(plain.blocks, report, full))


def _interference(report: Report) -> Answer:
    question = "Do other skills get in its way?"
    worse = [
        f"{row.arm} is worse than {row.baseline}"
        for row in report.headline
        if row.verdict == "worse"
    ]
    if worse:
        return Answer(question, f"Yes: {'; '.join(worse)}.", "bad")
    fallen = [
        f"{row.arm} scores below {row.baseline}"
        for row in report.headline
        if row.these_cases == "worse"
    ]
    if fallen:
        return Answer(question, f"On these cases, yes: {'; '.join(fallen)}.", "bad")
    claim = f"they do not lower its score by more than {points(report.margin, sign=False)} points."
    if all(rules_out_a_drop_in_general(row, report.margin) for row in report.headline):
        return Answer(question, f"No: {claim}", "good")
    if all(rules_out_a_drop_on_these_cases(row, report.margin) for row in report.headline):
        return Answer(question, f"Not on these cases: {claim}", "good")
    return Answer(
        question, "Not shown: they may or may not, and these cases cannot tell.", "unsure"
    )


def _noise_floor(report: Report, full: bool) -> Iterator[Block]:
    row = report.headline[0]
    low, high = row.ci
    half_width = points((high - low) / 2, sign=False)
    text = (
        f"When {row.baseline} was run again with nothing changed, its score moved by "
        f"{points(row.delta)} points. On this suite, a gain under about {half_width} points may "
        "be luck alone."
    )
    if row.verdict in ("better", "worse"):
        text += (
            " This difference looks real, which happens by chance in up to 1 run in 20. If it "
            "happens again with --confirm, the provider's model is changing over time."
        )
    yield Answer("How much is noise?", text)
    if full:
        yield Forest("against", [estimate(row.baseline, row)])
        yield pieces.costs(report)

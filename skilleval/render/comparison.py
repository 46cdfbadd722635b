"""Lay out the body of a page that compares arms."""

from collections.abc import Iterator

from skilleval.analysis.report import Report
from skilleval.core.trials import SKILL_ARM
from skilleval.render import answers, pieces
from skilleval.render.blocks import Answer, Block, Forest, Note, estimate
from skilleval.render.next_step import next_step


def comparison(report: Report, full: bool) -> Iterator[Block]:
    """Answer the three questions about one arm against its baselines."""
    arm, baseline = report.pairs[0]
    if arm != SKILL_ARM:
        yield Note(f'In this report, "it" is the arm {arm}, compared with {baseline}.', "Note:")
    if report.small or report.headline[0].is_clear_only_here:
        yield answers.helps_on_these_cases(report)
        if report.small:
            yield from pieces.checks(report)
        yield answers.helps_in_general(report)
    else:
        yield answers.helps(report)
    yield Forest("against", [estimate(row.baseline, row) for row in report.headline])
    yield answers.where(report)
    yield from pieces.breakdown(report, full)
    yield from pieces.moves(report)
    yield answers.worth(report)
    yield pieces.costs(report)
    yield from pieces.noise(report)
    yield next_step(report)


def plain_pairs(report: Report) -> Iterator[Block]:
    """Compare several arms, none of which is the one under study."""
    clear = []
    for row in report.headline:
        if row.firmest in ("better", "worse"):
            scope = " on this suite" if row.is_clear_only_here else ""
            clear.append(f"{row.arm} is {row.firmest} than {row.baseline}{scope}")
    text = "; ".join(clear) or "No arm is shown to differ from another"
    yield Answer("Which arms differ?", f"{text}.")
    yield from pair_tables(report)


def pair_tables(report: Report) -> Iterator[Block]:
    """Yield the difference within each pair of arms, and the arms' costs."""
    estimates = [estimate(f"{row.arm} vs {row.baseline}", row) for row in report.headline]
    yield Forest("arms", estimates)
    yield from pieces.held_back(report.headline)
    yield pieces.costs(report)

"""The page of a comparison."""

from collections.abc import Iterator

from skilleval.analysis.report import Report
from skilleval.render import answers, pieces
from skilleval.render.blocks import Answer, Block, Forest, Note, estimate


def comparison(report: Report, full: bool) -> Iterator[Block]:
    if (arm := report.pairs[0][0]) != "skill":
        yield Note(f'Here "it" is the arm {arm}, against {report.pairs[0][1]}.', "Mind:")
    if report.small:
        yield answers.helps_on_these_cases(report)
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
    yield answers.next_step(report)


def plain_pairs(report: Report) -> Iterator[Block]:
    """Several arms from another harness, none of which is the one under study."""
    clear = [
        f"{row.arm} is {row.verdict} than {row.baseline}"
        for row in report.headline
        if row.verdict in ("better", "worse")
    ]
    yield Answer("Which arms differ?", ("; ".join(clear) or "None is shown to") + ".")
    yield Forest("arms", [estimate(f"{r.arm} vs {r.baseline}", r) for r in report.headline])
    yield from pieces.held_back(report.headline)
    yield pieces.costs(report)

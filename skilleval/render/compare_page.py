"""The page of a comparison."""

from collections.abc import Iterator, Mapping

from skilleval.analysis.report import Report
from skilleval.core.text import count, points, shorten
from skilleval.render import answers, pieces
from skilleval.render.blocks import Answer, Block, Forest, Note, Title, estimate
from skilleval.render.figures import span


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


def company(report: Report) -> Iterator[Block]:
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


def noise_floor(report: Report) -> Iterator[Block]:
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


def groups_page(reports: Mapping[str, Report], by: str) -> Iterator[Block]:
    yield Title(f"{count(len(reports), 'group')} by {by}")
    rows = [(name, row) for name, report in reports.items() for row in report.headline]
    for pair in dict.fromkeys((row.arm, row.baseline) for _, row in rows):
        ours = [(name, row) for name, row in rows if (row.arm, row.baseline) == pair]
        verdicts = [row.verdict for _, row in ours]
        tally = ", ".join(f"{word} in {verdicts.count(word)}" for word in sorted(set(verdicts)))
        yield Answer(f"{pair[0]} against {pair[1]}:", f"{tally}.")
        yield Forest(
            by, [estimate(f"{shorten(name, 50)} ({row.cases})", row) for name, row in ours]
        )
    yield from pieces.held_back([row for _, row in rows])
    for name, report in reports.items():
        yield from (Note(text, f"{name}:") for text in report.warnings)
    yield Note(
        "Groups are not corrected for each other: where nothing differs, up to 1 in 20 still gets "
        "a verdict. --json has each group's whole report."
    )

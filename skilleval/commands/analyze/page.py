"""The pages of `analyze`."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.ablate.page import ablation, section_tests
from skilleval.commands.ablate.result import AblateReport
from skilleval.commands.analyze.result import Groups
from skilleval.core.text import count, shorten
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Forest, Note, Title, estimate
from skilleval.render.page import Page, comparisons, framed, plain_page


def page(result: Mapping[str, Any], full: bool) -> Page:
    """Lay out one report, as an ablation if every arm in it lacks a section."""
    report = from_json(result, AblateReport)
    if not report.sections:
        return plain_page(report, full)
    ablated = {section.arm for section in report.sections}
    is_ablation = all(row.arm in ablated for row in report.headline)
    body = ablation(report, full) if is_ablation else comparisons(report, full)
    return Page(framed(report, body), [section_tests(report)])


def groups_page(result: Mapping[str, Any], by: str) -> Iterator[Block]:
    reports = from_json(result, Groups).groups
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

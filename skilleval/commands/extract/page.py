"""What a page says of an extraction."""

from collections.abc import Iterator, Mapping
from typing import Any

from skilleval.commands.extract.result import Extraction, ExtractReport
from skilleval.core.text import count
from skilleval.experiment.results import from_json
from skilleval.render.blocks import Answer, Block, Note
from skilleval.render.figures import chance
from skilleval.render.junit import suite_of
from skilleval.render.page import Page, comparisons, framed


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, ExtractReport)
    body = list(comparisons(report, full))
    if report.extract:
        body += _extraction(report.extract)
    return Page(framed(report, body), [suite_of(report)])


def _extraction(made: Extraction) -> Iterator[Block]:
    if test := made.friedman:
        differ = "Yes: the four forms differ" if test.p <= 0.05 else "Not shown"
        yield Answer("Does the format matter?", f"{differ} (Friedman test, {chance(test.p)}).")
    tested = f"{count(len(made.test_cases), 'case')} that the extractor never saw"
    if made.second_try:
        tested = "a second try at the same case, which says nothing of other cases"
    yield Answer(f"Written by {made.extractor}.", f"The test above is on {tested}.")
    for each in made.skills:
        facts = f"{each.characters:,} characters"
        if each.trace:
            won, lost = (
                count(each.successes, "success", "successes"),
                count(each.failures, "failure"),
            )
            facts += f", from {count(each.patterns, 'pattern')} in {won} and {lost}"
        yield Note(f"{each.arm}: {facts}.")
        yield Note(f"  {each.path}" + f", traced in {each.trace}" * bool(each.trace), local=True)

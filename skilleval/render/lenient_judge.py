"""Take the confidence out of a page whose judge is known to pass wrong answers."""

from collections.abc import Iterable, Iterator

from skilleval.analysis.report import Report
from skilleval.core.records import replace
from skilleval.render.blocks import Answer, Block
from skilleval.render.steps import NEXT, Steps

_ADVICE = (
    "Decide nothing from this run. Name another --judge-model, and test it with `skilleval check "
    "--prove`. Then run this again with that judge."
)


def doubting_the_judge(report: Report, body: Iterable[Block]) -> Iterator[Block]:
    """Lead with the doubt, and replace any advice that rests on the judge's grades."""
    yield Answer(
        "These scores cannot be trusted.",
        "The judge passes wrong answers, so any verdict below may be wrong.",
        "unsure",
    )
    for block in body:
        if isinstance(block, Answer) and block.question == NEXT:
            yield Steps(report).advise(_ADVICE)
        elif isinstance(block, Answer) and block.tone == "good":
            yield replace(block, tone="unsure")
        else:
            yield block

"""Say which parts of a skill the suite was not seen to exercise."""

from skilleval.analysis.coverage import Coverage
from skilleval.core.text import listing
from skilleval.render.blocks import Answer, Step
from skilleval.render.steps import adding, present

_SECTIONS_NAMED = 20


def coverage_answer(coverage: Coverage, drafting: Step | None) -> Answer:
    sentences = []
    if coverage.uncovered:
        names = listing(coverage.uncovered, _SECTIONS_NAMED, last="or")
        sentences.append(f"No case was seen to depend on {names}.")
    if coverage.unread_files:
        sentences.append(f"No trial read {listing(coverage.unread_files, last='or')}.")
    if not sentences and coverage.unmeasured:
        names = listing(coverage.unmeasured, _SECTIONS_NAMED, last="or")
        return Answer("Coverage:", f"This run cannot tell whether a case depends on {names}.")
    if not sentences:
        return Answer("Coverage:", "Some case depends on each section that was tested.", "good")
    sentences.append(
        "Such a part may be idle, or the suite may lack the cases for which it was written."
    )
    aimed = adding(drafting, "--uncovered")
    return Answer("Coverage:", " ".join(sentences), "unsure", present(aimed))

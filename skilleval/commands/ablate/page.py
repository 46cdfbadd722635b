"""Lay out the page of an ablation."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from skilleval.analysis.report import Comparison
from skilleval.commands.ablate.changes_page import changes
from skilleval.commands.ablate.result import AblateReport, SectionVerdict, Trim
from skilleval.core.text import listing, points
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Estimate, Forest, Note, Tone, starred
from skilleval.render.figures import percent
from skilleval.render.junit import State, TestSuite, case_of, suite_of
from skilleval.render.page import Page, framed, plain_page

_TONES: dict[str, Tone] = {"needed": "good", "harmful": "bad", "undecided": "unsure"}
# These say what a metric or a stratum does when a section is dropped.
_MOVES = {"worse": "falls", "better": "rises", "equivalent": "holds", "inconclusive": ""}
# In an ablation, "worse without it" is good news.
_TEST_STATES: Mapping[str, State] = {
    "harmful": "failure",
    "undecided": "skipped",
    "untested": "skipped",
}
_REMOVED_SECTIONS_NAMED = 20


def page(result: Mapping[str, Any], full: bool) -> Page:
    report = from_json(result, AblateReport)
    if report.changes:
        return Page(framed(report, changes(report, full)), [suite_of(report)])
    if report.sections:
        return Page(framed(report, ablation(report, full)), [section_tests(report)])
    return plain_page(report, full)


def section_tests(report: AblateReport) -> TestSuite:
    """Make a test of each comparison, which for a section goes by that section's verdict."""
    verdicts = {section.arm: section.verdict for section in report.sections}
    tests = []
    for row in report.headline:
        if row.arm in verdicts:
            tests.append(case_of(row, verdicts[row.arm], _TEST_STATES))
        else:
            tests.append(case_of(row))
    return TestSuite(report, tests)


def ablation(report: AblateReport, full: bool) -> Iterator[Block]:
    yield _summary(report)
    estimates = list(_estimates(report, full))
    yield Forest("without", estimates, detail="tokens")
    yield Note(
        "Each row is the change in points when that section is dropped from the whole skill, "
        f"which scores {percent(report.arms['skill'].score)}."
    )
    yield from pieces.held_back([each.row for each in estimates])
    for section in report.sections:
        if section.matters_for and section.verdict != "needed":
            yield Note(f"{section.name} still matters for {listing(section.matters_for)}.", "Note:")
    if full:
        yield pieces.costs(report)
    if report.trim:
        yield _trimmed(report.trim)
    else:
        yield _next_step(report)


def _summary(report: AblateReport) -> Answer:
    sentences = []
    for verdict in get_args(SectionVerdict):
        names = [section.name for section in report.sections if section.verdict == verdict]
        if names:
            sentences.append(f"{verdict.title()}: {listing(names)}.")
    return Answer("What does each section add?", " ".join(sentences))


def _estimates(report: AblateReport, full: bool) -> Iterator[Estimate]:
    """Yield a row for each section, with its metrics and strata indented below it."""
    for section, row in zip(report.sections, report.headline, strict=True):
        tokens = f"{section.tokens:,}" if report.skill else "-"
        tone = _TONES.get(section.verdict, "plain")
        yield Estimate(section.name, row, tokens, starred(section.verdict, row), tone)
        strata, metrics = pieces.split(report, (row.arm, row.baseline))
        for part in metrics:
            yield _indented(part.metric, part)
        for part in strata:
            if full or part.verdict in ("better", "worse"):
                yield _indented(f"{part.stratum} cases", part)


def _indented(label: str, row: Comparison) -> Estimate:
    verdict = "*" if row.held_back_by else _MOVES[row.verdict]
    return Estimate(f"  {label}", row, "", verdict, "plain")


def _trimmed(trim: Trim) -> Answer:
    if trim.delta is None or trim.ci is None:
        return Answer("Trim:", f"Nothing was written: {trim.reason}.", "unsure")
    low, high = trim.ci
    change = f"{points(trim.delta)} points, {points(low)} to {points(high)}"
    text = f"Without {listing(trim.removed, _REMOVED_SECTIONS_NAMED)}, {trim.reason} ({change})."
    if trim.holds:
        text += f" Wrote {trim.file}, which saves {trim.tokens_saved:,} tokens a trial."
    else:
        text += " Nothing was written."
    if trim.kept:
        text += f" Kept {listing(trim.kept)}: safe to drop alone, but not together with the rest."
    return Answer("Trim:", text, "good" if trim.holds else "unsure")


def _next_step(report: AblateReport) -> Answer:
    verdicts = {section.verdict for section in report.sections}
    steps = []
    if "removable" in verdicts or "harmful" in verdicts:
        steps.append(
            "Run it with --trim FILE to remove sections safely. Two sections that say the same "
            "thing each look removable, though the skill needs one of them."
        )
    needed = [row.cases_needed for row in report.headline if row.cases_needed]
    if needed:
        cases = f"{min(needed):,}"
        if max(needed) > min(needed):
            cases += f" to {max(needed):,}"
        steps.append(
            f"About {cases} cases would settle the undecided sections, if the differences stay "
            "this size."
        )
    if "undecided" in verdicts or "untested" in verdicts:
        steps.append("Undecided or untested does not mean safe to remove.")
    return Answer("Next:", " ".join(steps) or "Keep every section.")

"""The page of an ablation."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, get_args

from skilleval.analysis.report import Comparison
from skilleval.commands.ablate.changes_page import changes
from skilleval.commands.ablate.result import AblateReport, SectionVerdict, Trim
from skilleval.core.text import listing, points
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Estimate, Forest, Note, Tone
from skilleval.render.figures import percent
from skilleval.render.junit import State, TestSuite, case_of, suite_of
from skilleval.render.page import Page, framed, plain_page

_TONES: dict[str, Tone] = {"needed": "good", "harmful": "bad", "undecided": "unsure"}
_MOVES = {"worse": "falls", "better": "rises", "equivalent": "holds", "inconclusive": ""}


# In an ablation, "worse without it" is good news.
_TEST_STATES: Mapping[str, State] = {
    "harmful": "failure",
    "undecided": "skipped",
    "untested": "skipped",
}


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
    tests = [
        case_of(row, verdicts[row.arm], _TEST_STATES) if row.arm in verdicts else case_of(row)
        for row in report.headline
    ]
    return TestSuite(report, tests)


def ablation(report: AblateReport, full: bool) -> Iterator[Block]:
    named = {
        verdict: [each.name for each in report.sections if each.verdict == verdict]
        for verdict in get_args(SectionVerdict)
    }
    text = " ".join(f"{word.title()}: {listing(names)}." for word, names in named.items() if names)
    yield Answer("What does each section add?", text)

    estimates = []
    for section, row in zip(report.sections, report.headline, strict=True):
        cost, tone = (
            f"{section.tokens:,}" if report.skill else "-",
            _TONES.get(section.verdict, "plain"),
        )
        verdict = section.verdict + "*" * bool(row.held_back_by)
        estimates.append(Estimate(section.name, row, cost, verdict, tone))
        strata, metrics = pieces.split(report, (row.arm, row.baseline))
        estimates += [_part(each.metric, each) for each in metrics]
        clear = [each for each in strata if full or each.verdict in ("better", "worse")]
        estimates += [_part(f"{each.stratum} cases", each) for each in clear]
    yield Forest("without", estimates, detail="tokens")
    yield Note(
        f"Each row is the change in points when that section is dropped from the whole skill, "
        f"which scores {percent(report.arms['skill'].score)}."
    )
    yield from pieces.held_back([each.row for each in estimates])
    for section in report.sections:
        if section.matters_for and section.verdict != "needed":
            yield Note(f"{section.name} still matters for {listing(section.matters_for)}.", "Mind:")
    if full:
        yield pieces.costs(report)
    yield _trimmed(report.trim) if report.trim else _next_step(report, named)


def _part(label: str, row: Comparison) -> Estimate:
    part = Estimate(f"  {label}", row, "", _MOVES[row.verdict], "plain")
    return replace(part, verdict="*") if row.held_back_by else part


def _trimmed(trim: Trim) -> Answer:
    if trim.delta is None or trim.ci is None:
        return Answer("Trim:", f"Nothing was written: {trim.reason}.", "unsure")
    change = f"{points(trim.delta)} points, {points(trim.ci[0])} to {points(trim.ci[1])}"
    text = f"Without {listing(trim.removed, 20)}, {trim.reason} ({change})."
    if trim.holds:
        text += f" Wrote {trim.file}, which saves {trim.tokens_saved:,} tokens a trial."
    else:
        text += " Nothing was written."
    if trim.kept:
        text += f" Kept {listing(trim.kept)}: safe to drop alone, but not together with the rest."
    return Answer("Trim:", text, "good" if trim.holds else "unsure")


def _next_step(report: AblateReport, named: dict[str, list[str]]) -> Answer:
    steps = []
    if named["removable"] or named["harmful"]:
        steps.append(
            "Run it with --trim FILE to remove sections safely: two that cover for each other "
            "each look removable."
        )
    if needs := [row.cases_needed for row in report.headline if row.cases_needed]:
        reach = f"{min(needs):,}" + f" to {max(needs):,}" * (max(needs) > min(needs))
        steps.append(
            f"About {reach} cases would decide the undecided, if their effects are as seen."
        )
    if named["undecided"] or named["untested"]:
        steps.append("Undecided or untested does not mean safe to remove.")
    return Answer("Next:", " ".join(steps) or "Keep every section.")

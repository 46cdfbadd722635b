"""Lay out the page of an ablation."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from skilleval.analysis.report import Comparison
from skilleval.commands.ablate.changes_page import changes
from skilleval.commands.ablate.result import AblateReport, SectionResult, SectionVerdict
from skilleval.commands.ablate.trim_page import after_a_trim, trim_outcome, trim_table
from skilleval.core.text import listing
from skilleval.experiment.results import from_json
from skilleval.render import pieces
from skilleval.render.blocks import Answer, Block, Estimate, Forest, Note, Step, Tone, starred
from skilleval.render.coverage import coverage_answer
from skilleval.render.figures import percent
from skilleval.render.junit import State, TestCase, TestSuite, case_of, suite_of
from skilleval.render.page import Page, framed, plain_page
from skilleval.render.steps import Steps
from skilleval.runs.folder import slug

_TONES: dict[str, Tone] = {"needed": "good", "harmful": "bad", "undecided": "unsure"}
_ON_THIS_SUITE = {"needed": "needed here", "harmful": "harmful here", "removable": "idle here"}
# These say what a metric or a stratum does when a section is dropped.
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
        return Page(framed(report, changes(report, full), full=full), [suite_of(report)])
    if report.sections:
        # A short page needs no list of unread files beside the one under "Coverage".
        blocks = framed(report, ablation(report, full), with_tools=full, full=full)
        return Page(blocks, [section_tests(report)])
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
    if trim := report.trim:
        tests.append(TestCase("trim", None if trim.holds else "skipped", trim.reason))
    return TestSuite(report, tests)


def ablation(report: AblateReport, full: bool) -> Iterator[Block]:
    """Lead with the answer and the next step. `full` adds the intervals and the costs."""
    if report.trim:
        yield trim_outcome(report, report.trim)
        yield after_a_trim(report, report.trim)
        yield from trim_table(report, report.trim)
    if report.headline and _has_a_summary(report):
        yield _summary(report)
    if not report.trim:
        yield _next_step(report)
    if report.headline:
        yield from _single_sections(report, full)
    if report.coverage:
        yield coverage_answer(report.coverage, Steps(report).drafting())
    if full:
        yield pieces.costs(report)
    else:
        yield from pieces.seldom_loaded(report)


def _has_a_summary(report: AblateReport) -> bool:
    # On a small suite, the trim's own table says more than single trials that decided nothing.
    is_telling = any(_finding(each)[0] in ("needed", "harmful") for each in report.sections)
    return is_telling or not (report.trim and report.small)


def _single_sections(report: AblateReport, full: bool) -> Iterator[Block]:
    if full or not report.trim:
        yield Answer(
            "Section by section:",
            "Each row is the change in points when that section is dropped from the whole "
            f"{report.noun}, which scores {percent(report.arms['skill'].score)}.",
        )
        estimates = list(_estimates(report, full))
        yield pieces.differences(Forest("without", estimates, detail="tokens"), full)
        yield from pieces.held_back([each.row for each in estimates if "*" in each.verdict])
    for section in report.sections:
        if section.matters_for and _finding(section)[0] != "needed" and not report.trim:
            yield Note(f"{section.name} still matters for {listing(section.matters_for)}.", "Note:")
        if section.contradicted:
            text = f"Dropping {section.name} seemed to help at first, but not on fresh trials."
            yield Note(f"{text} That was probably luck.", "Note:")


def _finding(section: SectionResult) -> tuple[SectionVerdict, str]:
    """Return a section's firmest verdict, and the words that limit it to the suite if needed."""
    if section.verdict == "undecided" and section.these_cases != "undecided":
        return section.these_cases, " on this suite"
    return section.verdict, ""


def _summary(report: AblateReport) -> Answer:
    sentences = []
    for verdict in get_args(SectionVerdict):
        for scope in ("", " on this suite"):
            names = [each.name for each in report.sections if _finding(each) == (verdict, scope)]
            # A trim's own table says more of an undecided section.
            if names and not (report.trim and verdict == "undecided"):
                sentences.append(f"{verdict.title()}{scope}: {listing(names)}.")
    return Answer("What does each section add?", " ".join(sentences))


def _estimates(report: AblateReport, full: bool) -> Iterator[Estimate]:
    """Yield a row for each section, with its metrics and strata indented below it."""
    rows = {row.arm: row for row in report.headline}
    for section in report.sections:
        row = rows.get(section.arm)
        if row is None:
            continue
        tokens = f"{section.tokens:,}" if report.skill else "-"
        verdict, scope = _finding(section)
        label = _ON_THIS_SUITE[verdict] if scope else starred(verdict, row)
        tone = _TONES.get(verdict, "plain")
        yield Estimate(section.name, row, tokens, label, tone, section=section.name)
        strata, metrics = pieces.split(report, (row.arm, row.baseline))
        for part in metrics:
            if full or part.verdict in ("better", "worse"):
                yield _indented(part.metric, part)
        for part in strata:
            if full or part.verdict in ("better", "worse"):
                yield _indented(f"{part.stratum} cases", part)


def _indented(label: str, row: Comparison) -> Estimate:
    verdict = "*" if row.held_back_by else _MOVES[row.verdict]
    return Estimate(f"  {label}", row, "", verdict, "plain")


def _next_step(report: AblateReport) -> Answer:
    verdicts = {_finding(section)[0] for section in report.sections}
    sentences = []
    if "removable" in verdicts or "harmful" in verdicts:
        sentences.append(
            "Run it with --trim to remove sections safely. Two sections that say the same "
            f"thing each look removable, though the {report.noun} needs one of them."
        )
    elif "undecided" in verdicts:
        sentences.append(
            "Run it with --trim, which tests all sections at once and needs no more cases."
        )
    needed = [row.cases_needed for row in report.headline if row.cases_needed]
    if needed and "undecided" in verdicts:
        cases = f"{min(needed):,}"
        if max(needed) > min(needed):
            cases += f" to {max(needed):,}"
        sentences.append(
            f"About {cases} cases would settle the undecided sections, if the differences stay "
            "this size."
        )
    if "undecided" in verdicts or "untested" in verdicts:
        sentences.append("Undecided or untested does not mean safe to remove.")
    steps = Steps(report)
    text = " ".join(sentences) or "Keep every section."
    if verdicts & {"removable", "harmful", "undecided"}:
        return steps.advise(text, _trimming(report, steps))
    return steps.advise(text, steps.after_an_edit("After an edit"))


def _trimming(report: AblateReport, steps: Steps) -> Step | None:
    """Offer a trim, to a new file that lies outside the skill."""
    paths = steps.subject()
    if not (paths and steps.typed and report.skill):
        return None
    skill = steps.typed.path(paths[0]).resolve()
    folder = Path("reports")
    if steps.typed.path(folder).resolve().is_relative_to(skill):
        folder = skill.parent
    suffix = "" if skill.is_dir() else skill.suffix
    target = steps.unused(folder / f"{slug(report.skill.name)}-trimmed", suffix)
    return steps.again("To trim it", "--trim", target, without=["--max-trials"])

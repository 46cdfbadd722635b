"""The page of a gate."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from skilleval.analysis.report import Report
from skilleval.commands.gate.comment import comment as comment
from skilleval.commands.gate.result import GateReport
from skilleval.commands.gate.skill_page import skill_page
from skilleval.commands.gate.status import (
    TONES,
    caveats,
    changed,
    having,
    headline,
    name_of,
    names_of,
    reports_in,
    shared_warnings,
    status_of,
    tally,
)
from skilleval.core.text import listing
from skilleval.experiment.results import from_json
from skilleval.render.blocks import Answer, Block, Grid, Note, RankedCell, RankedRow, Ranking, Title
from skilleval.render.junit import State, TestCase, TestSuite
from skilleval.render.page import Page, plain_page


def page(result: Mapping[str, Any], full: bool) -> Page:
    if result["gate"] is None:
        return plain_page(from_json(result, Report), full)  # The run was killed.
    reports = reports_in(result)
    suites = [TestSuite(report, list(_tests(report))) for report in reports]
    if "skills" in result:
        blocks = list(_many_skills(reports, shared_warnings(result, reports), full))
    else:
        blocks = skill_page(reports[0], full)
    return Page(blocks, suites)


def is_blocked(result: Mapping[str, Any]) -> bool:
    """Tell whether some skill's gate came to an end that keeps the change out."""
    return any(report.complete and report.gate.blocks for report in reports_in(result))


class Annotation(Struct, frozen=True):
    """One line on a skill that did not plainly pass, for GitHub to show beside the pull request."""

    level: Literal["error", "warning"]
    text: str
    # For a terminal, where the exit code alone would look like a pass.
    reminder: str = ""


def annotations(result: Mapping[str, Any]) -> Iterator[Annotation]:
    for report in reports_in(result):
        gate = report.gate
        if gate.status == "pass" and (caveat := caveats(report)):
            yield Annotation("warning", f"Gate of {name_of(report)}: pass. {caveat}")
        if gate.status == "pass":
            continue
        reasons = " ".join(gate.reasons)
        text = f"Gate of {name_of(report)}: {status_of(report)}. {reasons}"
        if gate.blocks or not report.complete:
            yield Annotation("error", text)
            continue
        reminder = f"the gate of {name_of(report)} is inconclusive, which exits 0 without --strict."
        if gate.untested:
            reminder += f" {reasons}"
        yield Annotation("warning", text, reminder)


def _many_skills(
    reports: Sequence[GateReport], warnings: Sequence[str], full: bool
) -> Iterator[Block]:
    """List the skills that changed, and then give the page of each, the worst first."""
    yield Title(headline(reports))
    yield Note(tally(reports))
    worst_first = changed(reports)
    if len(worst_first) > 1:
        yield Grid(["skill", "gate"], [[name_of(each), status_of(each)] for each in worst_first])
    for warning in warnings:
        yield Note(warning, "Warning:")
    for report in worst_first:
        yield from skill_page(report, full)
    unchanged = names_of(having("unchanged", reports))
    if full and unchanged:
        yield Answer("Unchanged:", f"{listing(unchanged, len(unchanged))}.")


def overview(result: Mapping[str, Any]) -> list[Block]:
    """Lay out a gate over many skills for HTML, where each row opens that skill's own report."""
    reports = reports_in(result)
    rows = []
    for report in [*changed(reports), *having("unchanged", reports)]:
        status = status_of(report)
        why = " ".join([*report.gate.reasons, caveats(report)]).strip()
        severity = list(TONES).index(status)
        cells = [RankedCell(name_of(report)), RankedCell(status, severity), RankedCell(why)]
        if status == "unchanged":
            rows.append(RankedRow(cells))
        else:
            stage = Path(report.run).name if report.run else None
            rows.append(RankedRow(cells, TONES[status], stage))
    warnings = [Note(warning, "Warning:") for warning in shared_warnings(result, reports)]
    table = Ranking(["skill", "gate", "why"], rows)
    return [Title(headline(reports)), Note(tally(reports)), *warnings, table]


def _tests(report: GateReport) -> Iterator[TestCase]:
    if not report.complete:
        yield TestCase("gate", "error", report.stopped or "")
        return
    gate = report.gate
    state: State = None
    if gate.blocks:
        state = "failure"
    elif gate.status == "inconclusive":
        state = "skipped"
    reasons = " ".join([*gate.reasons, caveats(report)]).strip()
    yield TestCase("gate", state, f"{gate.status}: {reasons}")
    for suspect in gate.suspects:
        if suspect.confirmed:
            reason = "passed {}/{} before, and {}/{} now".format(*suspect.before, *suspect.after)
            yield TestCase(f"{suspect.case} {suspect.metric}", "failure", reason)

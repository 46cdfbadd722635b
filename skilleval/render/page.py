"""Lay out what the pages of all commands have in common."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from skilleval.analysis.report import Report
from skilleval.core.errors import StopKind
from skilleval.core.text import count
from skilleval.render.blocks import Answer, Block, Grid, Note, Title
from skilleval.render.comparison import comparison, plain_pairs
from skilleval.render.figures import dollars, duration
from skilleval.render.junit import TestSuite, suite_of
from skilleval.render.pieces import tool_use

# After these, running the same command again can finish the run.
_RESUMABLE: tuple[StopKind, ...] = ("fault", "budget", "interrupted", "unfinished")
_ENDINGS = {
    "settled": "Stopped early, with the headline settled",
    "hopeless": "Stopped early, since the remaining cases would hardly settle the headline",
    "last look": "Ran to the end",
}


@dataclass(frozen=True)
class Page:
    """A command's result, laid out once for every format."""

    blocks: Sequence[Block]
    # For JUnit.
    suites: Sequence[TestSuite] = ()
    # For CSV, where the run has a table of its own in place of its trials.
    table: str | None = None


def plain_page(report: Report, full: bool) -> Page:
    """Lay out a report that holds only comparisons. `full` adds what a screen leaves out."""
    return Page(framed(report, comparisons(report, full)), [suite_of(report)])


def comparisons(report: Report, full: bool) -> Iterator[Block]:
    """Yield the body of a page for a report's comparisons, or say why there are none."""
    if not report.headline:
        yield from no_verdict(report)
    elif len({arm for arm, _ in report.pairs}) == 1:
        yield from comparison(report, full)
    else:
        yield from plain_pairs(report)


def framed(
    report: Report,
    body: Iterable[Block],
    *,
    heading: Title | None = None,
    with_tools: bool = True,
    body_explains_stop: bool = True,
) -> list[Block]:
    """Put the title above a page's body, and the diagnoses, warnings and costs below it."""
    told = {str(diagnosis) for diagnosis in report.diagnoses}
    if report.stopped and body_explains_stop:
        told.add(report.stopped)
    blocks = [heading or title(report), *body]
    if with_tools and report.headline:
        blocks += tool_use(report)
    blocks += [Note(str(diagnosis), "Diagnosis:") for diagnosis in report.diagnoses]
    blocks += [Note(warning, "Warning:") for warning in report.warnings if warning not in told]
    return [*blocks, *_looks(report), *footer(report)]


def _looks(report: Report) -> Iterator[Note]:
    if (looks := report.looks) and looks.ended:
        yield Note(
            f"{_ENDINGS[looks.ended]}: {report.units} of {looks.planned[-1]} cases, look "
            f"{looks.taken} of {len(looks.planned)}. Verdicts and intervals allow for the looks."
        )


def title(report: Report) -> Title:
    if report.skill and not report.cases:
        return Title(report.skill.name)
    subject = report.suite.name
    if report.suite.version:
        subject += f" v{report.suite.version}"
    if report.skill and report.skill.hash:
        subject = f"{report.skill.name} on {subject}"
    size = count(report.cases, "case")
    if report.units != report.cases:
        size += f" ({report.units:,} with each group as one)"
    parts = [subject]
    if report.controls:
        parts.append(report.controls.model)
    parts.append(f"{size} x {count(report.repeats, 'repeat')}")
    return Title(", ".join(parts))


def no_verdict(report: Report) -> Iterator[Block]:
    text = report.stopped or "No case was scored in both arms."
    if report.controls and report.stop_kind in _RESUMABLE:
        text += " Finished calls are cached: the same command goes on from here."
    yield Answer("No verdict.", text, "bad")
    rows = [[name, str(arm.trials), str(arm.unscored)] for name, arm in report.arms.items()]
    # Where a later stage stopped, these counts would look as if nothing were wrong.
    if rows and report.stopped_in is None:
        yield Grid(["arm", "trials done", "unscored"], rows)


def footer(report: Report) -> Iterator[Note]:
    if report.controls is None:
        return
    if report.confirmation:
        again = f", for time number {report.confirmation}" if report.confirmation > 1 else ""
        yield Note(f"Every arm ran on fresh seeds{again}.")
    elif report.versions_tried > 1:
        yield Note(
            f"{report.versions_tried} versions were tried on this suite and its cached baselines; "
            "--confirm reruns all arms."
        )
    calls = [f"{count(report.calls.made, 'call')} made", f"{report.calls.cached:,} cached"]
    calls += [count(report.calls.retries, "retry", "retries")] if report.calls.retries else []
    calls[0] += f" ({report.calls.judge:,} by the judge)" * bool(report.calls.judge)
    spent = "spend unknown" if report.spent is None else f"{dollars(report.spent)} spent"
    yield Note(f"This run: {', '.join(calls)}, {spent}, {duration(report.seconds)}.")
    if (kept := report.prompt_cache) and kept.tokens:
        saved = f", which saved {dollars(kept.saved)}" * (kept.saved > 0)
        yield Note(f"The provider's prompt cache held {kept.tokens:,} input tokens{saved}.")
    if report.run and report.moved:
        case = min(report.moved, key=lambda move: (move.change > 0, -abs(move.change))).case
        words = ["--"] * case.startswith("-") + [report.run, case]
        yield Note(f"Read a case: skilleval show {shlex.join(words)}", local=True)
    elif report.run:
        yield Note(f"Saved in {report.run}", local=True)

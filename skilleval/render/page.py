"""Lay out a report."""

import re
import shlex
from collections.abc import Iterator

from skilleval.analysis.report import Report
from skilleval.core.text import count
from skilleval.render.ablation_page import ablation
from skilleval.render.blocks import Answer, Block, Grid, Note, Title
from skilleval.render.changes_page import changes
from skilleval.render.compare_page import company, comparison, noise_floor, plain_pairs
from skilleval.render.evolve_page import evolution
from skilleval.render.extract_page import extraction
from skilleval.render.figures import dollars, duration
from skilleval.render.gate_page import gate
from skilleval.render.matrix_page import matrix
from skilleval.render.pieces import tool_use
from skilleval.render.trigger_page import triggering

_ENDINGS = {
    "settled": "Stopped early, with the headline settled",
    "hopeless": "Stopped early, since the remaining cases would hardly settle the headline",
    "last look": "Ran to the end",
}


def page(report: Report, full: bool = False) -> list[Block]:
    """`full` is for formats with room: it adds what a screen leaves out."""
    told = {None if report.matrix else report.stopped, *map(str, report.diagnoses)}
    return [
        title(report),
        *_body(report, full),
        *(extraction(report.extract) if report.extract else ()),
        *(tool_use(report) if report.headline and not report.trigger else ()),
        *(Note(str(each), "Diagnosis:") for each in report.diagnoses),
        *(Note(text, "Warning:") for text in report.warnings if text not in told),
        *_looks(report),
        *footer(report),
    ]


def _body(report: Report, full: bool) -> Iterator[Block]:
    if report.gate and report.complete:
        return gate(report, report.gate, full)
    if report.matrix:
        return matrix(report, report.matrix)
    if report.trigger:
        return triggering(report, report.trigger, full)
    if not report.headline:
        return _incomplete(report)
    if report.evolve:
        return evolution(report, report.evolve, full)
    if report.changes:
        return changes(report, full)
    if report.command == "company":
        return company(report)
    if report.command == "aa":
        return noise_floor(report)
    if len(report.sections) == len(report.headline):
        return ablation(report, full)
    if {arm for arm, _ in report.pairs} == {report.pairs[0][0]}:
        return comparison(report, full)
    return plain_pairs(report)


def _looks(report: Report) -> Iterator[Note]:
    if (looks := report.looks) and looks.ended:
        yield Note(
            f"{_ENDINGS[looks.ended]}: {report.units} of {looks.planned[-1]} cases, look "
            f"{looks.taken} of {len(looks.planned)}. Verdicts and intervals allow for the looks."
        )


def title(report: Report) -> Title:
    if report.command == "matrix":
        size = f", {count(report.cases, 'case')} x {count(report.repeats, 'repeat')}"
        return Title("Matrix" + size * bool(report.matrix and report.controls))
    if report.skill and not report.cases:
        return Title(report.skill.name)
    size = count(report.cases, "case")
    if report.units != report.cases:
        size += f" ({report.units:,} with each group as one)"
    suite = report.suite.name + (f" v{report.suite.version}" if report.suite.version else "")
    parts = [f"{report.skill.name} on {suite}" if report.skill and report.skill.hash else suite]
    parts += [report.controls.model] if report.controls else []
    return Title(", ".join([*parts, f"{size} x {count(report.repeats, 'repeat')}"]))


def _incomplete(report: Report) -> Iterator[Block]:
    again = "Finished calls are cached: the same command goes on from here."
    text = report.stopped or "No case was scored in both arms."
    needs_a_fix = re.search("trials are unscored|protocol|--offline|The arms were", text)
    ended_early = report.controls and not needs_a_fix
    yield Answer("No verdict.", f"{text} {again}" if ended_early else text, "bad")
    rows = [[name, str(arm.trials), str(arm.unscored)] for name, arm in report.arms.items()]
    if rows and not text.startswith("In the stage"):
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
